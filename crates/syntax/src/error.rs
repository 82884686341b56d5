//! Errors in a program's text.

use crate::Span;

/// The result of reading or parsing.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a program's text was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text breaks the grammar.
    Invalid,
    /// A call has too many or too few arguments.
    Arguments,
    /// A statement, option, procedure or macro variable that nobody defined.
    Unknown,
    /// Valid SAS that maser does not run.
    Unsupported,
    /// The input ended inside a quote, comment or statement.
    Unfinished,
    /// The text passes a stated limit.
    Limit,
    /// The program ended itself with %ABORT, perhaps naming an exit status.
    Abort(Option<u8>),
    /// The host asked running macros to stop.
    Cancelled,
}

/// An error in a program's text, with its place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    span: Span,
}

crate::pack_structs!(Error { kind, message, help, span });

impl Error {
    pub(crate) fn new(kind: ErrorKind, span: &Span, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, span: span.clone() }
    }

    /// Something that a program may not say.
    pub fn invalid(span: &Span, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, span, message)
    }

    /// An option or statement that may be given only once.
    pub(crate) fn given_twice(span: &Span, name: &str) -> Self {
        Self::invalid(span, format!("{} is given twice", name.to_uppercase()))
    }

    /// A call with too many or too few arguments.
    pub fn arguments(span: &Span, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Arguments, span, message)
    }

    /// Refuses `what`, a noun phrase for something that SAS has.
    pub fn unsupported(span: &Span, what: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Unsupported, span, format!("{} is not supported yet", what.as_ref()))
    }

    /// The same error at another place.
    pub(crate) fn moved_to(self, span: &Span) -> Self {
        Self { span: span.clone(), ..self }
    }

    /// Adds a hint on what to write instead, unless there is one already.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.get_or_insert_with(|| help.into());
        self
    }

    /// Suggests the candidate that `name` is likeliest to be a slip for, if any is near.
    pub fn suggesting(self, name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        const LONGEST_COMPARED: usize = 64;
        if name.len() > LONGEST_COMPARED {
            return self;
        }
        let name = name.to_uppercase();
        let tolerance = name.chars().count().div_ceil(4).min(3);
        let nearest = candidates
            .into_iter()
            .filter(|candidate| candidate.as_ref().len() <= LONGEST_COMPARED)
            .map(|candidate| candidate.as_ref().to_uppercase())
            .map(|candidate| (strsim::osa_distance(&name, &candidate), candidate))
            .filter(|(distance, _)| *distance <= tolerance)
            .min_by_key(|(distance, _)| *distance);
        match nearest {
            Some((_, candidate)) => self.with_help(format!("did you mean {candidate}?")),
            None => self,
        }
    }

    /// The cause, in broad terms.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// A hint on what to write instead.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The text at fault.
    pub fn span(&self) -> &Span {
        &self.span
    }
}
