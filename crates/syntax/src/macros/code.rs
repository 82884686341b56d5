//! Compiled macro text.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Span;

/// A macro.
pub(super) struct Definition {
    /// In upper case.
    pub(super) name: String,
    /// Where the name stands.
    pub(super) span: Span,
    /// All of it, from %MACRO to the end of %MEND.
    pub(super) text: Span,
    pub(super) header: Header,
    pub(super) code: Arc<Code>,
}

/// What the %MACRO statement says after the name.
#[derive(Default)]
pub(super) struct Header {
    /// `None` if there are no parentheses, so that a call takes none either.
    pub(super) parameters: Option<Vec<Parameter>>,
    /// PARMBUFF
    pub(super) buffers_arguments: bool,
    /// MINOPERATOR or NOMINOPERATOR
    pub(super) in_operator: Option<bool>,
    /// MINDELIMITER=
    pub(super) in_delimiter: Option<char>,
}

pub(super) struct Parameter {
    /// In upper case.
    pub(super) name: String,
    /// The default of a keyword parameter.
    pub(super) default: Option<Span>,
}

/// A macro's body, or a block in open code.
#[derive(Default)]
pub(super) struct Code {
    pub(super) operations: Vec<Operation>,
    /// The operation after each label, by its name in upper case.
    pub(super) labels: BTreeMap<String, usize>,
    /// The place that generated the text, if the user did not write it.
    pub(super) origin: Option<Span>,
}

impl Code {
    /// The macro of this name that the code defines, outside any other.
    pub(super) fn definition(&self, name: &str) -> Option<Arc<Definition>> {
        self.operations.iter().find_map(|operation| match operation {
            Operation::Define(definition) if definition.name == name => Some(Arc::clone(definition)),
            _ => None,
        })
    }

    /// The place that an error in a part of this code shows.
    pub(super) fn place<'a>(&'a self, part: &'a Span) -> &'a Span {
        self.origin.as_ref().unwrap_or(part)
    }
}

/// One thing that a macro does. Operands stay text, as their references resolve anew each time.
pub(super) enum Operation {
    /// Generates text.
    Text(Span),
    /// Generates a blank, but only between two texts, so that a macro's result is trimmed.
    Blank,
    /// Runs a statement that holds no block, such as %LET.
    Statement(Span),
    Define(Arc<Definition>),
    /// Goes on if the condition holds. A branch or loop that starts here ends with a jump just before `otherwise`,
    /// and the whole statement before `end`.
    Test {
        condition: Span,
        otherwise: usize,
        end: usize,
    },
    Jump(usize),
    /// Starts a counting loop, which is over at `end`.
    Count {
        counting: Box<Counting>,
        end: usize,
    },
    /// Repeats the counting loop that starts at this operation.
    Repeat(usize),
    GoTo(Span),
    Return,
    /// Says whether an %ELSE at the start of the next input should act.
    AwaitElse(bool),
}

/// `%do index = start %to stop %by step`
pub(super) struct Counting {
    pub(super) index: Span,
    pub(super) start: Span,
    pub(super) stop: Span,
    pub(super) step: Option<Span>,
}
