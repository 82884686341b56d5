//! The macro layer, which turns a program into the characters that the lexer sees.
//!
//! A definition is compiled to a flat list of operations (`compile`, `code`). A call puts that list on the input
//! stack (`input`), where it runs only when the lexer wants another character (`run`). So a macro is interleaved
//! with the steps that it generates, and a chain of calls takes no room on the machine's stack.

mod block;
mod call;
mod code;
mod compile;
mod evaluate;
mod function;
mod gather;
mod header;
mod host;
mod input;
mod masking;
mod number;
mod reference;
mod run;
mod scan;
mod sending;
mod statement;
mod store;
mod survey;
mod symbols;
mod text;

use std::sync::Arc;

pub use block::MAX_TASK_DEPTH;
pub use evaluate::evaluate_number;
pub use host::{Host, Recipient, Refusal};
pub(crate) use masking::show;
pub use masking::{mask, unmask};
pub use number::number_text;
pub(crate) use survey::Survey;
pub use survey::UNKNOWN;
pub use symbols::{Home, MacroOptions, Macros, set_variable, variable};

use crate::{Error, ErrorKind, Result, Source, Span};
use input::{Input, Kind, Mark};

/// The longest value of a macro variable. SAS stops at 64 KiB.
pub const MAX_VALUE_BYTES: usize = 1 << 20;
/// The most memory that the macro variables and macros of a session take together.
const MAX_HELD_BYTES: usize = 512 << 20;
/// The most text that files may bring in at one time, and the most that CALL EXECUTE may.
pub const MAX_PROGRAM_BYTES: usize = 256 << 20;
/// The most text that macros and references may generate in one statement.
pub const MAX_EXPANSION_BYTES: usize = 4 << 20;
/// How deep a macro variable's value may refer to further variables, and included files may include others.
pub const MAX_EXPANSION_DEPTH: usize = 100;
/// How many macros may run at once, each called by the one before.
pub const MAX_CALL_DEPTH: usize = 1_000;
/// How deep calls may lie in the arguments of other calls, over all running macros.
pub const MAX_ARGUMENT_DEPTH: usize = 5_000;
/// How deep macro blocks, or the parentheses of a macro expression, may nest.
pub const MAX_MACRO_NESTING: usize = 200;

/// Whether `name` can name a macro variable: ASCII letters, digits and underscores, with no digit first.
pub fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && leading_name(name).len() == name.len()
}

/// Runs the macro language in `text` now, and returns what it generates, with nothing masked.
pub fn resolve(host: &mut dyn Host, name: &str, text: &str) -> Result<String> {
    if !text.contains('&') && !text.contains('%') {
        return Ok(text.to_owned());
    }
    let scopes = host.macros().locals.len();
    let generated = Expander::new(Source::new(name, text), Mode::Run).gather_program(host);
    host.macros().locals.truncate(scopes);
    generated.map(|text| unmask(&text))
}

/// The macro name that `text` starts with, which may be empty.
fn leading_name(text: &str) -> &str {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return "";
    }
    &text[..text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()]
}

/// Whether a character only parts tokens. Pasted programs bring no-break and zero-width spaces and byte order marks.
pub(crate) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// Runs work that may recurse, on a new piece of stack if this one is running out.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 2 << 20, work)
}

/// Where a character stands, which decides what `&` and `%` mean there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Code,
    DoubleQuotes,
    /// The text of a macro statement or the arguments of a call.
    MacroText,
    /// Single quotes or a comment, where they mean nothing.
    Literal,
}

/// What reading does with the macro language.
pub(crate) enum Mode {
    Run,
    /// Runs it as far as that can be done without data, and goes on after errors.
    Survey(Survey),
    /// Passes over it, only to see whether it is closed.
    Skim,
    /// Takes `&` and `%` for plain characters.
    Plain,
}

enum Next {
    Character(char),
    /// Something was expanded, so the input must be looked at again.
    Expanded,
    End,
}

/// Resolves macro triggers as the lexer reaches them.
///
/// An error stops the running macros, but does not end reading. It is kept, and from then on triggers are plain
/// text, so that the lexer finds the end of the broken statement without side effects.
pub(crate) struct Expander {
    pub(crate) input: Input,
    mode: Mode,
    error: Option<Error>,
    /// Whether the error lay in something that has been consumed whole, such as a macro statement or call.
    error_is_contained: bool,
    /// Where the statement that is being read began.
    statement_start: Option<Mark>,
    /// Whether the rest of that statement went with the macros that an error stopped.
    is_cut_off: bool,
    /// The bytes of that statement that no file holds.
    generated_bytes: usize,
    /// The bytes that the last written reference has led to.
    referred_bytes: usize,
    /// The statement's text so far, if MPRINT is to show it.
    echo: Option<String>,
    lists: text::Lists,
    ran_out: bool,
    /// Whether the text is being gathered for a task, which gets the macros that are defined in it.
    is_in_block: bool,
}

impl Expander {
    pub(crate) fn new(source: Arc<Source>, mode: Mode) -> Self {
        Self {
            input: Input::new(source),
            mode,
            error: None,
            error_is_contained: false,
            statement_start: None,
            is_cut_off: false,
            generated_bytes: 0,
            referred_bytes: 0,
            echo: None,
            lists: text::Lists::default(),
            ran_out: false,
            is_in_block: false,
        }
    }

    /// Reads only the text of `code`.
    pub(crate) fn within(code: &Span, mode: Mode) -> Self {
        let mut expander = Self::new(Source::new("", ""), mode);
        expander.input.push_written(code, Kind::File, None);
        expander
    }

    /// The next character that is no macro trigger, perhaps masked. Consume it with [`Self::take`].
    pub(crate) fn peek(&mut self, host: &mut dyn Host, place: Place) -> Option<char> {
        while !self.is_cut_off {
            let mark = self.input.mark();
            match self.expand(host, if self.error.is_none() { place } else { Place::Literal }) {
                Ok(Next::Character(character)) => return Some(character),
                Ok(Next::Expanded) => {}
                Ok(Next::End) => break,
                Err(error) => self.recover(error, mark, host, place),
            }
        }
        None
    }

    /// Consumes the character that was peeked at, and returns it unmasked.
    pub(crate) fn take(&mut self) -> Option<char> {
        let character = show(self.input.next()?);
        if self.input.kind() != Some(Kind::File) {
            self.generated_bytes += character.len_utf8();
        }
        if let Some(echo) = &mut self.echo {
            echo.push(character);
        }
        Some(character)
    }

    /// Takes one step towards the next character.
    fn expand(&mut self, host: &mut dyn Host, place: Place) -> Result<Next> {
        let character = self.input.peek();
        let is_trigger =
            matches!(character, Some('&' | '%')) && place != Place::Literal && !matches!(self.mode, Mode::Plain);
        if !is_trigger && !self.input.is_at_run() {
            return Ok(character.map_or(Next::End, Next::Character));
        }
        if host.is_cancelled() && (is_trigger || !self.only_moves_on()) {
            return Err(Error::new(ErrorKind::Cancelled, self.input.last(), "cancelled"));
        }
        if self.generated_bytes > MAX_EXPANSION_BYTES {
            return Err(too_much_text(self.input.last()));
        }
        host.receive();
        let mark = self.input.mark();
        let expanded = match (character, &self.mode) {
            (None, _) => self.step(host).map(|()| true),
            (Some('%'), Mode::Skim) => Ok(self.skip_trigger(place)),
            (Some(_), Mode::Skim) => Ok(false),
            (Some('%'), _) => self.percent(host, place),
            (Some(_), _) => self.reference(host, place),
        };
        match expanded.or_else(|error| self.pass_finding(error, mark, host, place).map(|()| true))? {
            true => Ok(Next::Expanded),
            false => Ok(character.map_or(Next::End, Next::Character)),
        }
    }

    /// Keeps an error, passes over the trigger at `mark` that led to it, and stops the running macros.
    fn recover(&mut self, error: Error, mark: Mark, host: &mut dyn Host, place: Place) {
        self.fail(error);
        if self.return_to(mark, host) {
            self.error_is_contained = self.input.peek() == Some('%') && place == Place::Code;
            self.skip_trigger(place);
        }
        let outermost = self.input.runs().next().map(|(beneath, _)| beneath);
        if let Some(beneath) = outermost {
            self.is_cut_off = self.statement_start.is_none_or(|start| self.input.is_within(start, beneath));
            self.drop_frames(beneath, host);
        }
    }

    /// Drops all that has been generated since `mark`. Returns whether reading is at the marked character again.
    fn return_to(&mut self, mark: Mark, host: &mut dyn Host) -> bool {
        self.drop_frames(mark.depth(), host);
        self.input.rewind(mark)
    }

    fn drop_frames(&mut self, depth: usize, host: &mut dyn Host) {
        let locals = &mut host.macros().locals;
        locals.truncate(locals.len().saturating_sub(self.input.truncate(depth)));
    }

    /// Passes over the reference, call or macro statement that is next, with any block that it opens.
    fn skip_trigger(&mut self, place: Place) -> bool {
        let rest = self.input.rest();
        let length = match rest.chars().next() {
            Some('&') => Some(reference::leading_reference(rest).map_or(0, str::len)),
            Some('%') => scan::trigger_length(rest, place == Place::Code),
            _ => Some(0),
        };
        let bytes = length.unwrap_or(rest.len());
        let span = self.input.advance(bytes).clone();
        if length.is_none() {
            self.run_out(&span, "this is never closed");
        }
        bytes > 0
    }

    /// Consumes a `/* */` comment, if one is next.
    pub(crate) fn skip_block_comment(&mut self) -> Result<bool> {
        let Some(comment) = self.input.rest().strip_prefix("/*") else { return Ok(false) };
        let (end, length) = (comment.find("*/"), comment.len());
        let start = self.input.advance(2).clone();
        self.input.advance(end.map_or(length, |end| end + 2));
        end.map(|_| true).ok_or_else(|| unfinished(&start, "this comment has no closing */"))
    }

    pub(crate) fn fail(&mut self, error: Error) {
        self.ran_out |= error.kind() == ErrorKind::Unfinished;
        self.error.get_or_insert(error);
    }

    /// Reports that the input ended inside something that began at `start`.
    pub(crate) fn run_out(&mut self, start: &Span, message: &str) {
        self.fail(unfinished(start, message));
    }

    pub(crate) fn ran_out(&self) -> bool {
        self.ran_out
    }

    /// Records that whatever held the error, if there is one, has been consumed to its end.
    pub(crate) fn contain_error(&mut self) {
        self.error_is_contained = self.error.is_some();
        self.statement_start = None;
        self.echo = None;
    }

    pub(crate) fn has_contained_error(&self) -> bool {
        self.error_is_contained || self.is_cut_off
    }

    /// Notes that the next character is the first of a statement.
    pub(crate) fn begin_statement(&mut self, host: &mut dyn Host) {
        self.statement_start = Some(self.input.mark());
        self.generated_bytes = 0;
        if let Some(survey) = self.survey() {
            survey.guesses_before_statement = survey.guesses;
        }
        let macros = host.macros();
        self.echo = macros.running().filter(|_| macros.options.print).map(|name| format!("MPRINT({name}): "));
    }

    /// Shows in MPRINT's line that blanks were passed over.
    pub(crate) fn echo_blank(&mut self) {
        if let Some(echo) = &mut self.echo {
            echo.push(' ');
        }
    }

    /// Starts afresh for the next statement, and returns the first error of this one.
    pub(crate) fn end_statement(&mut self, host: &mut dyn Host, was_read: bool) -> Option<Error> {
        if was_read {
            host.macros().awaited_else = None;
        }
        if let Some(echo) = self.echo.take().filter(|_| was_read) {
            host.put(&echo);
        }
        (self.error_is_contained, self.is_cut_off) = (false, false);
        (self.statement_start, self.generated_bytes) = (None, 0);
        self.error.take()
    }
}

fn unfinished(start: &Span, message: &str) -> Error {
    Error::new(ErrorKind::Unfinished, start, message)
}

fn too_much_text(span: &Span) -> Error {
    let message = format!("macros generate more than {} MiB of text in one statement", MAX_EXPANSION_BYTES >> 20);
    Error::new(ErrorKind::Limit, span, message)
}
