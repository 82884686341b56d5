//! The set operators.

use std::sync::Arc;

use arrow::datatypes::DataType;
use maser_engine::spread::is_for_stages;
use maser_engine::{Batches, Column, Context, Frame, Select, Source, Stack};
use maser_step::Result;
use maser_syntax::Span;
use maser_syntax::tree::proc_sql::{SetKind, SetOperator};

use super::Runner;
use crate::sas::columns::require_same_kind;
use crate::sas::nodes::{self, Conversion};
use crate::sas::plan::{Combination, Plan};
use crate::sas::rows::{frame_of, groups, renamed, replaced, source_of};

/// The rows so far, as sources that are still to be stacked. Each column is named by its position in the result.
type Layers = Vec<Arc<dyn Source>>;

impl Runner<'_, '_> {
    pub(super) fn combined(&mut self, first: &Plan, rest: &[Combination]) -> Result<Arc<dyn Source>> {
        let ctx = self.ctx;
        let mut operand = |plan: &Plan| self.table(plan, (0..plan.outputs.len()).map(name).collect());
        let (mut layers, mut width, mut result) = (vec![operand(first)?], first.outputs.len(), None);
        for (number, Combination { operator, operand: right, columns }) in rest.iter().enumerate() {
            layers.extend(result.take());
            let laid = |layer: &Arc<dyn Source>, side: usize| laid_out(layer, columns.iter().map(|sides| sides[side]));
            if !columns.iter().map_while(|[left, _]| *left).eq(0..width) {
                layers = layers.iter().map(|layer| laid(layer, 0)).collect::<Result<_>>()?;
            }
            width = columns.len();
            let right = laid(&operand(right)?, 1)?;
            let right_rows = right.rows();
            layers.push(right);
            // A chain of unions is stacked once, at its end.
            let is_union = |operator: SetOperator| matches!(operator.kind, SetKind::Union | SetKind::OuterUnion);
            let continues = |next: &Combination| {
                is_union(next.operator.value) && (operator.value.all || next.operator.value == operator.value)
            };
            if is_union(operator.value) && rest.get(number + 1).is_some_and(continues) {
                continue;
            }
            let both = stacked(ctx, std::mem::take(&mut layers), width, &operator.span)?;
            result = Some(match operator.value {
                operator if is_union(operator) && operator.all => both,
                operator if is_for_stages(ctx, &*both) => {
                    renamed(nodes::compare_sets(ctx, both, right_rows, operator)?, (0..width).map(name))?
                }
                SetOperator { kind, all, .. } => {
                    let right = both.rows() - right_rows..both.rows();
                    source_of(kept_by_operator(ctx, &frame_of(ctx, &*both)?, right, kind, all)?)?
                }
            });
        }
        Ok(result.expect("a set operator has a right side"))
    }
}

fn name(position: usize) -> String {
    format!("column {}", position + 1)
}

/// A layer's columns in new positions. `old` has, for each of those, the position that it had.
fn laid_out(layer: &Arc<dyn Source>, old: impl Iterator<Item = Option<usize>>) -> Result<Arc<dyn Source>> {
    let find = |old: usize| maser_engine::find_column(layer.columns(), &name(old)).ok();
    let chosen = old.enumerate().filter_map(|(new, old)| Some((find(old?)?, name(new))));
    Ok(Arc::new(Select::new(Arc::clone(layer), chosen.collect())?))
}

fn stacked(ctx: &Context, mut layers: Layers, width: usize, span: &Span) -> Result<Arc<dyn Source>> {
    let mut firsts = Vec::new();
    for name in (0..width).map(name) {
        let own = |layer: &Arc<dyn Source>| layer.columns().iter().find(|column| column.name == name).cloned();
        let columns: Vec<Column> = layers.iter().filter_map(own).collect();
        let what = format!("the two sides' values for {name}");
        columns.iter().try_for_each(|column| require_same_kind(&columns[0], column, &what, span))?;
        // To a program a date is a number like any other, but as stored it stacks only with its own type or a double.
        let is_unlike = |column: &Column| column.data_type != columns[0].data_type;
        if columns.iter().any(|column| column.data_type.is_temporal()) && columns.iter().any(is_unlike) {
            layers = layers.into_iter().map(|layer| with_doubles(ctx, layer, &name)).collect::<Result<_>>()?;
        }
        firsts.extend(layers.iter().find_map(own));
    }
    // An empty layer puts the columns in their order.
    layers.insert(0, Arc::new(Batches::of("the query", firsts, [])));
    Ok(Arc::new(Stack::new("the query", layers)?))
}

fn with_doubles(ctx: &Context, layer: Arc<dyn Source>, name: &str) -> Result<Arc<dyn Source>> {
    let is_it = |column: &Column| column.name == name && column.data_type != DataType::Float64;
    let Some(position) = layer.columns().iter().position(is_it) else { return Ok(layer) };
    let doubles = Conversion::Doubles.of(ctx, &*nodes::chosen(Arc::clone(&layer), [position].into_iter())?)?;
    replaced(ctx, layer, vec![renamed(doubles, [name.to_owned()])?])
}

/// The rows that an operator keeps, in ascending order. `right` lists those of `both` that are of its right side.
pub fn kept_by_operator(
    ctx: &Context,
    both: &Frame,
    right: impl Iterator<Item = usize>,
    kind: SetKind,
    all: bool,
) -> Result<Frame> {
    let groups = groups(ctx, both)?;
    let mut on_right = vec![0; groups.count()];
    right.for_each(|row| on_right[groups.of_row()[row] as usize] += 1);
    let copies = |(&size, right): (&u32, u32)| {
        let [left, right] = [size - right, right].map(|count| if all { count } else { count.min(1) });
        match kind {
            SetKind::Union | SetKind::OuterUnion => 1,
            SetKind::Except => left.saturating_sub(right),
            SetKind::Intersect => left.min(right),
        }
    };
    let copies = groups.first_rows().iter().zip(groups.sizes().iter().zip(on_right).map(copies));
    Ok(both.take(ctx, &copies.flat_map(|(&row, copies)| std::iter::repeat_n(row, copies as usize)).collect())?)
}
