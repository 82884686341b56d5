//! Hidden columns that show a rewritten expression what compiled code cannot see in a source's own.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use arrow::compute::{cast, is_null};
use arrow::datatypes::{DataType, i256};
use maser_engine::kernels::{digits, value_type};
use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, Column, Context, Result, Source};
use serde::{Deserialize, Serialize};

/// What a hidden column has for each value of another.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Aspect {
    /// Whether it is null, which programs cannot tell from blank text.
    IsNull,
    /// Its digits at this scale, as [`sortable_text`].
    Digits(i8),
}

impl Aspect {
    fn column(self, of: usize) -> Column {
        match self {
            Self::IsNull => Column::new(format!("\0null{of}"), DataType::Boolean),
            Self::Digits(scale) => Column::new(format!("\0digits{of}.{scale}"), DataType::Utf8View),
        }
    }

    fn of(self, array: &ArrayRef) -> Result<ArrayRef> {
        Ok(match self {
            Self::IsNull => Arc::new(is_null(array)?),
            Self::Digits(scale) => {
                let plain = cast(array, value_type(array.data_type()))?;
                Arc::new(StringViewArray::from_iter_values(digits(&plain, scale).into_iter().map(sortable_text)))
            }
        })
    }
}

/// A letter for every four bits, with the sign's turned over so that negative numbers come first.
pub fn sortable_text(digits: i256) -> String {
    let mut bytes = digits.to_be_bytes();
    bytes[0] ^= 0x80;
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|bits| char::from(b'a' + bits)).collect()
}

/// A source with hidden columns after its own.
pub struct Derived {
    source: Arc<dyn Source>,
    columns: Vec<Column>,
    aspects: Aspects,
}

/// For each hidden column, the position of the one that it is made of, and how.
#[derive(Default, Serialize, Deserialize)]
pub struct Aspects(Vec<(usize, Aspect)>);

impl Derived {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { columns: source.columns().to_vec(), source, aspects: Aspects::default() }
    }

    pub fn own_columns(&self) -> &[Column] {
        self.source.columns()
    }

    /// The name of the hidden column for an aspect of a column, which is added if it is new.
    pub fn name_of(&mut self, column: usize, aspect: Aspect) -> String {
        let hidden = aspect.column(column);
        if !self.aspects.0.contains(&(column, aspect)) {
            self.aspects.0.push((column, aspect));
            self.columns.push(hidden.clone());
        }
        hidden.name
    }

    /// The source itself, if no column was added.
    pub fn into_source(self) -> Arc<dyn Source> {
        if self.aspects.0.is_empty() { self.source } else { Arc::new(self) }
    }
}

impl Recipe for Aspects {
    const NAME: &'static str = "derived columns";

    fn open(self, _: &Context, mut delivery: Delivery) -> Result<Arc<dyn Source>> {
        let mut rows = Derived::new(delivery.sources.remove(0));
        self.0.into_iter().for_each(|(column, aspect)| _ = rows.name_of(column, aspect));
        Ok(Arc::new(rows))
    }
}

impl Source for Derived {
    maser_engine::same_pieces_as!(source);

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn is_resident(&self) -> bool {
        self.source.is_resident()
    }

    fn describe(&self) -> Option<Description> {
        Description::new(&self.aspects, Cargo::source(self.source.describe()?))
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let hidden = |column: usize| column.checked_sub(self.own_columns().len()).map(|at| self.aspects.0[at]);
        let read = Vec::from_iter(columns.iter().map(|&column| hidden(column).map_or(column, |(own, _)| own)));
        self.source.read(ctx, piece, &read, &mut |mut batch| {
            for (array, &column) in batch.arrays.iter_mut().zip(columns) {
                if let Some((_, aspect)) = hidden(column) {
                    *array = aspect.of(array)?;
                }
            }
            emit(batch)
        })
    }
}
