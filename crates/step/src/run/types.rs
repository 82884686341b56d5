//! The type of an assigned number, which is known only once all its values are.

use arrow::datatypes::DataType;
use maser_engine::Column;
use maser_engine::kernels::value_type;
use rayon::prelude::*;

use super::written::Written;
use crate::ir::Variable;
use crate::{Error, Result};

/// The types to try for a variable's column, best first.
pub fn candidates(variable: &Variable, needs_integers: bool) -> Vec<DataType> {
    let exactness = variable.usage.exactness;
    match variable.column.as_ref().map(|(_, column)| value_type(&column.data_type).clone()) {
        _ if variable.is_carried() || variable.is_text() => Vec::new(),
        Some(DataType::UInt64) if needs_integers || !exactness.computed => vec![DataType::UInt64, DataType::Int64],
        _ if needs_integers || exactness.from_integers && !exactness.computed => {
            vec![DataType::Int64, DataType::UInt64]
        }
        own => own.filter(DataType::is_temporal).into_iter().collect(),
    }
}

/// Whether a type holds every value of a column. Call on the context's threads.
pub fn all_fit(written: &[Written], position: usize, data_type: &DataType) -> Result<bool> {
    Ok(written.par_iter().map(|written| written.fits(position, data_type)).try_reduce(|| true, |a, b| Ok(a && b))?)
}

/// Gives an assigned number the type that it came with, where that holds it better than a double: a 64-bit integer
/// that was only copied, or a date or time that still is one. Says whether it did.
pub fn settle_type(
    variable: &Variable,
    column: &mut Column,
    needs_integers: bool,
    fits: impl Fn(&DataType) -> Result<bool>,
) -> Result<bool> {
    if variable.is_carried() || variable.is_text() {
        return Ok(false);
    }
    for data_type in candidates(variable, needs_integers) {
        if fits(&data_type)? {
            column.data_type = data_type;
            return Ok(true);
        }
    }
    if needs_integers {
        let message =
            format!("`{}` holds both integers too long for a double and values that are not integers", column.name);
        return Err(Error::at(&variable.span, message).with_help("keep them in two variables"));
    }
    if variable.format.is_none() {
        column.format = variable.column.as_ref().and_then(|(_, column)| column.implied_format()).map(str::to_owned);
    }
    Ok(false)
}
