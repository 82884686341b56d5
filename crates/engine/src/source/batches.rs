//! Arrow record batches as a source.

use std::sync::Arc;

use arrow::array::{RecordBatch, make_array};
use arrow::datatypes::SchemaRef;
use serde::{Deserialize, Serialize};

use super::loans::Loans;
use super::{Batch, ClaimedLayout, SentClaim, Source};
use crate::build::intake::split;
use crate::spread::{BY_VALUE_BYTES, Cargo, Delivery, Description, Recipe};
use crate::{Column, Context, Error, Result};

/// A source of record batches that the caller already holds.
#[derive(Clone, Debug)]
pub struct Batches {
    name: String,
    columns: Vec<Column>,
    pieces: Vec<Batch>,
    claim: Option<ClaimedLayout>,
    resident: bool,
}

impl Batches {
    /// Fails unless every batch has the schema's names and types.
    pub fn new(name: impl Into<String>, schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<Self> {
        let name = name.into();
        let mismatch = |reason: String| Err(Error::BatchMismatch { input: name.clone(), reason });
        for batch in &batches {
            if batch.num_columns() != schema.fields().len() {
                return mismatch(format!("it has {} columns, not {}", batch.num_columns(), schema.fields().len()));
            }
            for (found, wanted) in batch.schema_ref().fields().iter().zip(schema.fields()) {
                let [found, wanted] = [found, wanted].map(|field| (field.name(), field.data_type()));
                if found != wanted {
                    return mismatch(format!("it has `{}` {} for `{}` {}", found.0, found.1, wanted.0, wanted.1));
                }
            }
        }
        let columns = schema.fields().iter().map(|field| Column::from_field(field)).collect();
        let mut loans = Loans::default();
        let batches = batches.iter().map(|batch| Batch {
            rows: batch.num_rows(),
            arrays: batch.columns().iter().map(|array| make_array(loans.array(&array.to_data()))).collect(),
        });
        Ok(Self::of(name, columns, batches))
    }

    /// Batches that have the columns' types, or the stored forms of those.
    pub fn of(name: impl Into<String>, columns: Vec<Column>, batches: impl IntoIterator<Item = Batch>) -> Self {
        Self {
            name: name.into(),
            columns,
            pieces: batches.into_iter().flat_map(split).collect(),
            claim: None,
            resident: false,
        }
    }

    /// Like [`Self::of`], for batches that the budget already counts and that may have a layout.
    pub fn resident(
        name: impl Into<String>,
        columns: Vec<Column>,
        pieces: Vec<Batch>,
        claim: Option<ClaimedLayout>,
    ) -> Self {
        Self { name: name.into(), columns, pieces, claim, resident: true }
    }
}

impl Source for Batches {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn pieces(&self) -> usize {
        self.pieces.len()
    }

    fn piece_rows(&self, piece: usize) -> usize {
        self.pieces[piece].rows
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        self.claim.clone()
    }

    fn is_resident(&self) -> bool {
        self.resident
    }

    fn describe(&self) -> Option<Description> {
        let arrays: Vec<_> = self.pieces.iter().flat_map(|batch| batch.arrays.iter().cloned()).collect();
        if arrays.iter().map(|array| array.get_buffer_memory_size()).sum::<usize>() > BY_VALUE_BYTES {
            return None;
        }
        let recipe = BatchesRecipe {
            name: self.name.clone(),
            columns: self.columns.clone(),
            pieces: self.pieces.iter().map(|batch| batch.rows).collect(),
            claim: ClaimedLayout::send(self.claim.as_ref()),
        };
        Description::new(&recipe, Cargo { arrays, ..Cargo::default() })
    }

    fn read(
        &self,
        _: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let batch = &self.pieces[piece];
        emit(Batch { rows: batch.rows, arrays: batch.columns(columns) })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct BatchesRecipe {
    name: String,
    columns: Vec<Column>,
    /// The rows of each.
    pieces: Vec<usize>,
    claim: SentClaim,
}

impl Recipe for BatchesRecipe {
    const NAME: &'static str = "batches";

    fn open(self, _: &Context, delivery: Delivery) -> Result<Arc<dyn Source>> {
        let (Self { name, columns, pieces, claim }, mut arrays) = (self, delivery.arrays.into_iter());
        let piece = |rows: usize| Batch { rows, arrays: arrays.by_ref().take(columns.len()).collect() };
        let pieces = pieces.into_iter().map(piece).collect();
        Ok(Arc::new(Batches { name, columns, pieces, claim: ClaimedLayout::receive(claim), resident: false }))
    }
}
