//! The shell on a terminal: line editing, history and completion.

use std::cell::RefCell;
use std::fs::DirBuilder;
use std::path::PathBuf;
use std::process::ExitCode;

use etcetera::BaseStrategy;
use maser_engine::Level;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Behavior, CompletionType, Config};

use super::ending::{Ending, Interrupt};
use super::{Command, command, finish, help, is_ready, show_help, submit};
use crate::Fatal;
use crate::session::{Request, Session};

const HISTORY_ENTRIES: usize = 10_000;

type Editor<'a> = rustyline::Editor<Shell<'a>, FileHistory>;

/// The editor owns this, so that completion sees the session as it is.
struct Shell<'a> {
    session: RefCell<&'a mut Session>,
    /// The earlier lines of a statement that is not yet complete.
    entry: String,
    after_run: bool,
}

pub fn run(session: &mut Session) -> Result<ExitCode, Fatal> {
    let ctx = session.context().clone();
    let config = Config::builder()
        .behavior(Behavior::PreferTerm)
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .max_history_size(HISTORY_ENTRIES)?;
    let mut editor = Editor::with_config(config.build())?;
    let ending = Ending::on_signals(session, Interrupt::KeepsShell)?;
    let whereabouts = session.whereabouts().map(|place| format!(", connected {place}")).unwrap_or_default();
    editor.set_helper(Some(Shell { session: RefCell::new(session), entry: String::new(), after_run: false }));

    let version = env!("CARGO_PKG_VERSION");
    ctx.log(Level::Plain, &format!("maser {version}{whereabouts}. Type help to begin, or exit to leave."));
    let warn = |cause: &Fatal| ctx.log(Level::Warning, &format!("history will not be kept: {cause}"));
    let mut history = open_history(&mut editor).inspect_err(warn).ok();

    let next_entry =
        |editor: &mut Editor| ending.reading(|| read_entry(editor).inspect(|_| ctx.cancel_token().reset()));
    while let Some(entry) = next_entry(&mut editor)? {
        editor.add_history_entry(entry.trim_end())?;
        history = history.filter(|file| editor.append_history(file).map_err(Fatal::from).inspect_err(warn).is_ok());
        if !shell(&mut editor).act(&entry)? {
            break;
        }
    }
    finish(shell(&mut editor).session.get_mut())?;
    Ok(ExitCode::SUCCESS)
}

fn shell<'e, 'a>(editor: &'e mut Editor<'a>) -> &'e mut Shell<'a> {
    editor.helper_mut().expect("the helper is set at the start")
}

/// The next complete entry, or `None` at Ctrl-D. Ctrl-C, and Ctrl-D within a statement, abandon what was typed.
fn read_entry(editor: &mut Editor) -> Result<Option<String>, Fatal> {
    loop {
        let prompt = shell(editor).prompt();
        let line = editor.readline(&prompt);
        let Shell { entry, session, .. } = shell(editor);
        let session = session.get_mut();
        match line {
            Ok(line) if entry.is_empty() && line.trim().is_empty() => {}
            Ok(line) => {
                entry.extend([&line, "\n"]);
                if is_ready(entry) {
                    return Ok(Some(std::mem::take(entry)));
                }
            }
            Err(ReadlineError::Eof) if entry.is_empty() => return Ok(None),
            Err(ReadlineError::Interrupted) if entry.is_empty() && session.open_step().is_some() => {
                session.require(Request::CancelStep)?;
                session.context().log(Level::Note, "Any statements that were waiting for RUN are discarded.");
            }
            Err(ReadlineError::Eof | ReadlineError::Interrupted) => entry.clear(),
            Err(error) => return Err(error.into()),
        }
    }
}

/// Loads the history and gives its file. Statements can name people, so the editor makes that file owner-only.
fn open_history(editor: &mut Editor) -> Result<PathBuf, Fatal> {
    let base = etcetera::choose_base_strategy()?;
    let folder = base.state_dir().unwrap_or_else(|| base.data_dir()).join("maser");
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).map_err(|cause| format!("{}: {cause}", folder.display()))?;
    let file = folder.join("history");
    if file.exists() {
        editor.load_history(&file).map_err(|cause| format!("{}: {cause}", file.display()))?;
    }
    Ok(file)
}

impl Shell<'_> {
    fn prompt(&self) -> String {
        let session = self.session.borrow();
        let name = session.open_step().unwrap_or("maser");
        if self.entry.is_empty() { format!("{name}> ") } else { format!("{:>1$}> ", "...", name.len()) }
    }

    /// Acts on an entry, and says whether the shell goes on.
    fn act(&mut self, entry: &str) -> Result<bool, Fatal> {
        let ends_with_run = entry.trim_end().to_lowercase().ends_with("run;");
        // Programs often follow RUN with a spare QUIT, and typing one in must not cost the tables.
        let after_run = std::mem::replace(&mut self.after_run, ends_with_run);
        let session = self.session.get_mut();
        let cancelled = match Command::parse(entry) {
            Some(Command::Help(topic)) => show_help(topic, session).map(|()| false)?,
            Some(Command::Quit) if session.open_step().is_some() || after_run && entry.contains(';') => {
                finish(session)?
            }
            Some(Command::Quit | Command::Exit) => return Ok(false),
            None => submit(entry, session)?,
        };
        if cancelled {
            // The line end leaves the terminal's ^C on a line of its own.
            session.context().log(Level::Plain, "");
            session.context().log(Level::Note, "Cancelled. The interrupted statement changed nothing.");
        }
        Ok(!session.has_exited())
    }
}

impl Completer for Shell<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        let starting = |words: &mut dyn Iterator<Item = &str>, start: &str| -> Vec<String> {
            words.filter(|word| word.starts_with(&start.to_lowercase())).map(str::to_owned).collect()
        };
        if self.entry.is_empty()
            && let Some(topic) = typed.strip_prefix("help ")
        {
            return Ok((cursor - topic.len(), starting(&mut help::topics(), topic)));
        }
        // If the session is lost, the next statement says so.
        let completions = self.session.borrow_mut().completions(format!("{}{typed}", self.entry));
        let Ok((start, mut candidates)) = completions else { return Ok((cursor, Vec::new())) };
        if start == 0 && self.entry.is_empty() {
            candidates.extend(starting(&mut command::WORDS.into_iter(), typed));
            candidates.sort();
            candidates.dedup();
        }
        Ok(start.checked_sub(self.entry.len()).map_or((cursor, Vec::new()), |start| (start, candidates)))
    }
}

impl rustyline::hint::Hinter for Shell<'_> {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Shell<'_> {}

impl rustyline::validate::Validator for Shell<'_> {}

impl rustyline::Helper for Shell<'_> {}
