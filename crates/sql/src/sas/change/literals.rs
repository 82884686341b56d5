//! The literals of VALUES, as columns.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringArray, UInt64Array, new_null_array};
use arrow::datatypes::DataType;
use maser_engine::kernels::doubles;
use maser_engine::{Column, Context, Frame, Kind};
use maser_step::Result;
use maser_syntax::tree::expression::{Constant, Expression, Term};

use crate::sas::columns::{require_same_kind, single};
use crate::sas::invalid;

/// Constants and NULLs as a column of the kind of `target`.
pub fn literals(ctx: &Context, values: &[&Expression], target: &Column) -> Result<Frame> {
    let constant =
        |value: &&Expression| if let Term::Constant(constant) = &value.value { Some(constant.clone()) } else { None };
    let constants: Vec<Option<Constant>> = values.iter().map(constant).collect();
    for (constant, value) in
        constants.iter().zip(values).filter_map(|(constant, value)| Some((constant.as_ref()?, value)))
    {
        let own =
            Column::new("", if matches!(constant, Constant::Text(_)) { DataType::Utf8 } else { DataType::Float64 });
        require_same_kind(target, &own, &format!("the column `{}` and this value", target.name), &value.span)?;
    }
    let array: ArrayRef = match target.kind() {
        Kind::Text => {
            let text = |constant| {
                if let Some(Constant::Text(text)) = constant {
                    Some(text.trim_end_matches(' ').to_owned())
                } else {
                    None
                }
            };
            Arc::new(
                constants
                    .into_iter()
                    .map(|constant| text(constant).filter(|text| !text.is_empty()))
                    .collect::<StringArray>(),
            )
        }
        Kind::Number => number_literals(&constants).ok_or_else(|| {
            invalid(&values[0].span, format!("no one type holds all of these values for `{}`", target.name))
        })?,
        Kind::Binary | Kind::Other => new_null_array(&target.data_type, values.len()),
    };
    single(ctx, Column::new("", array.data_type().clone()), array)
}

/// Doubles, or integers if one is too long for a double.
fn number_literals(constants: &[Option<Constant>]) -> Option<ArrayRef> {
    fn whole<T: TryFrom<i128>>(constant: &Option<Constant>) -> Option<Option<T>> {
        match *constant {
            None | Some(Constant::Missing('.')) => Some(None),
            Some(Constant::Integer(integer)) => integer.try_into().ok().map(Some),
            Some(Constant::Number(number) | Constant::Moment(number, _)) if number.fract() == 0.0 => {
                (number as i128).try_into().ok().map(Some)
            }
            _ => None,
        }
    }
    let double = |constant: &Option<Constant>| match *constant {
        Some(Constant::Number(number) | Constant::Moment(number, _)) => Some(number),
        Some(Constant::Missing(tag)) => maser_missing::with_tag(tag),
        Some(Constant::Integer(_) | Constant::Text(_)) => None,
        None => Some(maser_missing::MISSING),
    };
    let each = || constants.iter();
    let signed = || each().map(whole::<i64>).collect::<Option<Int64Array>>().map(|all| Arc::new(all) as ArrayRef);
    let unsigned = || each().map(whole::<u64>).collect::<Option<UInt64Array>>().map(|all| Arc::new(all) as ArrayRef);
    each().map(double).collect::<Option<_>>().map(doubles).or_else(signed).or_else(unsigned)
}
