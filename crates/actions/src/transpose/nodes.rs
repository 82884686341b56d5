//! Transposing on the workers. The rows meet by BY group; one stage then finds the new columns, and another fills them.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, StringViewArray};
use maser_engine::kernels::Text;
use maser_engine::spread::{Registry, Stage};
use maser_engine::{Frame, Layout, Numbered, SortKey, Table, fetch};
use serde::{Deserialize, Serialize};

use super::Transpose;
use super::slots::{NewColumn, Slots, require_few, warn_of_unnamed};
use crate::building::{number_column, text_column};
use crate::by::frame_of;
use crate::census::require_sorted;
use crate::{By, Context, Placement, Result};

/// The columns that a [`Survey`] adds, and that of the row numbers. No program can spell their names.
const NUMBER: &str = "\0number";
const NAME: &str = "\0name";
const LABEL: &str = "\0label";
const LAST: &str = "\0last";
const UNNAMED: &str = "\0unnamed";

pub(crate) fn register(registry: &mut Registry) {
    registry.stage::<Survey>();
    registry.stage::<Fill>();
}

impl Transpose {
    pub(super) fn on_workers(&self, ctx: &Context, table: &Table) -> Result<Table> {
        if self.by.placement == Placement::Sorted {
            require_sorted(ctx, table, &self.by)?;
        }
        let (table, by) = match self.by.placement {
            Placement::Runs => self.by.keyed_by_runs(ctx, table)?,
            _ => (table.clone(), By { placement: Placement::Anywhere, ..self.by.clone() }),
        };
        let rows = Numbered::new(table.source("the table"), NUMBER, "");
        let groups = Table::build(ctx, &rows, &Layout { key: by.names(), order: Vec::new() })?;
        let request = Self { by: by.clone(), ..self.clone() };
        let columns = if self.variables.is_empty() { Vec::new() } else { request.new_columns(ctx, &groups)? };
        let result = Fill { request, columns }.by_partition(ctx, &groups, None)?;
        drop(groups);
        let shown = by.keys.len() - self.by.keys.len()..result.columns().len();
        Ok(fetch(ctx, &result, &Vec::from_iter(shown), &by.keys, 0..usize::MAX)?)
    }

    /// As in one process, they come in the order of their first rows, and the last row of each gives its label.
    fn new_columns(&self, ctx: &Context, groups: &Table) -> Result<Vec<NewColumn>> {
        let found = Survey(self.clone()).by_partition(ctx, groups, None)?;
        let order = [&self.by.keys[..], &[SortKey::ascending(NUMBER)]].concat();
        let order = Frame::of(ctx, &found, &Vec::from_iter(0..=self.by.keys.len()))?.sorted_rows(ctx, &order)?;
        let found = frame_of(ctx, &found, &[NAME, LABEL, LAST, UNNAMED])?.take(ctx, &order.into())?;
        let (lasts, unnamed) = (found.numbers(ctx, 2)?, found.numbers(ctx, 3)?);
        warn_of_unnamed(ctx, unnamed.iter().sum::<f64>() as usize);

        let text = |column: usize, row: usize| {
            let text = Text::of(found.array(column)).map(|text| String::from_utf8_lossy(text.key(row)).into_owned());
            text.filter(|text| !text.is_empty())
        };
        let (mut columns, mut known) = (Vec::<NewColumn>::new(), HashMap::new());
        for (row, name) in (0..found.rows()).filter_map(|row| Some((row, text(0, row)?))) {
            let (slot, last) = known.entry(name.to_lowercase()).or_insert_with(|| {
                columns.push((name, None));
                (columns.len() - 1, 0.0)
            });
            if lasts[row] > *last {
                (*last, columns[*slot].1) = (lasts[row], text(1, row));
            }
        }
        require_few(columns.len()).map(|()| columns)
    }
}

/// Gives a row for each new column that a wave has: the BY variables and the number of its first row in BY order, its
/// name and label, and the number of its last row. One more, without a name, counts the rows that go nowhere.
#[derive(Clone, Serialize, Deserialize)]
struct Survey(Transpose);

impl Survey {
    fn of_rows(&self, ctx: &Context, rows: Frame) -> Result<Frame> {
        let table = rows.take(ctx, &rows.sorted_rows(ctx, &[SortKey::ascending(NUMBER)])?.into())?.into_table()?;
        let by = self.0.by.groups(ctx, &table)?;
        let slots = Slots::find(ctx, &self.0, &table, &by, &by.groups.rows_by_group(ctx)?)?;
        let each = || (0..slots.columns.len()).map(|slot| slots.rows_of(slot));
        let first = |rows: &[u32]| rows.iter().copied().min_by_key(|&row| by.groups.of_row()[row as usize]);
        let firsts: Vec<u32> = each().filter_map(first).chain((slots.unnamed() > 0).then_some(0)).collect();

        let placed = frame_of(ctx, &table, &[self.0.by.names(), vec![NUMBER.to_owned()]].concat())?;
        let (count, numbers) = (firsts.len(), placed.numbers(ctx, self.0.by.keys.len())?);
        let mut found = placed.take(ctx, &firsts.into())?;
        let texts = |text: fn(&NewColumn) -> Option<&str>| -> ArrayRef {
            Arc::new((0..count).map(|slot| slots.columns.get(slot).and_then(text)).collect::<StringViewArray>())
        };
        found.push(ctx, text_column(NAME, ""), texts(|(name, _)| Some(name)))?;
        found.push(ctx, text_column(LABEL, ""), texts(|(_, label)| label.as_deref()))?;
        let lasts = each().map(|rows| numbers[rows[rows.len() - 1] as usize]).chain([0.0]).take(count);
        found.push(ctx, number_column(LAST, ""), Arc::new(Float64Array::from_iter_values(lasts)))?;
        let unnamed = each().map(|_| 0.0).chain([slots.unnamed() as f64]).take(count);
        found.push(ctx, number_column(UNNAMED, ""), Arc::new(Float64Array::from_iter_values(unnamed)))?;
        Ok(found)
    }
}

impl Stage for Survey {
    const NAME: &'static str = "transposed columns";

    fn run(&self, ctx: &maser_engine::Context, wave: Frame, _: Frame) -> maser_engine::Result<Frame> {
        Ok(self.of_rows(&Context::of_job(ctx), wave)?)
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Fill {
    request: Transpose,
    columns: Vec<NewColumn>,
}

impl Stage for Fill {
    const NAME: &'static str = "transposed rows";

    fn run(&self, ctx: &maser_engine::Context, wave: Frame, _: Frame) -> maser_engine::Result<Frame> {
        Ok(self.request.transposed(&Context::of_job(ctx), &wave.into_table()?, Some(&self.columns))?)
    }
}
