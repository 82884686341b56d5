//! Giving a column of numbers another type.

use std::sync::Arc;

use maser_engine::kernels::{exactly_as, value_type};
use maser_engine::spread::{Stage, is_for_stages};
use maser_engine::{Column, Context, Frame, Source};
use maser_step::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{NAME, finished};
use crate::sas::columns::{as_doubles, of_numbers, single};
use crate::sas::rows::{frame_of, source_of};

/// A source's one numeric column in the type of `target` if that holds every value, or else in one that stacks with it.
/// `None` if its own type is that one.
pub fn narrowed(ctx: &Context, values: &dyn Source, target: &Column) -> Result<Option<Arc<dyn Source>>> {
    let (own, wanted) = (value_type(&values.columns()[0].data_type), value_type(&target.data_type));
    if own == wanted {
        return Ok(None);
    }
    let column = Column::new("", wanted.clone());
    let fits = frame_of(ctx, &*Conversion::Trial(column.clone()).of(ctx, values)?)?.numbers(ctx, 0)?;
    if fits.iter().all(|&fits| fits == 1.0) {
        return Conversion::Exact(column).of(ctx, values).map(Some);
    }
    let needs_doubles = own.is_temporal() || wanted.is_temporal() || own.is_null();
    needs_doubles.then(|| Conversion::Doubles.of(ctx, values)).transpose()
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Conversion {
    /// Gives only a row for each wave, with 1 if this column could hold its values.
    Trial(Column),
    Exact(Column),
    Doubles,
}

impl Conversion {
    /// Of a source's one column, wherever its rows are.
    pub fn of(&self, ctx: &Context, values: &dyn Source) -> Result<Arc<dyn Source>> {
        match is_for_stages(ctx, values) {
            true => Ok(self.in_place(ctx, values, None)?.source(NAME)),
            false => source_of(self.run(ctx, frame_of(ctx, values)?, Frame::without_columns(0))?),
        }
    }
}

impl Stage for Conversion {
    const NAME: &'static str = "conversion";

    fn run(&self, ctx: &Context, wave: Frame, _: Frame) -> maser_engine::Result<Frame> {
        let exactly = |column: &Column| ctx.install(|| exactly_as(wave.array(0), &column.data_type));
        finished(match self {
            Self::Trial(column) => of_numbers(ctx, vec![f64::from(exactly(column).is_some())]),
            Self::Exact(column) => (exactly(column).ok_or_else(|| Error::Internal("a value does not fit".to_owned())))
                .and_then(|values| single(ctx, column.clone(), values)),
            Self::Doubles => as_doubles(ctx, &wave, 0),
        })
    }
}
