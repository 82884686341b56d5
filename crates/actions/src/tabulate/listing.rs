//! Results that list the values of several variables in the same columns.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringArray, new_null_array};
use arrow::datatypes::DataType;
use maser_engine::kernels::{doubles, from_codes, numbers, value_type};
use maser_engine::{Column, Ends, GroupRows, Kind, Picked, RankedBy, Stack, Table};
use serde::{Deserialize, Serialize};

use super::Ranking;
use crate::spelling::written;
use crate::{Context, Result};

/// The columns `_Fmtvar_`, and `_Numvar_` and `_Charvar_` if a variable is of their kind.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listing {
    /// `_Numvar_`, in the type that all the numeric variables have, or else double.
    numbers: Option<Column>,
    has_text: bool,
}

impl Listing {
    pub fn of<'a>(variables: impl Iterator<Item = &'a Column> + Clone) -> Self {
        let numeric = variables.clone().filter(|column| column.kind() == Kind::Number);
        let types = numeric.map(|column| value_type(&column.data_type).clone());
        Self {
            numbers: types
                .reduce(|a, b| if a == b { a } else { DataType::Float64 })
                .map(|common| Column::new("_Numvar_", common)),
            has_text: variables.into_iter().any(|column| column.kind() == Kind::Text),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        let text = self.has_text.then(|| Column::new("_Charvar_", DataType::Utf8));
        [Column::new("_Fmtvar_", DataType::Utf8)].into_iter().chain(self.numbers.clone()).chain(text)
    }

    /// Those columns for some values of a variable.
    pub fn arrays(&self, ctx: &Context, variable: &Column, values: &ArrayRef) -> Result<Vec<ArrayRef>> {
        let mut arrays = vec![written(ctx, variable, values, |text| text.trim_matches(' '))?];
        arrays.extend(self.numbers.as_ref().map(|Column { data_type, .. }| match variable.kind() {
            Kind::Number if values.data_type() == data_type => values.clone(),
            Kind::Number => doubles(numbers(values).to_vec()),
            _ => new_null_array(data_type, values.len()),
        }));
        arrays.extend(self.has_text.then(|| match variable.kind() {
            Kind::Text => values.clone(),
            _ => new_null_array(&DataType::Utf8View, values.len()),
        }));
        Ok(arrays)
    }
}

/// The array of `_Column_`.
pub(super) fn names_array(variable: &Column, rows: usize) -> ArrayRef {
    from_codes(vec![0; rows], None, Arc::new(StringArray::from(vec![variable.name.as_str()])))
}

pub(super) fn integers(values: impl Iterator<Item = usize>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values.map(|value| value as i64)))
}

/// The results of one variable after the other as one, in which each group has the variables in that order.
pub(super) fn stacked(ctx: &Context, mut results: Vec<Table>) -> Result<Table> {
    if results.len() == 1 {
        return Ok(results.remove(0));
    }
    let rows = Stack::new("the result", results.iter().map(|result| result.source("the result")).collect())?;
    Ok(Table::build(ctx, &rows, results[0].layout())?)
}

impl Ranking {
    /// So many of each group's highest and lowest `levels`, which start with the values of `variables`.
    pub(super) fn pick(
        &self,
        ctx: &Context,
        levels: &GroupRows,
        variables: &[&Column],
        [top, bottom]: [usize; 2],
    ) -> Result<Picked> {
        if let Some(by) = self.by() {
            return Ok(Ends { by, top, bottom }.pick(levels, variables.len())?);
        }
        // The blanks before a number keep it in its place among longer ones.
        let text = |(column, values): (&&Column, &ArrayRef)| written(ctx, column, values, |text| text);
        let mut arrays: Vec<ArrayRef> = variables.iter().zip(&levels.arrays).map(text).collect::<Result<_>>()?;
        arrays.extend_from_slice(&levels.arrays[..variables.len()]);
        let texts = GroupRows { starts: levels.starts.clone(), arrays };
        Ok(Ends { by: RankedBy::Value, top, bottom }.pick(&texts, texts.arrays.len())?)
    }
}
