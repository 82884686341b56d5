//! Rust code that compiled code calls: functions, and statements such as PUT.

use std::ops::Range;

use maser_engine::Context;
use maser_functions::{Environment, Site, Supervisor, Value};

use crate::ir::SiteId;
use crate::notes::Notes;
use crate::services::Services;
use crate::{Error, Host};

/// The longest text that a step may compute, in bytes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;

/// What a [`Call`](crate::ir::Call) runs.
pub trait Callee: Send + Sync {
    /// Gives a number, or writes text to `call.out`.
    fn call(&self, call: &mut Invocation<'_, '_>) -> Result<f64, Interruption>;

    /// If its calls must come in the order of the rows, what to name as the cause, such as `PUT`.
    fn forces_order(&self) -> Option<&str> {
        None
    }

    /// What it needs of the host.
    fn reach(&self) -> Reach {
        if self.forces_order().is_some() { Reach::Session } else { Reach::Nothing }
    }

    /// What it does to its targets.
    fn assigns(&self) -> Assigns {
        Assigns::Computed
    }

    /// How it treats its operands, if all that it does is join them.
    fn joins(&self) -> Option<Join> {
        None
    }
}

/// What a callee needs of the [`Host`], from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nothing,
    /// Only to write lines to the log or to standard output, which a worker can keep for later.
    Lines,
    Session,
}

/// Which blanks a join leaves out of each text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    /// The trailing ones, as CATT does.
    Trimmed,
    /// The leading ones too, as CATS does.
    Stripped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assigns {
    /// It may give them any double.
    Computed,
    /// It may exchange values among its operands.
    Exchanged,
    /// It may give them values that it stored or read from a table, 64-bit integers too.
    Stored,
    /// It always sets them all to its first operand, whatever they held.
    Overwritten,
}

/// Why a call does not return to the program.
pub enum Interruption {
    /// There is no more input, so the step ends normally.
    EndOfInput,
    /// The step fails with this message, at the call's place.
    Fatal(String),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Interruption {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// One call.
pub struct Invocation<'a, 'h> {
    /// The operands' values. A 64-bit integer of 12 digits or more is a [`Value::Integer`].
    pub args: &'a [Value<'a>],
    /// Where a text result goes; empty on entry.
    pub out: &'a mut String,
    /// What a function keeps between calls from this place.
    pub state: &'a mut Site,
    /// Applied to the targets when the call returns.
    pub assignments: &'a mut Assignments,
    pub world: &'a mut World<'h>,
    pub site: SiteId,
}

impl Invocation<'_, '_> {
    /// Counts invalid data here, and sets `_ERROR_`.
    pub fn invalid(&mut self, what: &'static str, detail: impl FnOnce() -> String) {
        self.world.notes.add(self.site, what, || Some(detail()));
        self.world.error_raised = true;
    }
}

/// What all calls of one task share.
pub struct World<'h> {
    pub ctx: &'h Context,
    pub env: Environment,
    /// Present whenever a callee of the step [needs it](Callee::reach).
    pub host: Option<&'h mut dyn Host>,
    pub notes: Notes,
    pub services: Services,
    /// Whether `_ERROR_` is to be set when the call returns.
    pub error_raised: bool,
}

/// Has long calls of functions answer to a context's cancel token and memory budget.
pub fn supervisor(ctx: &Context) -> Supervisor {
    let (cancel, budget) = (ctx.cancel_token().clone(), ctx.budget().clone());
    Supervisor {
        is_cancelled: Box::new(move || cancel.is_cancelled()),
        reserve: Box::new(move |bytes| Ok(Box::new(budget.reserve(bytes).map_err(|error| error.to_string())?))),
    }
}

impl<'h> World<'h> {
    pub fn new(ctx: &'h Context, mut env: Environment, host: Option<&'h mut dyn Host>) -> Self {
        env.supervisor = supervisor(ctx);
        Self { ctx, env, host, notes: Notes::default(), services: Services::default(), error_raised: false }
    }

    /// Ends a task that has not failed.
    pub fn finish(&mut self) -> crate::Result<()> {
        self.host.as_deref_mut().map_or(Ok(()), |host| self.services.finish(host))
    }
}

/// The values that a call gives its targets, by the position of their arguments.
#[derive(Default)]
pub struct Assignments {
    values: Vec<(usize, Result<Value<'static>, Range<usize>>)>,
    text: String,
}

impl Assignments {
    pub fn set(&mut self, argument: usize, value: Value<'_>) {
        let owned = match value {
            Value::Number(number) => Ok(Value::Number(number)),
            Value::Integer(integer) => Ok(Value::Integer(integer)),
            Value::Omitted => return,
            Value::Text(text) => {
                self.text.push_str(text);
                Err(self.text.len() - text.len()..self.text.len())
            }
        };
        self.values.push((argument, owned));
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Value<'_>)> {
        self.values
            .iter()
            .map(|(argument, value)| (*argument, value.clone().unwrap_or_else(|text| Value::Text(&self.text[text]))))
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.text.clear();
    }
}
