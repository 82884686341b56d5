//! `help`, and `help STATEMENT`.

use console::Term;
use maser_engine::{nearest, same_name};
use maser_functions::{function, routine};
use maser_lang::{DATA_STEP_STATEMENTS, StatementHelp, is_intrinsic, statements};

const INTRODUCTION: &str = "Statements end with a semicolon and may span lines. For a start:

  load \"data/flights\" as flights partition=(tailnum) orderby=(departs);
  summary arr_delay / partition;
";

const KEYS: &str = "help STATEMENT shows its syntax and an example. Tab completes names.
Ctrl-C cancels a statement and keeps the tables. exit or Ctrl-D leaves.
";

/// The page on a topic, the overview if the topic is empty, or why there is no page.
pub fn page(topic: &str) -> Result<String, String> {
    let topic = topic.split_whitespace().collect::<Vec<_>>().join(" ");
    if topic.is_empty() || super::command::WORDS.contains(&topic.as_str()) && find(&topic).is_none() {
        return Ok(overview());
    }
    // SET, UPDATE and WHERE have a page for the DATA step, and one for outside it.
    let all = |first: &StatementHelp| {
        Vec::from_iter(pages().filter(|help| help.name == first.name).map(statement)).join("\n")
    };
    find(&topic).map(all).or_else(|| pointer(&topic.to_lowercase())).ok_or_else(|| match nearest(&topic, topics()) {
        Some(near) => format!("there is no help on {topic}; did you mean {near}?"),
        None => format!("there is no help on {topic}; help alone lists the statements"),
    })
}

/// Where to read of what is not a statement.
fn pointer(topic: &str) -> Option<String> {
    let name = topic.trim_start_matches("call ").trim_end_matches("()");
    let shown = name.to_uppercase();
    let line = match name {
        _ if matches!(name.split('.').next(), Some("first" | "last")) => {
            "FIRST. and LAST. mark the ends of a BY group in a DATA step. See help by, and docs/data-step.md."
                .to_owned()
        }
        "function" | "functions" | "routines" => "docs/functions.md lists the functions and CALL routines.".to_owned(),
        "formats" | "informats" => "docs/formats.md lists the formats and informats.".to_owned(),
        "_n_" | "_error_" => format!("{shown} is a variable of every DATA step. See docs/data-step.md."),
        _ if is_intrinsic(name) || function(name).is_some() => format!("{shown} is a function. See docs/functions.md."),
        _ if routine(name).is_some() => format!("{shown} is a CALL routine. See docs/functions.md."),
        _ => return None,
    };
    Some(wrapped("", &line))
}

fn pages() -> impl Iterator<Item = &'static StatementHelp> {
    statements().chain(DATA_STEP_STATEMENTS)
}

pub fn topics() -> impl Iterator<Item = &'static str> {
    pages().map(|help| help.name)
}

/// `imstat` finds `proc imstat`, and `let` finds `%let`.
fn find(topic: &str) -> Option<&'static StatementHelp> {
    let short = |help: &StatementHelp| help.name.trim_start_matches("proc ").trim_start_matches('%');
    let exact = pages().find(|help| same_name(help.name, topic));
    exact.or_else(|| pages().find(|help| same_name(short(help), topic)))
}

fn overview() -> String {
    let width = topics().map(str::len).max().unwrap_or(0);
    let entry = |help: &StatementHelp| wrapped(&format!("  {:width$}  ", help.name), help.summary);
    let list: String = statements().map(entry).collect();
    let names: Vec<_> = DATA_STEP_STATEMENTS.iter().map(|help| help.name).collect();
    let in_step = wrapped("", &format!("In a DATA step there are also: {}.", names.join(", ")));
    format!("{INTRODUCTION}\n{list}\n{in_step}\n{KEYS}")
}

fn statement(help: &StatementHelp) -> String {
    let indented = |text: &str| text.lines().map(|line| wrapped("  ", line)).collect::<String>();
    format!("{}\n{}\nExample:\n\n{}", wrapped("", help.summary), indented(help.syntax), indented(help.example))
}

/// A line after its lead, broken between words where it is wider than the terminal.
fn wrapped(lead: &str, line: &str) -> String {
    let width = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let indent = " ".repeat(lead.len() + line.len() - line.trim_start().len());
    let options = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(line, options.initial_indent(lead).subsequent_indent(&indent)) + "\n"
}
