//! Runs compiled code on one thread.

mod call;
mod evaluate;
mod frame;
mod parallel;
mod print;
mod read;
mod relay;
mod remote;
mod scalar;
mod tables;
mod write;

use std::collections::HashSet;
use std::sync::Arc;

use maser_functions::{Environment, Site, Supervisor};
use maser_syntax::Span;

use crate::code::{Code, Counter, Node, Operation, Routine, Scope};
use crate::error::{Mark, ensure};
use crate::heap::Heap;
use crate::library::Stream;
use crate::operators::Scratch;
use crate::value::Value;
use crate::{Error, Host, Result, Settings};
use frame::Variables;
pub(crate) use parallel::{Task, Team};
pub(crate) use read::{find_column, read_columns};
pub use remote::run_mappers;
pub(crate) use write::table_of;

/// How many levels of an expression may lie between two calls of [`with_stack`].
pub(crate) const LEVELS_PER_CHECK: usize = 16;
/// How many LINK statements may wait for their RETURN.
const MAX_LINKS: usize = 10_000;

/// Runs `work` with more stack than [`LEVELS_PER_CHECK`] levels and a built-in function take in a debug build.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(384 << 10, 4 << 20, work)
}

/// What a thread keeps from one statement to the next.
pub(crate) struct State {
    variables: Variables,
    /// The constants that have been used, by number. Each thread has its own, so that no two count on one.
    literals: Vec<Value>,
    /// For each routine, what a function of the DATA step keeps between its calls.
    pub(crate) sites: Vec<Site>,
    pub(crate) environment: Environment,
    pub(crate) stream: Stream,
    pub(crate) scratch: Box<Scratch>,
    /// Its number among the threads of MAPREDUCE or PARTASKS, from 1; 0 in the main program.
    pub(crate) thread: usize,
    /// The threads that it is one of; `None` in the main program.
    team: Option<Team>,
    /// Whether NPERTHREAD last gave it nothing to do.
    pub(crate) has_no_share: bool,
    /// How many calls have started mappers or tasks.
    parallel_calls: u64,
    tables: tables::Tables,
    /// The number of the last IF that was false before its ELSE had been read.
    noted: usize,
    /// The places in the program that have had their warning.
    warned: HashSet<std::ops::Range<usize>>,
}

impl State {
    /// `stream` picks the random stream.
    pub(crate) fn new(settings: &Settings, stream: u64) -> Self {
        Self {
            variables: Variables::default(),
            literals: Vec::new(),
            sites: Vec::new(),
            environment: Environment::new(Arc::clone(&settings.formats), 0.0, stream).with_own_ranuni(),
            stream: Stream::new(stream),
            scratch: Box::default(),
            thread: 0,
            team: None,
            has_no_share: false,
            parallel_calls: 0,
            tables: tables::Tables::default(),
            noted: 0,
            warned: HashSet::new(),
        }
    }

    /// Keeps the tables that CREATE has left open from being written, since they may lack rows.
    pub(crate) fn spoil_outputs(&mut self) {
        self.tables.outputs.iter_mut().for_each(|(key, output)| output.spoiled = Some(key.clone()));
    }

    /// Takes in what has changed since the last statement: the settings, and the main program's new variables.
    pub(crate) fn prepare(&mut self, settings: &Settings, main: &Scope) {
        self.environment.formats = Arc::clone(&settings.formats);
        self.variables.grow_main(main);
        self.warned.clear();
    }
}

pub(crate) struct Machine<'a> {
    pub(crate) state: &'a mut State,
    pub(crate) heap: &'a Heap,
    pub(crate) routines: &'a [Routine],
    pub(crate) settings: &'a Settings,
    pub(crate) host: &'a mut dyn Host,
    main: &'a Scope,
    /// The names of the running code's slots.
    scope: &'a Scope,
    /// Where its frame starts.
    base: usize,
    /// How many modules are running.
    depth: usize,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        state: &'a mut State,
        heap: &'a Heap,
        routines: &'a [Routine],
        main: &'a Scope,
        settings: &'a Settings,
        host: &'a mut dyn Host,
    ) -> Self {
        state.sites.resize_with(routines.len(), Site::default);
        let (token, memory) = (Arc::clone(&settings.resources), Arc::clone(&settings.resources));
        state.environment.supervisor = Supervisor {
            is_cancelled: Box::new(move || token.is_cancelled()),
            reserve: Box::new(move |bytes| memory.reserve(bytes).map_err(|error| error.to_string())),
        };
        Self { state, heap, routines, settings, host, main, scope: main, base: 0, depth: 0 }
    }

    /// Runs code to its end or its RETURN, and gives what it returns.
    pub(crate) fn run(&mut self, code: &Code) -> Result<Option<Value>> {
        let (mut next, mut links) = (0, Vec::new());
        while let Some((operation, span)) = code.operations.get(next) {
            next += 1;
            let jump = match operation {
                Operation::Set(slot, node) if let Some(number) = self.shortcut(node) => {
                    self.set(*slot, Value::Number(number));
                    None
                }
                Operation::SetPart(slot, keys, at, node) if keys.is_empty() && self.set_element(*slot, at, node) => {
                    None
                }
                Operation::JumpUnless(condition, label) if let Some(number) = self.shortcut(condition) => {
                    (number == 0.0).then_some(label)
                }
                Operation::Set(slot, node) => {
                    let value = self.value(node)?;
                    self.set(*slot, value);
                    None
                }
                Operation::JumpUnless(condition, label) => (!self.holds(condition)?).then_some(label),
                Operation::Jump(label) => self.heap.check().map(|()| Some(label))?,
                Operation::Next(counter, label) => {
                    self.advance(*counter).map_err(|error| error.at(span))?.then_some(label)
                }
                Operation::Begin(counter, bounds, label) => (!self.begin(*counter, bounds)?).then_some(label),
                Operation::JumpUnlessNoted(number, label) => (self.state.noted != *number).then_some(label),
                Operation::Link(label) => {
                    if links.len() == MAX_LINKS {
                        return Err(
                            Error::new(format!("at most {MAX_LINKS} LINK statements may wait to return")).at(span)
                        );
                    }
                    links.push(next);
                    self.heap.check().map(|()| Some(label))?
                }
                Operation::Return(Some(node)) => return self.value(node).map(Some),
                Operation::Return(None) => {
                    next = links.pop().unwrap_or(usize::MAX);
                    None
                }
                other => self.perform(other, span).map_err(|error| error.at(span)).map(|()| None)?,
            };
            if let Some(label) = jump {
                next = code.labels[*label];
            }
        }
        Ok(None)
    }

    /// Runs an operation that never jumps.
    fn perform(&mut self, operation: &Operation, span: &Span) -> Result<()> {
        match operation {
            Operation::SetPart(slot, keys, subscripts, node) => self.set_part(*slot, keys, subscripts, node, span)?,
            Operation::Call(call) => self.call_subroutine(call, span)?,
            Operation::RunMain(routine) => {
                if self.routines[*routine].module.is_some() {
                    self.call_with_values(*routine, [])?;
                }
            }
            Operation::NoteFalse(number) => self.state.noted = *number,
            Operation::Stop(message) => {
                if let Some(message) = self.message(message.as_ref())? {
                    self.host.print_line(&message)?;
                }
                return Err(Error::new("STOP ended the module before it gave a value").marked(Mark::Stop));
            }
            Operation::Abort(message) => {
                let reason = self.message(message.as_ref())?.map(|message| format!(": {message}"));
                return Err(Error::new(format!("ABORT ended the program{}", reason.unwrap_or_default())));
            }
            Operation::Free(slots) => slots.iter().for_each(|slot| self.set(*slot, Value::Empty)),
            Operation::FreeAllBut(slots) => self.free_all_but(slots),
            Operation::Print(groups) => groups.iter().try_for_each(|group| self.print(group))?,
            Operation::Table(operation) => self.table_operation(operation)?,
            _ => unreachable!("`run` does these itself"),
        }
        Ok(())
    }

    fn message(&mut self, node: Option<&Node>) -> Result<Option<String>> {
        node.map(|node| Ok(self.value(node)?.word()?.to_owned())).transpose()
    }

    #[inline]
    fn holds(&mut self, condition: &Node) -> Result<bool> {
        self.value(condition)?.is_true().map_err(|error| error.at(&condition.span))
    }

    /// Starts a counted loop, and says whether it has a first pass.
    fn begin(&mut self, counter: Counter, bounds: &[Node; 3]) -> Result<bool> {
        let mut number =
            |node: &Node| self.value(node)?.number().map_err(|error| self.blame(error, [node], &node.span));
        let (first, last, step) = (number(&bounds[0])?, number(&bounds[1])?, number(&bounds[2])?);
        if step == 0.0 {
            return Err(Error::new("the step of a DO loop cannot be 0").at(&bounds[2].span));
        }
        [(counter.variable, first), (counter.last, last), (counter.step, step)]
            .into_iter()
            .for_each(|(slot, number)| self.set(slot, Value::Number(number)));
        Ok(if step > 0.0 { first <= last } else { first >= last })
    }

    /// Takes a counted loop's step, and says whether it has another pass.
    #[inline]
    fn advance(&mut self, counter: Counter) -> Result<bool> {
        self.heap.check()?;
        let (&Value::Number(last), &Value::Number(step), &Value::Number(current)) =
            (self.variable(counter.last), self.variable(counter.step), self.variable(counter.variable))
        else {
            return Err(Error::new("the variable of a DO loop must stay one number, and only its DO can start it"));
        };
        let next = current + step;
        ensure!(
            next != current && !next.is_nan(),
            "the variable of this DO loop is missing, or too large for its step"
        );
        self.set(counter.variable, Value::Number(next));
        Ok(if step > 0.0 { next <= last } else { next >= last })
    }

    /// Warns once for each place in a statement, however often a loop passes it.
    #[cold]
    pub(crate) fn warn_once(&mut self, span: &Span, text: &str) {
        if self.state.warned.insert(span.range()) {
            self.host.warn(&format!("{text}, at {}:{}: {}", span.source_name(), span.line(), span.line_text().trim()));
        }
    }
}
