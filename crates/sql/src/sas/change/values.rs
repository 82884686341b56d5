//! Fitting new values to a table's columns, and putting them among its old ones. Rows that are on workers stay there.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use maser_engine::{Column, Context, Kind, Select, Source, Stack, Subset, find_column};
use maser_step::{Result, Selected};
use maser_syntax::Span;

use crate::sas::columns::require_same_kind;
use crate::sas::plan::Slot;
use crate::sas::rows::{Picks, Rows, renamed, replaced};
use crate::sas::{Statement, nodes};

impl Statement<'_> {
    /// Each column as values of its target. Text is cut to its length, and the log says so.
    pub(super) fn fitted<'t>(
        &mut self,
        values: Arc<dyn Source>,
        targets: impl Iterator<Item = (&'t Column, &'t Span)>,
    ) -> Result<Arc<dyn Source>> {
        let (ctx, mut described, mut converted) = (self.ctx, Vec::new(), Vec::new());
        for (position, (target, span)) in targets.enumerate() {
            let own = &values.columns()[position];
            require_same_kind(target, own, &format!("the column `{}` and its new values", target.name), span)?;
            let column = Select::new(Arc::clone(&values), vec![(position, Slot(0).name())])?;
            let new = match (target.kind(), target.length) {
                (Kind::Number, _) => nodes::narrowed(ctx, &column, target)?,
                (Kind::Text, Some(length)) if own.length.is_none_or(|own| own > length) => {
                    let cut = [Selected { name: target.name.clone(), value: Slot(0).at(span), length: Some(length) }];
                    Some(maser_step::select(ctx, Arc::new(column), &cut, self.settings, self.host)?)
                }
                _ => None,
            };
            if let Some(new) = new {
                converted.push(Arc::new(Select::described(new, vec![(0, target.clone())])?) as Arc<dyn Source>);
            }
            described.push((position, target.clone()));
        }
        let rows = replaced(ctx, Arc::new(Select::described(values, described)?), converted)?;
        Ok(Arc::new(Stack::new("the new values", vec![rows])?))
    }
}

/// A table whose `chosen` rows have the values of `new`, in the columns that that has.
pub(super) fn overlaid(
    ctx: &Context,
    table: Arc<dyn Source>,
    chosen: &BooleanBuffer,
    new: Arc<dyn Source>,
) -> Result<Arc<dyn Source>> {
    let names = Vec::from_iter(new.columns().iter().map(|column| column.name.clone()));
    let old = names.iter().map(|name| Ok((find_column(table.columns(), name)?, name.clone())));
    let old = Arc::new(Select::new(Arc::clone(&table), old.collect::<Result<_>>()?)?);
    let (others, slots) = (!chosen, Vec::from_iter((0..names.len()).map(Slot)));
    let only = |rows: Arc<dyn Source>, bits: &BooleanBuffer| Arc::new(Subset::listed(rows, bits.set_indices())) as _;

    // The other rows come first, and then all go back to their places.
    let mut rows = Rows::of_source(Arc::new(Stack::new(table.name(), vec![only(old, &others), new])?), &slots)?;
    let (numbers, number) = (nodes::numbered(nodes::chosen(Arc::clone(&table), 0..0)?), Slot(slots.len()));
    let numbers = Stack::new(table.name(), vec![only(Arc::clone(&numbers), &others), only(numbers, chosen)])?;
    rows = rows.beside(Rows::of_source(Arc::new(numbers), &[number])?).rearranged();
    let mut next = [0, others.count_set_bits() as u32];
    if next[1] > 0 && rows.are_for_workers(ctx) {
        rows = nodes::sort(ctx, &rows, &[(number, false)], &slots)?;
    } else if next[1] > 0 {
        let place = |is_chosen: bool| {
            next[usize::from(is_chosen)] += 1;
            next[usize::from(is_chosen)] - 1
        };
        rows = rows.take(ctx, Picks::from_iter(chosen.iter().map(place)))?;
    }
    replaced(ctx, table, vec![renamed(rows.source(ctx, &slots)?, names)?])
}
