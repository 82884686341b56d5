//! PROC TRANSPOSE: each BY group's rows become columns.

mod nodes;
mod slots;
mod values;

use std::collections::HashMap;

use arrow::buffer::ScalarBuffer;
use maser_engine::kernels::{require_sortable, try_map_in_order};
use maser_engine::spread::FEW_ROWS;
use maser_engine::{Column, Frame, Numbering, Table};
use serde::{Deserialize, Serialize};

use crate::building::{Builder, text_column};
use crate::by::{ByGroups, frame_of};
use crate::{By, Context, Result};
pub(crate) use nodes::register;
use slots::{NewColumn, Slots};

/// The most columns that a transposition makes.
pub const MAX_TRANSPOSED_COLUMNS: usize = 100_000;

/// The least lengths that SAS gives `_NAME_` and `_LABEL_`.
const NAME_LENGTH: usize = 8;
const LABEL_LENGTH: usize = 40;

/// Gives each BY group a row for each variable, which has the group's values side by side.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transpose {
    /// The BY groups.
    pub by: By,
    /// The columns to transpose. If any is text, so are all the new columns.
    pub variables: Vec<String>,
    /// The columns whose formatted values name each row's new column. With none, its place in the group does.
    pub ids: Vec<String>,
    /// The column whose values label the new columns.
    pub id_label: Option<String>,
    /// Columns that are copied row for row.
    pub copied: Vec<String>,
    /// What starts each new name; by default `COL` where they are numbered.
    pub prefix: Option<String>,
    /// What ends each new name.
    pub suffix: String,
    /// What stands between the values of several ID columns.
    pub delimiter: String,
    /// The column for the variables' names; by default `_NAME_`.
    pub name: Option<String>,
    /// The column for their labels; by default `_LABEL_`, if any has one.
    pub label: Option<String>,
    /// Whether the last of a group's rows with one ID counts. Otherwise they are an error.
    pub last_wins: bool,
    /// Whether names keep the characters that need quotes in a program, which otherwise become underscores.
    pub any_names: bool,
}

/// Where each group's rows lie in the result.
struct Shape {
    /// Each group's first row, followed by the row count.
    starts: Vec<usize>,
    /// Each row's group.
    group: ScalarBuffer<u32>,
    /// Each row's place in its group.
    place: Vec<u32>,
}

impl Transpose {
    /// The transposed table, which is not partitioned.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Table> {
        if !self.by.keys.is_empty() && table.is_spread() && table.rows() > FEW_ROWS {
            return self.on_workers(ctx, table);
        }
        Ok(self.transposed(ctx, table, None)?.into_table()?)
    }

    /// If these are only some of the groups, `columns` are the new ones of all.
    fn transposed(&self, ctx: &Context, table: &Table, columns: Option<&[NewColumn]>) -> Result<Frame> {
        let by = self.by.groups(ctx, table)?;
        let variables = frame_of(ctx, table, &self.variables)?;
        let in_groups = by.groups.rows_by_group(ctx)?;
        let shape = self.shape(ctx, &by)?;

        let mut result = Builder::new(ctx, shape.group.len());
        result.take(&by.keys, &shape.group)?;
        if !self.copied.is_empty() {
            let copied = frame_of(ctx, table, &self.copied)?.with_missing_row(ctx)?;
            result.take(&copied, &shape.copied_rows(&by.groups, &in_groups))?;
        }
        self.describe(variables.columns(), &shape, &mut result)?;
        if self.variables.is_empty() {
            return Ok(result.into_frame());
        }

        let slots = Slots::find(ctx, self, table, &by, &in_groups)?;
        let (columns, values) = (columns.unwrap_or(&slots.columns), values::stacked(ctx, &variables)?);
        let own: HashMap<String, usize> = slots.columns.iter().map(|(name, _)| name.to_lowercase()).zip(0..).collect();
        // An array holds at least a byte for each row, and most hold eight.
        drop(ctx.budget().reserve(columns.len().saturating_mul(shape.group.len()))?);
        let fill = |(name, label): &NewColumn| {
            let mut sources = vec![values.rows() as u32 - 1; shape.group.len()];
            for &row in own.get(&name.to_lowercase()).map_or(&[][..], |&slot| slots.rows_of(slot)) {
                let first = shape.starts[by.groups.of_row()[row as usize] as usize];
                for (variable, source) in sources[first..][..self.variables.len()].iter_mut().enumerate() {
                    *source = (variable * table.rows()) as u32 + row;
                }
            }
            Ok(values.take(ctx, &sources.into())?.described(|column| Column {
                name: name.clone(),
                label: label.clone(),
                ..column
            }))
        };
        let columns: Vec<Frame> = ctx.install(|| try_map_in_order(columns.iter().collect(), fill))?;
        columns.iter().for_each(|column| result.add(column));
        Ok(result.into_frame())
    }

    fn shape(&self, ctx: &Context, by: &ByGroups) -> Result<Shape> {
        // Without BY, even a table of no rows has its variables listed.
        let sizes = if self.by.keys.is_empty() && by.groups.count() == 0 { &[0] } else { by.groups.sizes() };
        let height = |size: u32| self.variables.len().max(if self.copied.is_empty() { 0 } else { size as usize });
        let mut starts = vec![0];
        sizes.iter().for_each(|&size| starts.push(starts[starts.len() - 1] + height(size)));
        require_sortable(starts[sizes.len()])?;
        let _scratch = ctx.budget().reserve(starts[sizes.len()] * 2 * size_of::<u32>())?;
        let group = sizes.iter().zip(0..).flat_map(|(&size, group)| std::iter::repeat_n(group, height(size))).collect();
        let place = sizes.iter().flat_map(|&size| 0..height(size) as u32).collect();
        Ok(Shape { starts, group, place })
    }

    /// Adds the columns that say which variable a row was.
    fn describe(&self, variables: &[Column], shape: &Shape, result: &mut Builder) -> Result<()> {
        let variable: ScalarBuffer<u32> = shape.place.iter().map(|&place| place.min(variables.len() as u32)).collect();
        let mut add = |column: Column, least_length: usize, text: &dyn Fn(&Column) -> &str| {
            let length = variables.iter().map(|variable| text(variable).len()).fold(least_length, usize::max);
            let texts = variables.iter().map(text).chain([""]);
            result.choices(Column { length: Some(length as u32), ..column }, texts, &variable)
        };
        let names = text_column(self.name.as_deref().unwrap_or("_NAME_"), "NAME OF FORMER VARIABLE");
        add(names, NAME_LENGTH, &|variable| &variable.name)?;
        if self.label.is_some() || variables.iter().any(|variable| variable.label.is_some()) {
            let labels = text_column(self.label.as_deref().unwrap_or("_LABEL_"), "LABEL OF FORMER VARIABLE");
            add(labels, LABEL_LENGTH, &|variable| variable.label.as_deref().unwrap_or_default())?;
        }
        Ok(())
    }
}

impl Shape {
    /// For each row the input's row of the same place in its group, or the one after the last if there is none.
    fn copied_rows(&self, groups: &Numbering, in_groups: &[u32]) -> ScalarBuffer<u32> {
        let (starts, none) = (groups.starts(), in_groups.len() as u32);
        let row = |(&group, &place): (&u32, &u32)| match groups.sizes().get(group as usize) {
            Some(&size) if place < size => in_groups[(starts[group as usize] + place) as usize],
            _ => none,
        };
        self.group.iter().zip(&self.place).map(row).collect()
    }
}
