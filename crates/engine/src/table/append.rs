//! Adding rows to a table without rewriting it each time.
//!
//! Appended rows are laid out as a run of their own, which scans merge in. Runs in the tail merge like
//! the digits of a binary counter, so there are few, and the tail merges into the main run once it is a
//! fixed share of it. Each row is therefore copied a logarithmic number of times.

use std::collections::HashSet;
use std::sync::Arc;

use super::codes::widen_codes;
use super::spread::Reshape;
use super::{Run, Table};
use crate::arrays::dictionary::share;
use crate::arrays::nested::stored_type;
use crate::build::{self, intake};
use crate::names::{folded, nearest};
use crate::{Batches, Column, Context, Error, Kind, Result, Source, Stack};

/// The tail merges into the main run when that is less than this many times its size.
pub(super) const MAIN_TO_TAIL: usize = 16;

pub(super) const NAME: &str = "the table";

impl Table {
    /// The table with the rows of `source` added, after existing rows that they tie with.
    ///
    /// Columns that `source` lacks are missing in its rows, and one that the table lacks is an error.
    /// Types widen as in a [`Stack`]. Computed columns are computed for the new rows, and marked rows stay marked.
    pub fn append(&self, ctx: &Context, source: Arc<dyn Source>) -> Result<Self> {
        self.refuse_new_columns(&*source)?;
        let source = match self.derivation() {
            Some(derivation) => derivation.complete(ctx, self, source)?,
            None => source,
        };
        self.rearranged(ctx, |plain| plain.append_plainly(ctx, source))
    }

    /// Fails if rows that are to be appended have a column that the table lacks.
    pub fn refuse_new_columns(&self, source: &dyn Source) -> Result<()> {
        let names = || self.columns().iter().map(|column| column.name.as_str());
        let own: HashSet<_> = names().map(folded).collect();
        match source.columns().iter().find(|column| !own.contains(&folded(&column.name))) {
            Some(Column { name, .. }) => {
                let suggestion = nearest(name, names()).map(str::to_owned);
                Err(Error::NewColumn { name: name.clone(), input: source.name().to_owned(), suggestion })
            }
            None => Ok(()),
        }
    }

    /// The same table with every row stored where a scan puts it, or `None` if no appended rows wait for that.
    pub fn with_tail_merged(&self, ctx: &Context) -> Result<Option<Self>> {
        let merge = || match self.is_spread() {
            true => self.reshaped(ctx, Reshape::WithTailMerged),
            false => self.rearranged(ctx, |whole| whole.copied(ctx)),
        };
        self.has_tail().then(merge).transpose()
    }

    /// The rows that it shows, as one run in this process.
    fn copied(&self, ctx: &Context) -> Result<Self> {
        let keyed = self.keyed();
        let scan = keyed.scan(&keyed.all_columns());
        let buckets = scan.map(ctx, |bucket| bucket.keeping_keys(&keyed.0.bound.key)?.claimed(ctx))?;
        let runs = vec![Arc::new(Run::of(keyed.bucket_bits(), buckets))];
        let merged = Self::of_runs(keyed.columns().to_vec(), keyed.0.bound.clone(), runs);
        Ok(self.with_rule_of_own(merged, self.columns().len()))
    }

    /// For a table that hides no rows.
    fn append_plainly(&self, ctx: &Context, source: Arc<dyn Source>) -> Result<Self> {
        let no_rows = Arc::new(Batches::of(NAME, self.columns().to_vec(), []));
        let added = Stack::new(source.name(), vec![no_rows, source.clone()])?;
        if let Some(rule) = self.rule() {
            return rule.append(ctx, self, source);
        }
        if !self.columns().iter().zip(added.columns()).all(|(old, new)| stored_alike(old, new)) {
            return Self::build_on_workers(ctx, &Stack::new(NAME, vec![self.source(NAME), source])?, self.layout());
        }
        if let Some(placement) = self.placement() {
            return placement.append(ctx, self, Arc::new(added));
        }
        if ctx.coordinates() && self.rows() == 0 && added.rows() > 0 {
            return Self::build_on_workers(ctx, &added, self.layout());
        }

        let runs = ctx.install(|| {
            let run = build::lay_out(ctx, &added, self.bound_layout())?;
            if self.layout().is_partitioned() { self.with_run(ctx, run, 0) } else { self.followed_by(ctx, run) }
        })?;
        let mut columns = added.columns().to_vec();
        widen_codes(&mut columns, &runs);
        Ok(Self::of_runs(columns, self.0.bound.clone(), runs))
    }

    fn followed_by(&self, ctx: &Context, run: Run) -> Result<Vec<Arc<Run>>> {
        let old = self.0.runs[0].buckets.iter().map(|bucket| bucket.batch.clone());
        let batches = old.chain(run.buckets.into_iter().map(|bucket| bucket.batch)).collect();
        Ok(vec![Arc::new(Run::unpartitioned(intake::coalesce(ctx, batches)?))])
    }

    /// The runs with one more, of which the first `fixed` are left as they are.
    pub(super) fn with_run(&self, ctx: &Context, run: Run, fixed: usize) -> Result<Vec<Arc<Run>>> {
        let mut runs: Vec<Arc<Run>> = self.0.runs.clone();
        if run.rows == 0 {
            return Ok(runs);
        }
        let movable = runs.split_off(fixed);
        runs.extend(movable.into_iter().filter(|old| old.rows > 0));
        runs.push(Arc::new(run));

        let rows_from = |first: usize| runs[first..].iter().map(|run| run.rows).sum::<usize>();
        let outgrown = |run: usize| rows_from(run + 1) * if run == 0 { MAIN_TO_TAIL } else { 2 } > runs[run].rows;
        if let Some(first) = (fixed..runs.len()).find(|&run| outgrown(run)) {
            let merging = runs.split_off(first);
            let batches = merging.iter().flat_map(|run| &run.buckets).map(|bucket| bucket.batch.clone());
            let source = Batches::of(NAME, self.columns().to_vec(), batches);
            runs.push(Arc::new(build::lay_out(ctx, &source, self.bound_layout())?));
        }
        for column in (0..self.columns().len()).filter(|&column| self.columns()[column].kind() == Kind::Text) {
            share_text(ctx, &mut runs, column)?;
        }
        Ok(runs)
    }
}

/// Gives a text column one form in all runs, once, so that no scan has to.
fn share_text(ctx: &Context, runs: &mut [Arc<Run>], column: usize) -> Result<()> {
    let buckets = runs.iter().flat_map(|run| &run.buckets);
    let mut arrays: Vec<_> = buckets.map(|bucket| bucket.arrays()[column].clone()).collect();
    share(&mut arrays)?;
    for (bucket, array) in runs.iter_mut().flat_map(|run| &mut Arc::make_mut(run).buckets).zip(arrays) {
        ctx.budget().claim(&array)?;
        bucket.batch.arrays[column] = array;
    }
    Ok(())
}

fn stored_alike(a: &Column, b: &Column) -> bool {
    [a.kind(), b.kind()] == [Kind::Text; 2] || stored_type(&a.data_type) == stored_type(&b.data_type)
}
