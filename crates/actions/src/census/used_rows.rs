//! The rows of a table that an analysis uses.

use std::ops::Range;

use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use maser_engine::{Frame, Numbering, Table};
use serde::{Deserialize, Serialize};

use crate::by::{ByGroups, frame_of};
use crate::classes::picked;
use crate::{By, Context, Result};

/// What a row's value in some column must be.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Required {
    /// Not missing. The others are numbers too.
    Present,
    Number,
    NotZero,
    Positive,
    AtLeastOne,
}

/// Which rows are used, and how they are grouped.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) by: By,
    pub(crate) conditions: Vec<(String, Required)>,
}

/// Some rows of a table that is on this node, or is read to it.
pub(crate) struct UsedRows<'a> {
    ctx: &'a Context,
    table: &'a Table,
    /// Their numbers, unless they are all.
    rows: Option<ScalarBuffer<u32>>,
    /// The BY groups that have any of them.
    pub(crate) by: ByGroups,
}

impl Usage {
    /// The columns that it reads.
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.by.keys.iter().map(|key| &key.column).chain(self.conditions.iter().map(|(name, _)| name))
    }

    /// For each row, whether it meets the conditions.
    pub(super) fn met(&self, ctx: &Context, table: &Table) -> Result<BooleanBuffer> {
        let mut met = BooleanBuffer::new_set(table.rows());
        for (name, required) in &self.conditions {
            let column = frame_of(ctx, table, &[name])?;
            let passed = match required {
                Required::Present => !&column.missing(ctx, 0),
                Required::Number => passing(ctx, &column, |value| !value.is_nan())?,
                Required::NotZero => passing(ctx, &column, |value| !value.is_nan() && value != 0.0)?,
                Required::Positive => passing(ctx, &column, |value| value > 0.0)?,
                Required::AtLeastOne => passing(ctx, &column, |value| value >= 1.0)?,
            };
            met = &met & &passed;
        }
        Ok(met)
    }

    /// The rows that meet the conditions.
    pub(crate) fn rows<'a>(&self, ctx: &'a Context, table: &'a Table) -> Result<UsedRows<'a>> {
        self.some_rows(ctx, table, &self.met(ctx, table)?, 0..usize::MAX)
    }

    /// Those of the rows that `met` the conditions whose numbers among them lie in a range.
    pub(super) fn some_rows<'a>(
        &self,
        ctx: &'a Context,
        table: &'a Table,
        met: &BooleanBuffer,
        wanted: Range<usize>,
    ) -> Result<UsedRows<'a>> {
        let by = self.by.groups(ctx, table)?;
        if wanted.start == 0 && met.count_set_bits().min(wanted.end) == met.len() {
            return Ok(UsedRows { ctx, table, rows: None, by });
        }
        let rows: ScalarBuffer<u32> = met.set_indices_u32().take(wanted.end).skip(wanted.start).collect();
        let old_numbers = picked(by.groups.of_row(), &rows);
        let groups = Numbering::of_codes(old_numbers.clone(), by.groups.count());
        let keys = by.keys.take(ctx, &picked(&old_numbers, groups.first_rows()))?;
        Ok(UsedRows { ctx, table, rows: Some(rows), by: ByGroups { groups, keys } })
    }
}

fn passing(ctx: &Context, column: &Frame, test: impl Fn(f64) -> bool) -> Result<BooleanBuffer> {
    let values = column.numbers(ctx, 0)?;
    Ok(BooleanBuffer::collect_bool(values.len(), |row| test(values[row])))
}

impl UsedRows<'_> {
    /// The columns with these names.
    pub(crate) fn frame(&self, names: &[impl AsRef<str>]) -> Result<Frame> {
        let frame = frame_of(self.ctx, self.table, names)?;
        Ok(match &self.rows {
            Some(rows) => frame.take(self.ctx, rows)?,
            None => frame,
        })
    }

    /// The values of a numeric column.
    pub(crate) fn numbers(&self, name: &str) -> Result<ScalarBuffer<f64>> {
        Ok(self.frame(&[name])?.numbers(self.ctx, 0)?)
    }
}
