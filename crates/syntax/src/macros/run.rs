//! Running compiled macro text, one operation at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::code::{Code, Counting, Operation};
use super::input::Kind;
use super::survey::Doubts;
use super::symbols::checked_name;
use super::{Expander, Host, Place, UNKNOWN, unmask, variable};
use crate::{Error, Result, Span};

/// A macro or block that is running.
pub(super) struct Run {
    pub(super) code: Arc<Code>,
    pub(super) next: usize,
    /// Whether it owns the innermost table of variables, as a macro does and a block does not.
    pub(super) has_scope: bool,
    /// The counting loops that are under way, by their first operation.
    counters: BTreeMap<usize, Counter>,
    has_generated: bool,
    owes_blank: bool,
    pub(super) doubts: Doubts,
}

#[derive(Clone)]
struct Counter {
    index: String,
    stop: i128,
    step: i128,
}

impl Counter {
    fn covers(&self, value: i128) -> bool {
        if self.step > 0 { value <= self.stop } else { value >= self.stop }
    }
}

impl Run {
    pub(super) fn new(code: Arc<Code>, has_scope: bool) -> Self {
        let (counters, doubts) = (BTreeMap::new(), Doubts::default());
        Self { code, next: 0, has_scope, counters, has_generated: false, owes_blank: false, doubts }
    }
}

impl Expander {
    /// Whether the next operation of the uppermost macro neither acts nor goes back, so that a cancel may let it pass.
    pub(super) fn only_moves_on(&mut self) -> bool {
        self.input.run_at(self.input.depth()).is_some_and(|run| match run.code.operations.get(run.next) {
            None | Some(Operation::Blank | Operation::Text(_)) => true,
            Some(Operation::Jump(target)) => *target > run.next,
            Some(_) => false,
        })
    }

    /// Performs the next operation of the macro that is uppermost.
    pub(super) fn step(&mut self, host: &mut dyn Host) -> Result<()> {
        let depth = self.input.depth();
        let Some(run) = self.input.run_at(depth) else { return Ok(()) };
        let (code, at) = (Arc::clone(&run.code), run.next);
        run.next += 1;
        run.doubts.settle(at);
        let Some(operation) = code.operations.get(at) else {
            if run.has_scope {
                trace(host, || "ends".to_owned());
            }
            self.drop_frames(depth - 1, host);
            return Ok(());
        };
        let target = match operation {
            Operation::Blank => {
                run.owes_blank = run.has_generated;
                None
            }
            Operation::Text(text) => {
                run.has_generated = true;
                let owes_blank = std::mem::take(&mut run.owes_blank);
                self.input.push_code(text, code.origin.as_ref());
                if owes_blank {
                    self.input.push_blank(code.place(text));
                }
                None
            }
            Operation::Statement(text) => {
                self.input.push_code(text, code.origin.as_ref());
                self.percent(host, Place::Code).map(|_| None)?
            }
            Operation::Define(definition) if self.is_in_block => {
                self.input.push_written(&definition.text, Kind::Plain, code.origin.as_ref());
                None
            }
            Operation::Define(definition) => {
                host.macros().define(Arc::clone(definition)).map_err(|refusal| refusal.at(&definition.span))?;
                None
            }
            Operation::Test { condition, otherwise, end } => match self.integer_of(condition, &code, host)? {
                Some(value) => {
                    trace(host, || format!("the condition {} is {}", condition.text(), value != 0));
                    (value == 0).then_some(*otherwise)
                }
                None => self.doubt(depth, otherwise.checked_sub(1), *end),
            },
            Operation::Jump(target) => Some(*target),
            Operation::Count { counting, end } => self.count(counting, &code, (depth, at, *end), host)?,
            Operation::Repeat(first) => self.repeat(*first, &code, depth, host)?,
            Operation::GoTo(label) => self.label(label, &code, host)?.filter(|_| self.may_leave(depth)),
            Operation::Return => self.may_leave(depth).then_some(code.operations.len()),
            Operation::AwaitElse(should_act) => {
                host.macros().awaited_else = Some(*should_act);
                None
            }
        };
        if let Some(target) = target.filter(|target| self.may_jump(depth, at, *target))
            && let Some(run) = self.input.run_at(depth)
        {
            run.next = target;
        }
        Ok(())
    }

    /// The value of an expression in running code; `None` if a survey cannot know it.
    fn integer_of(&mut self, expression: &Span, code: &Code, host: &mut dyn Host) -> Result<Option<i128>> {
        let text = self.gather_operand(expression, code, host)?;
        self.integer(&text, code.place(expression), host)
    }

    /// Starts a counting loop, and gives its end if it has no pass to make.
    fn count(
        &mut self,
        counting: &Counting,
        code: &Code,
        (depth, at, end): (usize, usize, usize),
        host: &mut dyn Host,
    ) -> Result<Option<usize>> {
        let place = code.place(&counting.index);
        let index = checked_name(&self.gather_operand(&counting.index, code, host)?).map_err(|no| no.at(place))?;
        let start = self.integer_of(&counting.start, code, host)?;
        let stop = self.integer_of(&counting.stop, code, host)?;
        let step = counting.step.as_ref().map_or(Ok(Some(1)), |step| self.integer_of(step, code, host))?;
        if step == Some(0) {
            return Err(Error::invalid(place, "the %BY value of this loop is zero"));
        }
        let (Some(start), Some(stop), Some(step)) = (start, stop, step) else {
            self.assign(&index, UNKNOWN.to_owned(), place, host)?;
            return Ok(self.doubt(depth, Some(end - 1), end));
        };
        trace(host, || format!("{index} counts from {start} to {stop} by {step}"));
        self.assign(&index, start.to_string(), place, host)?;
        let counter = Counter { index, stop, step };
        if !counter.covers(start) {
            return Ok(Some(end));
        }
        if let Some(run) = self.input.run_at(depth) {
            run.counters.insert(at, counter);
        }
        Ok(None)
    }

    /// Moves a loop's index on from the value that it has now, and gives the loop's body if that is to run again.
    fn repeat(&mut self, first: usize, code: &Code, depth: usize, host: &mut dyn Host) -> Result<Option<usize>> {
        let Operation::Count { counting, .. } = &code.operations[first] else { return Ok(None) };
        let place = code.place(&counting.index);
        let Some(counter) = self.input.run_at(depth).and_then(|run| run.counters.remove(&first)) else {
            return if self.is_surveying() {
                Ok(None)
            } else {
                Err(Error::invalid(place, "%GOTO leads into this loop"))
            };
        };
        let value = variable(host, &counter.index).unwrap_or_default();
        let Some(value) = self.integer(&value, place, host)? else { return Ok(None) };
        let value = value.checked_add(counter.step).ok_or_else(|| Error::invalid(place, "this index overflows"))?;
        self.assign(&counter.index, value.to_string(), place, host)?;
        let goes_on = counter.covers(value);
        if let Some(run) = self.input.run_at(depth).filter(|_| goes_on) {
            run.counters.insert(first, counter);
        }
        Ok(goes_on.then_some(first + 1))
    }

    fn label(&mut self, label: &Span, code: &Code, host: &mut dyn Host) -> Result<Option<usize>> {
        let name = unmask(&self.gather_operand(label, code, host)?).trim().to_ascii_uppercase();
        match code.labels.get(&name) {
            Some(target) => Ok(Some(*target)),
            None if self.is_unknown(&name) => Ok(None),
            None => Err(Error::invalid(code.place(label), format!("this macro has no label %{name}:"))
                .suggesting(&name, code.labels.keys())),
        }
    }
}

/// Writes a line for MLOGIC, if that is on and a macro is running.
pub(super) fn trace(host: &mut dyn Host, line: impl FnOnce() -> String) {
    let macros = host.macros();
    if let Some(name) = macros.running().filter(|_| macros.options.logic) {
        let line = format!("MLOGIC({name}): {}", unmask(&line()));
        host.put(&line);
    }
}
