//! A query's result.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, StringArray};
use arrow::datatypes::{DataType, Field, Float64Type};
use maser_engine::kernels::{null_rows, value_type};
use maser_engine::{Batch, Batches, Column, Context, Kind, Layout, Select, Source, Table};
use maser_missing::{MISSING, is_special};

use crate::Result;
use crate::arrays::{in_type, sql_type};
use crate::lineage::Origin;

/// A query's result, which the memory budget counts.
#[derive(Debug)]
pub struct Rows {
    /// Its columns, of which two may have one name.
    pub columns: Vec<Column>,
    /// Its rows. An array has its column's type or the stored form of that, and text may be of any text type.
    pub batches: Vec<Batch>,
    /// In their place, a table that workers have kept, whose columns have these types and no names.
    pub(crate) kept: Option<Table>,
}

impl Rows {
    /// Columns that pass through are described as in their tables, and the others have no name yet.
    pub(crate) fn new(fields: &[Arc<Field>], origins: Vec<Option<Origin>>, mut batches: Vec<Batch>) -> Result<Self> {
        let mut columns = Vec::new();
        for (position, (field, origin)) in fields.iter().zip(origins).enumerate() {
            let origin = origin.filter(|origin| &sql_type(&origin.column) == field.data_type());
            let has_own_nulls = origin.as_ref().is_some_and(|origin| origin.has_own_nulls);
            let column = origin.map_or_else(|| computed(field), |origin| origin.column);
            for array in batches.iter_mut().map(|batch| &mut batch.arrays[position]) {
                if column.kind() != Kind::Text {
                    *array = in_type(array, &sql_type(&column))?;
                }
                if let Some(plain) = (!has_own_nulls).then(|| without_tags(array)).flatten() {
                    *array = plain;
                }
            }
            columns.push(column);
        }
        Ok(Self { columns, batches, kept: None })
    }

    /// Lines of text, as one column.
    pub(crate) fn of_lines(name: &str, lines: Vec<String>) -> Self {
        let batch = Batch { rows: lines.len(), arrays: vec![Arc::new(StringArray::from(lines))] };
        Self { columns: vec![Column::new(name, DataType::Utf8)], batches: vec![batch], kept: None }
    }

    /// The rows as the input of a table, under a name for messages.
    pub fn source(mut self, name: impl Into<String>) -> Result<Arc<dyn Source>> {
        if let Some(kept) = self.kept {
            return Ok(Arc::new(Select::described(kept.source(name), self.columns.into_iter().enumerate().collect())?));
        }
        self.batches.retain(|batch| batch.rows > 0);
        Ok(Arc::new(Batches::resident(name, self.columns, self.batches, None)))
    }

    /// The rows as a table to look at. A name that is taken gets a number, as in `id_2`.
    pub fn table(mut self, ctx: &Context) -> Result<Table> {
        let mut taken: HashSet<String> = self.columns.iter().map(|column| column.name.to_lowercase()).collect();
        let mut seen = HashSet::new();
        for column in self.columns.iter_mut().filter(|column| !seen.insert(column.name.to_lowercase())) {
            let mut names = (2_usize..).map(|number| format!("{}_{number}", column.name));
            column.name = names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
        }
        Ok(Table::build(ctx, self.source("the result")?.as_ref(), &Layout::default())?)
    }
}

fn computed(field: &Field) -> Column {
    let data_type = value_type(field.data_type());
    Column::new("", if data_type.is_string() { DataType::Utf8 } else { data_type.clone() })
}

/// An operator may leave any row's bits under a null that it makes. `None` if none of them is a special missing value.
fn without_tags(array: &ArrayRef) -> Option<ArrayRef> {
    let doubles = array.as_primitive_opt::<Float64Type>()?;
    null_rows(doubles.nulls()).any(|row| is_special(doubles.value(row))).then(|| {
        let plain: Float64Array = doubles.unary(|value| if is_special(value) { MISSING } else { value });
        Arc::new(plain) as ArrayRef
    })
}
