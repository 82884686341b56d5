//! Running a plan, one stage after the other.

mod from;
mod group;
mod join;
mod sets;
mod subquery;
mod values;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use maser_engine::{Column, Context, Source};
use maser_step::Result;

pub use self::sets::kept_by_operator;
use super::columns::modified;
use super::plan::{Body, Key, Plan, Select, Slot, Slots};
use super::rows::{Rows, groups, sorted};
use super::{Statement, nodes};

pub struct Runner<'s, 'a> {
    ctx: &'a Context,
    statement: &'s mut Statement<'a>,
    slots: &'s Slots,
    /// The rows of the uncorrelated subqueries that have run, by their `owner`.
    answered: HashMap<Slot, Rows>,
    /// What the stages after the running one will ask for.
    wanted: Vec<Slot>,
}

/// The distinct sets of parameters for which a correlated subquery runs, all at once.
struct Domain {
    /// The parameters, and `owner`.
    rows: Rows,
    /// The slot that numbers the rows: from 0, unless they are for workers.
    owner: Slot,
}

impl<'s, 'a> Runner<'s, 'a> {
    pub fn new(statement: &'s mut Statement<'a>, slots: &'s Slots) -> Self {
        Self { ctx: statement.ctx, statement, slots, answered: HashMap::new(), wanted: Vec::new() }
    }

    /// A query's result, with these names for its columns.
    pub fn table(&mut self, plan: &Plan, names: Vec<String>) -> Result<Arc<dyn Source>> {
        let rows = self.rows(plan, None)?;
        let mut slots: Vec<Slot> = plan.outputs.iter().map(|output| output.slot).collect();
        slots.sort();
        slots.dedup();
        let source = self.source(rows, &slots)?;
        let mut columns = Vec::new();
        for (output, name) in plan.outputs.iter().zip(names) {
            let position = slots.partition_point(|&slot| slot < output.slot);
            let column = Column { name, ..source.columns()[position].clone() };
            columns.push((position, modified(&self.statement.settings.formats, column, &output.modifiers)?));
        }
        Ok(Arc::new(maser_engine::Select::described(source, columns)?))
    }

    /// A query's rows in their order. Its outputs may still have to be computed.
    fn rows(&mut self, plan: &Plan, domain: Option<&Domain>) -> Result<Rows> {
        let outputs = plan.outputs.iter().map(|output| output.slot);
        let hidden = plan.order.iter().map(|&(slot, _)| slot).chain(domain.map(|domain| domain.owner));
        let asked: Vec<Slot> = outputs.chain(hidden).collect();
        self.wanting(asked.clone(), |runner| runner.rows_with(plan, domain, &asked))
    }

    /// `asked` has the outputs, and then the slots that only order or own the rows.
    fn rows_with(&mut self, plan: &Plan, domain: Option<&Domain>, asked: &[Slot]) -> Result<Rows> {
        let outputs = &asked[..plan.outputs.len()];
        let (mut rows, distinct) = match &plan.body {
            Body::Select(select) => (self.select(select, domain)?, select.distinct),
            Body::Combined(first, rest) => (Rows::of_source(self.combined(first, rest)?, outputs)?, false),
        };
        if distinct {
            // As in SAS, a key of ORDER BY counts even if it is not selected.
            rows = self.distinct(rows, asked)?;
        }
        if !plan.order.is_empty() {
            // Row numbers and random numbers go by the order before the sort.
            let volatile: Vec<Slot> = asked.iter().copied().filter(|&slot| self.slots[slot].is_volatile).collect();
            self.compute(&mut rows, &volatile)?;
        }
        self.sort(rows, &plan.order)
    }

    fn select(&mut self, select: &Select, domain: Option<&Domain>) -> Result<Rows> {
        let arguments = select.summaries.iter().filter_map(|summary| summary.argument);
        let grouped = select.groups.iter().map(|&(slot, _)| slot).chain(arguments);
        let rows = self.wanting(select.having.iter().map(|condition| condition.slot), |runner| {
            let rows = runner
                .wanting(grouped, |runner| runner.joined(&select.from, select.filter.iter().collect(), domain))?;
            match select.summaries.is_empty() {
                true => runner.sort(rows, &select.groups),
                false => runner.grouped(rows, select, domain),
            }
        })?;
        self.filter(rows, select.having.iter().collect())
    }

    /// The first row of each key, in ascending order.
    fn distinct(&mut self, mut rows: Rows, keys: &[Slot]) -> Result<Rows> {
        self.compute(&mut rows, keys)?;
        if rows.are_for_workers(self.ctx) {
            return nodes::distinct(self.ctx, &rows, keys, &self.carried(&rows, &[]));
        }
        rows.take(self.ctx, groups(self.ctx, &rows.frame(self.ctx, keys)?)?.first_rows().clone())
    }

    fn sort(&mut self, mut rows: Rows, keys: &[Key]) -> Result<Rows> {
        if keys.is_empty() {
            return Ok(rows);
        }
        let (slots, descends): (Vec<Slot>, Vec<bool>) = keys.iter().copied().unzip();
        self.compute(&mut rows, &slots)?;
        if rows.are_for_workers(self.ctx) {
            return nodes::sort(self.ctx, &rows, keys, &self.carried(&rows, &[]));
        }
        rows.take(self.ctx, sorted(self.ctx, &rows.frame(self.ctx, &slots)?, descends)?)
    }

    /// Runs stages after which these slots will be asked for.
    fn wanting<T>(&mut self, slots: impl IntoIterator<Item = Slot>, stages: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.wanted.len();
        self.wanted.extend(slots);
        let outcome = stages(self);
        self.wanted.truncate(before);
        outcome
    }

    /// The slots of some rows that later stages will need, or that `more` are computed from. Only these move.
    fn carried(&self, rows: &Rows, more: &[Slot]) -> Vec<Slot> {
        self.needed(rows, [&self.wanted[..], more].concat())
    }

    /// The slots of some rows that these are, or are computed from.
    fn needed(&self, rows: &Rows, mut pending: Vec<Slot>) -> Vec<Slot> {
        let mut seen = BTreeSet::new();
        while let Some(slot) = pending.pop() {
            if seen.insert(slot) && !rows.has(slot) {
                pending.extend(&self.slots[slot].needs);
            }
        }
        seen.into_iter().filter(|&slot| rows.has(slot)).collect()
    }
}
