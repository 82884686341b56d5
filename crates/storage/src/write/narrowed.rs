//! Giving appended numbers the types of the set, since other tools expect one type in all of its files.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use maser_engine::kernels::value_type;
use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, Column, Context, Result, Source, find_column};
use serde::{Deserialize, Serialize};

use crate::doubles::{all_fit, has_special};

/// A source in which some columns have other types, which hold their values exactly.
pub(super) struct Narrowed {
    source: Arc<dyn Source>,
    columns: Vec<Column>,
}

impl Narrowed {
    /// Reads each column of numbers whose namesake among `wanted` has another type, to see whether they all fit that.
    pub fn wrap(ctx: &Context, source: Arc<dyn Source>, wanted: &[Column]) -> Result<Arc<dyn Source>> {
        let mut columns = source.columns().to_vec();
        for (position, column) in columns.iter_mut().enumerate() {
            let Ok(namesake) = find_column(wanted, &column.name) else { continue };
            let (from, to) = (value_type(&column.data_type), value_type(&wanted[namesake].data_type));
            // Every number widens to a double anyway.
            let may_narrow = from != to && from.is_numeric() && to.is_numeric() && *to != DataType::Float64;
            if may_narrow && all_fit(ctx, &*source, position, |array| comes_back(array, from, to) == Some(true))? {
                column.data_type = to.clone();
            }
        }
        Ok(if columns == source.columns() { source } else { Arc::new(Self { source, columns }) })
    }
}

fn comes_back(array: &ArrayRef, from: &DataType, to: &DataType) -> Option<bool> {
    let back = cast(&cast(array, to).ok()?, from).ok()?;
    Some(!has_special(array) && *back == *cast(array, from).ok()?)
}

impl Source for Narrowed {
    maser_engine::same_pieces_as!(source);

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn describe(&self) -> Option<Description> {
        let cargo = Cargo { sources: vec![self.source.describe()?], ..Cargo::default() };
        Description::new(&Narrowing(self.columns.clone()), cargo)
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let narrowed = |(array, &column): (ArrayRef, &usize)| match &self.columns[column].data_type {
            same if *same == self.source.columns()[column].data_type => Ok(array),
            narrow => cast(&array, narrow),
        };
        self.source.read(ctx, piece, columns, &mut |Batch { rows, arrays }| {
            let arrays = arrays.into_iter().zip(columns).map(narrowed).collect::<Result<_, ArrowError>>()?;
            emit(Batch { rows, arrays })
        })
    }
}

/// The columns of a [`Narrowed`], for another node.
#[derive(Serialize, Deserialize)]
pub(super) struct Narrowing(Vec<Column>);

impl Recipe for Narrowing {
    const NAME: &'static str = "narrowed";

    fn open(self, _: &Context, mut delivery: Delivery) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(Narrowed { source: delivery.sources.remove(0), columns: self.0 }))
    }
}
