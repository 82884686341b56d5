//! Computing the slots that a stage needs, each once for each row.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use maser_engine::{Column, Frame, Kind, Select, Source};
use maser_step::{Result, Selected};
use maser_syntax::tree::expression::Expression;

use super::Runner;
use crate::sas::nodes::Conversion;
use crate::sas::plan::{Condition, Origin, Slot};
use crate::sas::rows::{Rows, among};
use crate::sas::{invalid, nodes};

impl Runner<'_, '_> {
    /// The values of slots, which the rows keep.
    pub fn frame(&mut self, rows: &mut Rows, slots: &[Slot]) -> Result<Frame> {
        self.compute(rows, slots)?;
        rows.frame(self.ctx, slots)
    }

    /// The values of distinct slots, as the last thing that is asked of the rows.
    pub(super) fn source(&mut self, mut rows: Rows, slots: &[Slot]) -> Result<Arc<dyn Source>> {
        let is_lacking = |slot: &&Slot| !rows.has(**slot);
        let needed = |&slot: &Slot| match self.slots[slot].origin {
            Origin::Value(..) => self.slots[slot].needs.iter().copied().collect(),
            _ => vec![slot],
        };
        let needs: Vec<Slot> = slots.iter().filter(is_lacking).flat_map(needed).collect();
        self.compute(&mut rows, &needs)?;
        self.evaluate(&rows, slots)
    }

    /// Adds the slots that the rows lack, and those that these are computed from.
    pub fn compute(&mut self, rows: &mut Rows, slots: &[Slot]) -> Result<()> {
        let (mut pending, mut lacking) = (slots.to_vec(), BTreeSet::new());
        while let Some(slot) = pending.pop() {
            if !rows.has(slot) && lacking.insert(slot) {
                pending.extend(&self.slots[slot].needs);
            }
        }
        let all = self.slots;
        while !lacking.is_empty() {
            let is_ready = |slot: &Slot| all[*slot].needs.is_disjoint(&lacking);
            let (ready, mut values) = (Vec::from_iter(lacking.iter().copied().filter(is_ready)), Vec::new());
            for slot in ready {
                lacking.remove(&slot);
                let column = match &all[slot].origin {
                    Origin::Subquery(subquery) => self.subquery(subquery, slot, rows)?,
                    Origin::RowNumber => {
                        let numbers =
                            Conversion::Doubles.of(self.ctx, &*nodes::numbered(rows.source(self.ctx, &[])?))?;
                        let plain = Select::described(numbers, vec![(0, Column::new("", DataType::Float64))])?;
                        Rows::of_source(Arc::new(plain), &[slot])?.rearranged()
                    }
                    Origin::Value(..) => {
                        values.push(slot);
                        continue;
                    }
                    Origin::Column | Origin::Parameter | Origin::Summary => {
                        return Err(maser_step::Error::Internal(format!("the rows lack {slot:?}")));
                    }
                };
                *rows = rows.clone().beside(column);
            }
            if !values.is_empty() {
                *rows = rows.clone().beside(Rows::of_source(self.evaluate(rows, &values)?, &values)?);
            }
        }
        Ok(())
    }

    /// Distinct slots that the rows have, or that are expressions of those, in one pass.
    fn evaluate(&mut self, rows: &Rows, slots: &[Slot]) -> Result<Arc<dyn Source>> {
        let expression = |&slot: &Slot| match &self.slots[slot].origin {
            Origin::Value(value, length) if !rows.has(slot) => Some((value, *length)),
            _ => None,
        };
        let Some((first, _)) = slots.iter().find_map(expression) else { return rows.source(self.ctx, slots) };
        let selected = |slot: &Slot| {
            let (value, length) = expression(slot)
                .map_or_else(|| (slot.at(&first.span), None), |(value, length)| (value.clone(), length));
            Selected { name: slot.name(), value, length }
        };
        let selected: Vec<Selected> = slots.iter().map(selected).collect();
        let read: BTreeSet<Slot> = selected.iter().flat_map(|item| Slot::all_in(&item.value)).collect();
        let source = rows.source(self.ctx, &Vec::from_iter(read))?;
        slots.iter().filter_map(expression).try_for_each(|(value, _)| require_scalars(value, &*source))?;
        self.select_from(source, &selected)
    }

    pub fn select_from(&mut self, source: Arc<dyn Source>, selected: &[Selected]) -> Result<Arc<dyn Source>> {
        maser_step::select(self.ctx, source, selected, self.statement.settings, self.statement.host)
    }

    /// The rows for which all conditions hold.
    pub(super) fn filter(&mut self, mut rows: Rows, conditions: Vec<&Condition>) -> Result<Rows> {
        if conditions.is_empty() {
            return Ok(rows);
        }
        if rows.are_for_workers(self.ctx) {
            let bits = self.passing_bits(&mut rows, conditions)?;
            return rows.kept(self.ctx, &bits);
        }
        let passing = self.passing(&mut rows, conditions)?;
        rows.take(self.ctx, passing)
    }

    /// For each row, whether it is one of those. Of many rows on the workers, the coordinator gets no more than that.
    pub fn passing_bits(&mut self, rows: &mut Rows, mut conditions: Vec<&Condition>) -> Result<BooleanBuffer> {
        self.prepare(rows, &mut conditions)?;
        let (mut left, mut bits) = (rows.clone(), BooleanBuffer::new_set(rows.count()));
        while !conditions.is_empty() && left.are_for_workers(self.ctx) {
            let own = self.test_on_workers(left.clone(), conditions.remove(0))?;
            bits = if own.len() == bits.len() { own.clone() } else { among(&bits, own.set_indices()) };
            left = left.only(|| own.set_indices());
        }
        if conditions.is_empty() {
            return Ok(bits);
        }
        Ok(among(&bits, self.passing(&mut left, conditions)?.into_iter().map(|row| row as usize)))
    }

    fn test_on_workers(&mut self, mut rows: Rows, condition: &Condition) -> Result<BooleanBuffer> {
        self.compute(&mut rows, &[condition.slot])?;
        let (holds, test) = (rows.source(self.ctx, &[condition.slot])?, condition.slot.at(&condition.expression.span));
        let mut all = BooleanBufferBuilder::new(rows.count());
        let by_piece = maser_step::passing_bits(self.ctx, holds, &test, self.statement.settings)?;
        by_piece.iter().for_each(|bits| all.append_buffer(bits));
        Ok(all.finish())
    }

    /// Puts conditions in the order in which they are tested.
    fn prepare(&mut self, rows: &mut Rows, conditions: &mut [&Condition]) -> Result<()> {
        conditions.sort_by_key(|condition| self.slots[condition.slot].is_volatile);
        // What the select list shows must be the very numbers that were tested.
        let needs = conditions.iter().flat_map(|condition| &self.slots[condition.slot].needs);
        let volatile: Vec<Slot> = needs.copied().filter(|&need| self.slots[need].is_volatile).collect();
        self.compute(rows, &volatile)
    }

    /// The numbers of the rows for which all conditions hold. Each is tested only where the ones before it hold.
    pub(super) fn passing(&mut self, rows: &mut Rows, mut conditions: Vec<&Condition>) -> Result<Vec<u32>> {
        self.prepare(rows, &mut conditions)?;
        maser_engine::kernels::require_sortable(rows.count())?;
        let _room = self.ctx.budget().reserve(rows.count() * size_of::<u32>())?;
        let mut passing: Vec<u32> = (0..rows.count() as u32).collect();
        for condition in conditions {
            let mut left =
                if passing.len() == rows.count() { rows.clone() } else { rows.take(self.ctx, passing.clone())? };
            let holds = self.frame(&mut left, &[condition.slot])?.numbers(self.ctx, 0)?;
            let mut holds = holds.iter();
            passing.retain(|_| holds.next() == Some(&1.0));
        }
        Ok(passing)
    }
}

/// Fails if an expression computes with a column of bytes, lists or the like.
pub fn require_scalars(expression: &Expression, source: &dyn Source) -> Result<()> {
    let mut opaque = source.columns().iter().filter(|column| !matches!(column.kind(), Kind::Number | Kind::Text));
    match opaque.find(|column| Slot::all_in(expression).iter().any(|slot| slot.name() == column.name)) {
        Some(column) => {
            let message = format!("this uses a column of type {}, which a query can only select", column.data_type);
            Err(invalid(&expression.span, message))
        }
        None => Ok(()),
    }
}
