//! Errors, with their place in the program.

use std::fmt;

/// A place in a program: its source's name and text, a range of bytes, and a line.
pub use maser_syntax::Span as Location;

/// The result of a session's work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text could not be read, or asks for something that is not supported.
    #[error(transparent)]
    Syntax(maser_syntax::Error),
    /// The work on tables or files failed.
    #[error(transparent)]
    Action(maser_actions::Error),
    /// A statement does not fit the session, as with an unknown libref or no active table.
    #[error("{0}")]
    Program(String),
    /// The program ended itself with ABORT or %ABORT, perhaps naming an exit status.
    #[error("the program was ended by ABORT")]
    Abort(Option<u8>),
}

/// A failed statement or step. It changed no table or file.
///
/// It displays as its message, the source line and any help, on several lines.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    help: Option<String>,
    location: Option<Location>,
}

impl Error {
    fn new(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, help: None, location: None }))
    }

    pub(crate) fn program(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Program(message.into()))
    }

    pub(crate) fn abort(status: Option<u8>) -> Self {
        Self::new(ErrorKind::Abort(status))
    }

    /// The error that the session, as another crate's host, had handed to it.
    pub(crate) fn taken_back(error: Box<dyn std::error::Error + Send + Sync>) -> Self {
        error.downcast().map_or_else(|other| Self::program(other.to_string()), |own| *own)
    }

    /// Gives the error a place, unless it has a more exact one already.
    pub(crate) fn at(mut self, location: &Location) -> Self {
        self.0.location.get_or_insert_with(|| location.clone());
        self
    }

    /// The error of code that was put together and run at `call`. Unless it lies in that program, it moves to the call,
    /// and its help shows the code's line.
    pub(crate) fn seen_from(mut self, call: &Location) -> Self {
        if let Some(inner) = self.0.location.take_if(|location| !location.shares_source(call)) {
            const MOST_SHOWN: usize = 120;
            let (before, line) = (&inner.source_text()[..inner.range().start], inner.line_text());
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
            let shown: String = line.chars().skip(column.saturating_sub(MOST_SHOWN / 2)).take(MOST_SHOWN).collect();
            let place = format!(
                "at `{}` in line {} of the code: {}",
                inner.text().chars().take(MOST_SHOWN).collect::<String>(),
                inner.line(),
                shown.trim()
            );
            self.0.help = Some(self.0.help.take().map_or(place.clone(), |help| format!("{help}; {place}")));
        }
        self.at(call)
    }

    /// The error of a task as its client reports it: at the line that the user wrote, and ending only that task.
    pub(crate) fn in_task(mut self, task: &str) -> Self {
        if let ErrorKind::Abort(_) = self.kind() {
            self.0.kind = ErrorKind::Program("the block was ended by ABORT".to_owned());
        }
        self.0.location = self.location().map(Location::written);
        let is_unknown =
            matches!(self.kind(), ErrorKind::Syntax(error) if error.kind() == maser_syntax::ErrorKind::Unknown);
        let hint = match self.location().filter(|_| is_unknown).and_then(|location| location.text().chars().next()) {
            Some('&') => ", which has only its own macro variables and those that %SYSLPUT sends",
            Some('%') => ", which has only the macros that its blocks define",
            _ => "",
        };
        let place = format!("this is in the task {task}{hint}");
        self.0.help = Some(self.0.help.take().map_or(place.clone(), |help| format!("{place}; {help}")));
        self
    }

    /// Adds a hint, unless there is one already.
    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help.get_or_insert_with(|| help.into());
        self
    }

    /// Suggests the candidate that `name` is likeliest to be a slip for, if any is near.
    pub(crate) fn suggesting<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match maser_engine::nearest(name, candidates) {
            Some(near) => self.with_help(format!("did you mean {}?", near.to_uppercase())),
            None => self,
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    pub(crate) fn is_changed_file(&self) -> bool {
        self.action().is_some_and(maser_actions::Error::is_changed_file)
    }

    /// The action's error, if it was an action that failed.
    pub fn action(&self) -> Option<&maser_actions::Error> {
        match self.kind() {
            ErrorKind::Action(error) => Some(error),
            _ => None,
        }
    }

    /// The cause, without its place or help.
    pub fn message(&self) -> String {
        self.kind().to_string()
    }

    /// A hint on what to do instead.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The text at fault, if the error is about a program.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// Whether the work was stopped by its cancel token.
    pub fn is_cancelled(&self) -> bool {
        self.action().is_some_and(maser_actions::Error::is_cancelled)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.kind())?;
        if let Some(location) = self.location() {
            write!(formatter, "\n  {}:{}: {}", location.source_name(), location.line(), location.line_text().trim())?;
        }
        match self.help() {
            Some(help) => write!(formatter, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<maser_syntax::Error> for Error {
    fn from(error: maser_syntax::Error) -> Self {
        match error.kind() {
            maser_syntax::ErrorKind::Abort(status) => return Self::abort(status).at(error.span()),
            maser_syntax::ErrorKind::Cancelled => return maser_engine::Error::Cancelled.into(),
            _ => {}
        }
        let (help, location) = (error.help().map(str::to_owned), Some(error.span().clone()));
        Self(Box::new(Details { kind: ErrorKind::Syntax(error), help, location }))
    }
}

impl From<maser_actions::Error> for Error {
    fn from(error: maser_actions::Error) -> Self {
        match error {
            maser_actions::Error::Code(error) => (*error).into(),
            error => Self::new(ErrorKind::Action(error)),
        }
    }
}

impl From<maser_engine::Error> for Error {
    fn from(error: maser_engine::Error) -> Self {
        maser_actions::Error::from(error).into()
    }
}

impl From<maser_storage::Error> for Error {
    fn from(error: maser_storage::Error) -> Self {
        maser_actions::Error::from(error).into()
    }
}

impl From<maser_syntax::Refusal> for Error {
    fn from(refusal: maser_syntax::Refusal) -> Self {
        match refusal.kind {
            maser_syntax::ErrorKind::Cancelled => maser_engine::Error::Cancelled.into(),
            _ => Self::program(refusal.message),
        }
    }
}

impl From<maser_functions::FormatError> for Error {
    fn from(error: maser_functions::FormatError) -> Self {
        Self::program(error.to_string())
    }
}

/// [`Error::at`] for results.
pub(crate) trait At<T> {
    fn at(self, location: &Location) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, location: &Location) -> Result<T> {
        self.map_err(|error| error.into().at(location))
    }
}
