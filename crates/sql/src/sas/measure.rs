//! The summary functions.

use std::cmp::Ordering;

use arrow::array::make_comparator;
use arrow::datatypes::DataType;
use maser_engine::kernels::{Text, has_long_decimals, value_type};
use maser_engine::{Arranged, Column, Context, Formula, Frame, Kind, Numbering, Sample, Tally};
use maser_step::Result;
use maser_syntax::tree::proc_sql::Summary;
use serde::{Deserialize, Serialize};

use super::columns::of_numbers;
use super::invalid;
use super::plan::Summarized;
use super::rows::{NO_ROW, Rows, take};

/// How a summary is computed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    Rows,
    Count {
        of_missing: bool,
    },
    /// Of values that no double holds.
    Extreme {
        highest: bool,
    },
    Median,
    Tallied(Formula),
}

impl Measure {
    /// That of a summary of some rows, which have its argument.
    pub fn of(&Summarized { summary, argument, ref span, .. }: &Summarized, rows: &Rows) -> Result<Self> {
        let Some(column) = argument.map(|argument| rows.column(argument)) else { return Ok(Self::Rows) };
        let own = value_type(&column.data_type);
        let is_long =
            matches!(own, DataType::Int64 | DataType::UInt64 | DataType::Decimal128(..)) || has_long_decimals(own);
        Ok(Self::Tallied(match summary {
            Summary::Count | Summary::NMiss => return Ok(Self::Count { of_missing: summary == Summary::NMiss }),
            Summary::Min | Summary::Max if is_long || column.kind() == Kind::Text => {
                return Ok(Self::Extreme { highest: summary == Summary::Max });
            }
            _ if column.kind() != Kind::Number => return Err(invalid(span, "this summary function needs numbers")),
            Summary::Median => return Ok(Self::Median),
            Summary::Sum => Formula::Sum,
            Summary::Mean => Formula::Mean,
            Summary::Min => Formula::Min,
            Summary::Max => Formula::Max,
            Summary::Range => Formula::Range,
            Summary::Std => Formula::Deviation,
            Summary::StdErr => Formula::StandardError,
            Summary::Var => Formula::Variance,
            Summary::Css => Formula::Css,
            Summary::Uss => Formula::Uss,
            Summary::Cv => Formula::Cv,
            Summary::T => Formula::T,
            Summary::ProbT => Formula::PValue,
        }))
    }

    /// A value for each group of a frame's first column. That column's `tallies` are filled in if they are needed.
    pub fn of_groups(
        self,
        ctx: &Context,
        values: &Frame,
        groups: &Numbering,
        tallies: &mut Vec<Tally>,
    ) -> Result<Frame> {
        match self {
            Self::Rows => of_numbers(ctx, groups.sizes().iter().map(|&size| size.into()).collect()),
            Self::Count { of_missing } => counts(ctx, values, groups, of_missing),
            Self::Extreme { highest } => extremes(ctx, values, groups, highest),
            _ if values.rows() == 0 => of_numbers(ctx, Vec::new()),
            Self::Median => {
                let values = values.numbers(ctx, 0)?;
                of_numbers(ctx, Arranged::new(ctx, groups)?.percentiles(ctx, &unweighted(&values), &[50.0])?)
            }
            Self::Tallied(formula) => {
                if tallies.is_empty() {
                    *tallies = unweighted(&values.numbers(ctx, 0)?).tallies(ctx, groups)?;
                }
                of_tallies(ctx, formula, tallies)
            }
        }
    }
}

pub fn unweighted(values: &[f64]) -> Sample<'_> {
    Sample { values, frequencies: None, weights: None }
}

/// As in arithmetic, what overflows is missing.
pub fn of_tallies(ctx: &Context, formula: Formula, tallies: &[Tally]) -> Result<Frame> {
    let values = tallies.iter().map(|tally| formula.of(tally));
    of_numbers(ctx, values.map(|value| if value.is_finite() { value } else { f64::NAN }).collect())
}

/// How many of each group's values are missing, or how many are not.
fn counts(ctx: &Context, values: &Frame, by_group: &Numbering, of_missing: bool) -> Result<Frame> {
    let (missing, mut counts) = (values.missing(ctx, 0), vec![0.0; by_group.count()]);
    let counted = if of_missing { missing } else { !&missing };
    counted.set_indices().for_each(|row| counts[by_group.of_row()[row] as usize] += 1.0);
    of_numbers(ctx, counts)
}

/// Each group's lowest or highest value that is not missing, for values that no double holds.
fn extremes(ctx: &Context, values: &Frame, by_group: &Numbering, highest: bool) -> Result<Frame> {
    let (array, mut best) = (values.array(0), vec![NO_ROW; by_group.count()]);
    let compare = match Text::of(array) {
        Some(text) => Box::new(move |a, b| text.key(a).cmp(text.key(b))) as Box<dyn Fn(usize, usize) -> Ordering>,
        None => make_comparator(array, array, Default::default())?,
    };
    let better = if highest { Ordering::Greater } else { Ordering::Less };
    for row in (!&values.missing(ctx, 0)).set_indices() {
        let best = &mut best[by_group.of_row()[row] as usize];
        if *best == NO_ROW || compare(row, *best as usize) == better {
            *best = row as u32;
        }
    }
    Ok(take(ctx, values, &best.into())?.described(|column| Column { format: None, label: None, ..column }))
}
