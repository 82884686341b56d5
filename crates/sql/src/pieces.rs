//! Reading a source, less the pieces that its value ranges rule out.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Float64Array, UInt64Array, new_null_array};
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::catalog::Session;
use datafusion::common::pruning::PruningStatistics;
use datafusion::common::stats::Precision;
use datafusion::common::{Column, DFSchema, ScalarValue};
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::utils::conjunction;
use datafusion::physical_optimizer::pruning::PruningPredicateBuilder;
use maser_engine::spread::Node;
use maser_engine::{Batch, Context, Reservation, Source, ValueRange};

use crate::Result;
use crate::arrays::{in_type, record_batch};
use crate::exec::Feed;

/// Some columns of some pieces of a source.
pub(crate) struct Pieces {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) columns: Vec<usize>,
    pub(crate) pieces: Vec<usize>,
    /// No more rows than this are wanted of any piece.
    pub(crate) limit: usize,
}

impl Feed for Pieces {
    fn tasks(&self) -> usize {
        self.pieces.len()
    }

    /// A piece is read to its end, since a source that waited for its reader would hold one of the context's threads.
    fn read(&self, ctx: &Context, task: usize) -> Result<Vec<(Batch, Option<Reservation>)>> {
        let (mut batches, mut rows) = (Vec::new(), 0);
        let mut keep = |batch: Batch| {
            ctx.check()?;
            let bytes = batch.arrays.iter().map(|array| array.to_data().get_slice_memory_size().unwrap_or(0)).sum();
            let room = (!self.source.is_resident()).then(|| ctx.budget().reserve(bytes)).transpose()?;
            rows += batch.rows;
            batches.push((batch, room));
            if rows >= self.limit { Err(maser_engine::Error::Cancelled) } else { Ok(()) }
        };
        match ctx.install(|| self.source.read(ctx, self.pieces[task], &self.columns, &mut keep)) {
            Err(error) if rows < self.limit => Err(error.into()),
            _ => Ok(batches),
        }
    }

    fn home(&self, task: usize) -> Option<Node> {
        self.source.home(self.pieces[task])
    }

    fn only_reads(&self) -> bool {
        true
    }

    fn rows(&self) -> Precision<usize> {
        let rows = self.pieces.iter().map(|&piece| self.source.piece_rows(piece)).fold(0, usize::saturating_add);
        if rows <= self.limit { Precision::Exact(rows) } else { Precision::Inexact(self.limit) }
    }

    fn describe(&self) -> Vec<String> {
        let names: Vec<&str> = self.columns.iter().map(|&column| self.source.columns()[column].name.as_str()).collect();
        let (name, read, all) = (self.source.name(), self.pieces.len(), self.source.pieces());
        vec![format!("Read {name}: {read} of {all} pieces, columns=[{}]", names.join(", "))]
    }
}

/// The pieces in which a row may pass all `filters`, which are over `schema`.
pub(crate) fn candidates(source: &dyn Source, schema: &DFSchema, filters: &[Expr], state: &dyn Session) -> Vec<usize> {
    let wanted = || {
        let predicate = state.create_physical_expr(conjunction(filters.iter().cloned())?, schema).ok()?;
        let pruner = PruningPredicateBuilder::new().with_file_schema(schema.inner().clone()).try_build(predicate);
        pruner.ok()?.prune(&Ranges { source, schema, filters, state }).ok()
    };
    let wanted = wanted();
    (0..source.pieces()).filter(|&piece| wanted.as_ref().is_none_or(|wanted| wanted[piece])).collect()
}

struct Ranges<'a> {
    source: &'a dyn Source,
    schema: &'a DFSchema,
    filters: &'a [Expr],
    state: &'a dyn Session,
}

impl Ranges<'_> {
    fn bounds(&self, column: &Column, bound: fn(ValueRange) -> ArrayRef) -> Option<ArrayRef> {
        let position = self.schema.maybe_index_of_column(column)?;
        let data_type = self.schema.field(position).data_type();
        if data_type.is_floating() && !self.rejects_nan(column, data_type)? {
            return None;
        }
        let of_piece = |piece: usize| {
            let known =
                self.source.value_range(piece, position).and_then(|range| in_type(&bound(range), data_type).ok());
            known.unwrap_or_else(|| new_null_array(data_type, 1))
        };
        let bounds: Vec<ArrayRef> = (0..self.source.pieces()).map(of_piece).collect();
        arrow::compute::concat(&bounds.iter().map(AsRef::as_ref).collect::<Vec<_>>()).ok()
    }

    /// A NaN may lie in any piece, and SQL takes it for higher or lower than every number, by its sign.
    fn rejects_nan(&self, column: &Column, data_type: &DataType) -> Option<bool> {
        let is_own = |filter: &&Expr| filter.column_refs().iter().all(|other| other.name == column.name);
        let condition = conjunction(self.filters.iter().filter(is_own).cloned())?;
        let schema = DFSchema::try_from(Schema::new(vec![Field::new(&column.name, data_type.clone(), true)])).ok()?;
        let nans = Batch { rows: 2, arrays: vec![Arc::new(Float64Array::from(vec![f64::NAN, -f64::NAN]))] };
        let nans = record_batch(&nans, schema.inner()).ok()?;
        let passes = self.state.create_physical_expr(condition, &schema).ok()?.evaluate(&nans).ok()?;
        Some(passes.into_array(2).ok()?.as_boolean_opt()?.true_count() == 0)
    }
}

impl PruningStatistics for Ranges<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        self.bounds(column, |range| range.lowest)
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        self.bounds(column, |range| range.highest)
    }

    fn num_containers(&self) -> usize {
        self.source.pieces()
    }

    fn null_counts(&self, column: &Column) -> Option<ArrayRef> {
        let position = self.schema.maybe_index_of_column(column)?;
        let count =
            |piece: usize| self.source.value_range(piece, position).filter(|range| !range.may_be_null).map(|_| 0);
        Some(Arc::new((0..self.source.pieces()).map(count).collect::<UInt64Array>()))
    }

    fn row_counts(&self) -> Option<ArrayRef> {
        let rows = (0..self.source.pieces()).map(|piece| self.source.piece_rows(piece) as u64);
        Some(Arc::new(UInt64Array::from_iter_values(rows)))
    }

    fn contained(&self, _: &Column, _: &HashSet<ScalarValue>) -> Option<BooleanArray> {
        None
    }
}
