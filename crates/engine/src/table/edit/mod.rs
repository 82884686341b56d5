//! Making a table's next snapshot by choosing rows, and then changing, marking or removing them.

mod marks;
mod spread;
mod values;

use std::sync::Arc;

use arrow::array::{Array, BooleanArray, BooleanBufferBuilder};
use arrow::buffer::BooleanBuffer;
use rayon::prelude::*;

pub(super) use self::spread::EditShare;
use self::spread::{Choice, Outcome, Remote};
use super::{Bucket, Partitions, Run, Table};
use crate::layout::BoundLayout;
use crate::{Batch, Column, Context, Result, Source};

const NAME: &str = "the table";

/// A table with some rows chosen, at first all that it shows, and the changes made to it so far.
///
/// It works on the rows as they are stored, so appended rows are not merged in and untouched arrays stay shared.
#[derive(Clone)]
pub struct Edit {
    origin: Table,
    columns: Vec<Column>,
    /// One for each stored bucket of the origin. Each shows its chosen rows.
    buckets: Vec<Bucket>,
    /// In their place, if the origin is spread.
    remote: Option<Remote>,
    /// The names of the columns that have been given values.
    changed: Vec<String>,
}

impl Edit {
    /// Starts on a table that is to be changed.
    pub fn new(ctx: &Context, table: &Table) -> Result<Self> {
        // Rows that a filter hides must not be taken for marked ones.
        Ok(if table.marked_rows() == 0 { Self::for_view(&table.compacted(ctx)?) } else { Self::for_view(table) })
    }

    /// Starts on a table of which only a [view](Self::view) is wanted.
    pub fn for_view(table: &Table) -> Self {
        let (own, remote) = (table.all_columns(), table.is_spread().then(Remote::default));
        let buckets = match remote {
            Some(_) => Vec::new(),
            None => table.stored_buckets().map(|bucket| bucket.project(&own)).collect(),
        };
        Self { origin: table.clone(), columns: table.columns().to_vec(), buckets, remote, changed: Vec::new() }
    }

    /// The columns as they are now.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of chosen rows.
    pub fn rows(&mut self, ctx: &Context) -> Result<usize> {
        match &mut self.remote {
            Some(remote) => Ok(remote.source(ctx, &self.origin)?.rows()),
            None => Ok(self.buckets.iter().map(Bucket::shown_rows).sum()),
        }
    }

    /// The chosen rows as they are now. Appended rows may come last, wherever a scan would put them.
    pub fn source(&mut self, ctx: &Context) -> Result<Arc<dyn Source>> {
        if let Some(remote) = &mut self.remote {
            return remote.source(ctx, &self.origin);
        }
        let unpartitioned = |bucket: &Bucket| Bucket { partitions: Partitions::none(), ..bucket.clone() };
        let run = Run::of(0, self.buckets.iter().map(unpartitioned).collect());
        Ok(Table::of_runs(self.columns.clone(), BoundLayout::default(), vec![Arc::new(run)]).source(NAME))
    }

    /// Keeps chosen only the rows whose bit is set, given bits for each piece of [`source`](Self::source).
    ///
    /// # Panics
    /// If the bits are not one for each row of each piece.
    pub fn narrow(&mut self, ctx: &Context, passing: Vec<BooleanBuffer>) -> Result<()> {
        if let Some(remote) = &mut self.remote {
            return remote.narrow(ctx, &self.origin, passing);
        }
        assert_eq!(passing.len(), self.buckets.len(), "each piece has its bits");
        let narrow = |(bucket, passing): (&mut Bucket, BooleanBuffer)| {
            assert_eq!(passing.len(), bucket.shown_rows(), "each row has its bit");
            let bits = bucket.shown.as_ref().map_or_else(|| passing.clone(), |shown| among(shown, &passing));
            let bits = BooleanArray::new(bits, None);
            ctx.budget().claim(&bits as &dyn Array)?;
            *bucket = bucket.showing(bits.into_parts().0);
            Ok(())
        };
        ctx.install(|| self.buckets.par_iter_mut().zip(passing).try_for_each(narrow))
    }

    /// Chooses every row, marked or not.
    pub fn choose_all(&mut self) {
        // Where no row is hidden and none has been left out, all are chosen already.
        if self.origin.hides_rows() || self.remote.as_ref().is_some_and(|remote| !remote.is_untouched()) {
            self.pass_on(Choice::ChooseAll);
        }
        self.buckets.iter_mut().for_each(|bucket| bucket.shown = None);
    }

    /// Chooses the rows that are marked as deleted.
    pub fn choose_marked(&mut self) {
        self.pass_on(Choice::ChooseMarked);
        self.buckets = self.combined(|unmarked, _| !unmarked);
    }

    /// Chooses the rows, marked or not, that are not chosen now.
    pub fn choose_others(&mut self) {
        self.pass_on(Choice::ChooseOthers);
        self.buckets = self.combined(|_, chosen| !chosen);
    }

    /// Takes out the column at this position, which must not be one of the layout.
    pub fn remove_column(&mut self, position: usize) {
        self.pass_on(Choice::RemoveColumn(position));
        self.columns.remove(position);
        self.buckets.iter_mut().for_each(|bucket| _ = bucket.batch.arrays.remove(position));
    }

    /// The chosen rows, in the table's layout, as a table that copies nothing. All its columns are ordinary ones.
    /// No column of the layout may have been given values.
    pub fn view(&self, ctx: &Context) -> Result<Table> {
        self.on_owners(ctx, Outcome::View).unwrap_or_else(|| self.assembled(self.buckets.clone()))
    }

    /// The table with the values that have been set. It is laid out again if any are of its key or order, and
    /// ties then keep the order of [`source`](Self::source): see [`Table::with_tail_merged`].
    pub fn finish(self, ctx: &Context) -> Result<Table> {
        let table = self.with_values(ctx)?;
        let layout = table.rule().map_or(table.layout(), |rule| rule.stated_layout());
        let mut names = layout.key.iter().chain(layout.order.iter().map(|sort| &sort.column));
        if !names.any(|name| self.changed.contains(name)) {
            return Ok(table);
        }
        table.rearranged(ctx, |whole| {
            let rows = Self::for_view(whole).source(ctx)?;
            match whole.rule() {
                Some(rule) => rule.lay_out(ctx, rows),
                None => Table::build(ctx, &*rows, layout),
            }
        })
    }

    fn with_values(&self, ctx: &Context) -> Result<Table> {
        self.on_owners(ctx, Outcome::Values)
            .unwrap_or_else(|| self.with_marks(self.combined(|unmarked, _| unmarked.clone())))
    }

    /// Notes a choice for the owners of a spread table to make. There are no buckets to make it on here.
    fn pass_on(&mut self, choice: Choice) {
        self.remote.iter_mut().for_each(|remote| remote.choices.push(choice));
    }

    /// What the owners make of a spread table; `None` for any other.
    fn on_owners(&self, ctx: &Context, outcome: Outcome) -> Option<Result<Table>> {
        self.remote.as_ref().map(|remote| remote.run(ctx, &self.origin, None, outcome))
    }

    /// The buckets, each showing what `combine` makes of its unmarked rows and its chosen ones.
    fn combined(&self, combine: impl Fn(&BooleanBuffer, &BooleanBuffer) -> BooleanBuffer) -> Vec<Bucket> {
        let pairs = self.origin.0.runs.iter().flat_map(|run| &run.buckets).zip(&self.buckets);
        pairs.map(|(old, new)| new.showing(combine(&old.shown_bits(), &new.shown_bits()))).collect()
    }

    /// The origin's next snapshot, in which the rows that `buckets` hide are marked as deleted.
    fn with_marks(&self, buckets: Vec<Bucket>) -> Result<Table> {
        let marked = buckets.iter().map(|bucket| bucket.rows() - bucket.shown_rows()).sum();
        Ok(self.assembled(buckets)?.kept_up(marked, self.origin.0.derivation.clone()))
    }

    /// `buckets` in the origin's runs, with any derived key of that.
    fn assembled(&self, buckets: Vec<Bucket>) -> Result<Table> {
        let (keyed, own) = (self.origin.keyed(), self.origin.columns().len());
        let columns = [&self.columns, &keyed.columns()[own..]].concat();
        let mut buckets = buckets.into_iter();
        let run = |run: &Arc<Run>| {
            let with_key = |(old, new): (&Bucket, Bucket)| {
                let arrays = [new.arrays(), &old.arrays()[own..]].concat();
                Bucket { batch: Batch { rows: new.rows(), arrays }, ..new }
            };
            Arc::new(Run::of(run.bits, run.buckets.iter().zip(&mut buckets).map(with_key).collect()))
        };
        let runs: Vec<_> = keyed.0.runs.iter().map(run).collect();
        let bound = keyed.layout().bind(&columns)?;
        Ok(self.origin.with_rule_of_own(Table::of_runs(columns, bound, runs), self.columns.len()))
    }
}

/// The bits of `shown` that stay set, where `passing` has one for each that is set now.
fn among(shown: &BooleanBuffer, passing: &BooleanBuffer) -> BooleanBuffer {
    let mut bits = BooleanBufferBuilder::new(shown.len());
    bits.advance(shown.len());
    shown.set_indices().zip(passing).filter(|&(_, passes)| passes).for_each(|(row, _)| bits.set_bit(row, true));
    bits.finish()
}
