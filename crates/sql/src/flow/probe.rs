//! What planning asks of a table's values.
//!
//! Of a spread table the owners are asked. The answers go with the query, so that the workers make the same plan.

use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow::array::{Array, AsArray};
use maser_engine::kernels::{Text, null_rows, numbers};
use maser_engine::spread::{Answer, Delivery, Job};
use maser_engine::{Bucket, Context, Table};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Every integer below this is a double of its own.
const EXACT_LIMIT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A figure of each bucket, of which the greatest is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Probe {
    LargestPartition,
    /// 1 if the column at this position fails a test, or else 0.
    Fails(usize, Test),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Test {
    PlainText,
    PlainFloats,
    NoNulls,
    ExactAsDoubles,
}

impl Probe {
    pub(super) fn columns(self) -> Vec<usize> {
        if let Self::Fails(column, _) = self { vec![column] } else { Vec::new() }
    }

    /// For a bucket of its [columns](Self::columns).
    pub(super) fn of(self, bucket: &Bucket) -> usize {
        match self {
            Self::LargestPartition => bucket.partitions().map(|rows| rows.len()).max().unwrap_or(0),
            Self::Fails(_, test) => usize::from(bucket.rows() > 0 && !test.passes(&bucket.arrays()[0])),
        }
    }
}

impl Test {
    fn passes(self, array: &dyn Array) -> bool {
        match self {
            Self::PlainText => is_plain_text(array),
            Self::PlainFloats => are_plain_floats(array),
            Self::NoNulls => array.logical_null_count() == 0,
            Self::ExactAsDoubles => !numbers(array).iter().any(|number| number.abs() >= EXACT_LIMIT),
        }
    }
}

impl Job for Probe {
    const NAME: &'static str = "probe";
    type Reply = usize;

    fn run(self, ctx: &Context, delivery: Delivery) -> maser_engine::Result<Answer<usize>> {
        let figures = delivery.tables[0].share()?.scan(&self.columns()).map(ctx, |bucket| Ok(self.of(&bucket)))?;
        Ok(Answer::of(figures.into_iter().max().unwrap_or(0)))
    }
}

/// The answers so far about a query's spread tables, each by the name that the query has for it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Findings(Mutex<Vec<(String, Probe, usize)>>);

impl Findings {
    pub(super) fn ask(&self, ctx: &Context, name: &str, table: &Table, probe: Probe) -> Result<usize> {
        if let Some(&(.., figure)) = self.known().iter().find(|(other, asked, _)| other == name && *asked == probe) {
            return Ok(figure);
        }
        if !ctx.coordinates() {
            return Err(Error::invalid("only the coordinator can ask about a whole table"));
        }
        let figure = table.run(ctx, &probe)?.replies.into_iter().map(|(figure, _)| figure).max().unwrap_or(0);
        self.known().push((name.to_owned(), probe, figure));
        Ok(figure)
    }

    fn known(&self) -> MutexGuard<'_, Vec<(String, Probe, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_plain_text(array: &dyn Array) -> bool {
    let has_nulls = array.null_count() > 0;
    let is_plain = |text: &str| !(text.ends_with(' ') || has_nulls && text.is_empty());
    match Text::of(array) {
        // The dictionary is the whole column's, so this bucket need not use an entry that fails.
        Some(Text::Dictionary { entries, .. }) if entries.iter().flatten().all(is_plain) => true,
        Some(Text::Dictionary { codes, entries, .. }) => {
            codes.iter().enumerate().all(|(row, &code)| array.is_null(row) || is_plain(entries.value(code.into())))
        }
        _ => array.as_string_view_opt().is_some_and(|views| views.iter().flatten().all(is_plain)),
    }
}

fn are_plain_floats(array: &dyn Array) -> bool {
    let values = numbers(array);
    let is_odd = |value: &&f64| value.is_nan() | (value.to_bits() == (-0.0_f64).to_bits());
    // Each null is a NaN here, so any more than that many are odd values.
    values.iter().filter(is_odd).count() == array.null_count()
        && !null_rows(array.nulls()).any(|row| maser_missing::is_special(values[row]))
}
