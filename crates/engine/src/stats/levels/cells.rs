//! Choosing how to count the *cells* of a table: the distinct combinations of a group and a level.
//!
//! | The table | The way |
//! |---|---|
//! | Its key is among the columns | Each partition is sorted on its own, unless it is in order already. |
//! | The last column has words, and the others few values | [`Counter`] |
//! | Any other | It is laid out by the groups, or by all the columns. |
//!
//! On a spread table, each node counts its own rows in the same way. Where several may have rows of one cell, their
//! counts are added up if they are few, and otherwise the table is first laid out by all the columns.

use std::ops::Range;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::counter::{Coding, Counter, Obstacle};
use super::shares::{EachPartition, Making, Shares, Way};
use super::step::{Goal, Step};
use super::{Tabulation, counts_array, integers};
use crate::arrays::gather::take_all;
use crate::arrays::ordinals::Ordinals;
use crate::arrays::sort::sorted_rows;
use crate::build::arrange::SCRATCH_BYTES_PER_ROW;
use crate::build::intake;
use crate::partial::{Task, is_on_nodes, slices};
use crate::stats::result::{partitioned_alike, result_columns};
use crate::stats::{DenseGroups, Grouping, Statistic, summarize};
use crate::{Batch, Batches, Column, Context, Layout, Result, Select, SortKey, Table, fetch};

/// Partitions that are longer on average are counted faster than they are sorted.
pub(super) const LONG_PARTITION: usize = 256;

/// One tabulation and its partial step. As a task, it counts a node's partitions, which are the groups.
#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    /// The groups, then the variables.
    columns: Vec<usize>,
    step: Step,
    /// The columns that the step makes.
    own: Vec<Column>,
}

/// All that the step makes of a tabulation's levels, after the groups' columns and partitioned by them.
pub(super) fn tabulate(
    ctx: &Context,
    table: &Table,
    of: &Tabulation<'_>,
    step: Step,
    own: Vec<Column>,
) -> Result<Table> {
    let job = Job { columns: [of.groups, of.variables].concat(), step, own };
    job.columns.iter().try_for_each(|&column| table.columns()[column].require_scalar())?;
    if let Some((weight, statistics)) = of.weight {
        return job.merged(ctx, table, job.weighed(ctx, table, weight, statistics)?);
    }
    let key = &table.bound_layout().key;
    let is_key_alone = job.columns.iter().all(|column| key.contains(column));
    if job.holds_key(table) && (is_key_alone || table.rows() <= LONG_PARTITION * table.partition_count(ctx)?) {
        return job.by_layout(ctx, table);
    }
    let described = result_columns(table, of.groups, of.value_columns(table));
    let obstacle = match is_on_nodes(table) {
        true => {
            match Coding::find(table, &job.columns, |columns| DenseGroups::of_nodes(ctx, table, &job.columns[columns]))?
            {
                Ok(coding) => return job.counted_on_nodes(ctx, table, &coding.values(), described),
                Err(obstacle) => obstacle,
            }
        }
        false => match job.counted(ctx, table)? {
            Ok(result) => return Ok(result),
            Err(obstacle) => obstacle,
        },
    };
    if job.holds_key(table) {
        return job.by_layout(ctx, table);
    }
    let by_groups = obstacle == Obstacle::ManyGroups && step.groups > 0;
    let (job, table) = job.laid_out(ctx, table, described, by_groups)?;
    job.by_layout(ctx, &table)
}

impl Task for Job {
    const NAME: &'static str = "counts by partition";
    type Remarks = ();

    fn run(&self, ctx: &Context, share: &Table) -> Result<(Table, ())> {
        let columns = slices(ctx, share, &self.columns)?;
        let coding = Coding::find(share, &self.columns, |own| {
            ctx.install(|| DenseGroups::of_share(ctx, columns[own].to_vec()))
        })?;
        let counter = coding.ok().map(|coding| Counter::new(coding, columns));
        let cells = counter.map(|counter| counter.count(ctx, &self.step, |cells| self.step.of_cells(ctx, cells)));
        Ok((self.merged_alike(ctx, share, cells.transpose()?.unwrap_or_default())?, ()))
    }
}

impl Job {
    fn groups(&self) -> &[usize] {
        &self.columns[..self.step.groups]
    }

    /// Whether the table's key is among the columns, so that no cell spans two partitions.
    fn holds_key(&self, table: &Table) -> bool {
        let key = &table.bound_layout().key;
        !key.is_empty() && key.iter().all(|column| self.columns.contains(column))
    }

    fn is_by_partition(&self, table: &Table) -> bool {
        self.step.groups > 0 && table.bound_layout().key == self.groups()
    }

    fn shares(&self, way: Way) -> Shares {
        Shares { columns: self.columns.clone(), step: self.step, way }
    }

    /// The same job on a table of just its columns, as `described`, which is partitioned by the groups or by all.
    fn laid_out(self, ctx: &Context, table: &Table, described: Vec<Column>, by_groups: bool) -> Result<(Self, Table)> {
        let key = described[..if by_groups { self.step.groups } else { described.len() }].iter();
        let layout = Layout { key: key.map(|column| column.name.clone()).collect(), order: Vec::new() };
        let source =
            Select::described(table.source("the table"), self.columns.iter().copied().zip(described).collect())?;
        Ok((Self { columns: (0..self.columns.len()).collect(), ..self }, Table::build(ctx, &source, &layout)?))
    }

    /// For a table that [holds the key](Self::holds_key).
    fn by_layout(self, ctx: &Context, table: &Table) -> Result<Table> {
        if self.is_by_partition(table) {
            let columns = self.columns[self.step.groups..].to_vec();
            return EachPartition { columns, own: self.own, making: Making::Levels(self.step) }.result(ctx, table);
        }
        self.merged(ctx, table, self.shares(Way::Sorted).collect(ctx, table, &[])?.unwrap_or_default())
    }

    fn counted(&self, ctx: &Context, table: &Table) -> Result<Result<Table, Obstacle>> {
        let columns = slices(ctx, table, &self.columns)?;
        let number = |own: Range<usize>| ctx.install(|| DenseGroups::find(ctx, columns[own].to_vec(), 1));
        let counter = match Coding::find(table, &self.columns, number)? {
            Ok(coding) => Counter::new(coding, columns),
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let cells = counter.count(ctx, &self.step, |cells| self.step.of_cells(ctx, cells))?;
        if self.is_by_partition(table) { self.merged_alike(ctx, table, cells) } else { self.merged(ctx, table, cells) }
            .map(Ok)
    }

    fn counted_on_nodes(
        self,
        ctx: &Context,
        table: &Table,
        coding: &[ArrayRef],
        described: Vec<Column>,
    ) -> Result<Table> {
        if self.is_by_partition(table) {
            return self.result(ctx, table);
        }
        if self.holds_key(table) {
            return self.merged(ctx, table, self.shares(Way::Counted).collect(ctx, table, coding)?.unwrap_or_default());
        }
        if let Some(shares) = self.shares(Way::CountedInPart).collect(ctx, table, coding)? {
            let cells = ctx.install(|| self.step.of_cells(ctx, added_up(ctx, shares)?))?;
            return self.merged(ctx, table, vec![cells]);
        }
        let (job, table) = self.laid_out(ctx, table, described, false)?;
        job.merged(ctx, &table, job.shares(Way::Counted).collect(ctx, &table, coding)?.unwrap_or_default())
    }

    /// A summary of the weight has the cells as its groups.
    fn weighed(&self, ctx: &Context, table: &Table, weight: usize, scores: &[Statistic]) -> Result<Vec<Batch>> {
        let name = |column: usize| table.columns()[column].name.clone();
        let mut names = Vec::new();
        let mut place = |&column: &usize| {
            names.iter().position(|known| *known == name(column)).unwrap_or_else(|| {
                names.push(name(column));
                names.len() - 1
            })
        };
        let columns: Vec<usize> = self.columns.iter().map(&mut place).collect();
        let mut statistics = vec![Statistic::N, Statistic::NMiss];
        statistics.extend(scores.iter().filter(|score| !matches!(score, Statistic::N | Statistic::NMiss)));
        let first = names.len() + 1;
        let of =
            |wanted: &Statistic| first + statistics.iter().position(|known| known == wanted).expect("it is listed");
        let way = Way::Summarized { counts: [first, first + 1], scores: scores.iter().map(of).collect() };
        let summary = summarize(ctx, table, &[name(weight)], &Grouping::By(names), &statistics)?;
        Ok(Shares { columns, step: self.step, way }.collect(ctx, &summary, &[])?.unwrap_or_default())
    }

    /// The steps' results as one table.
    fn merged(&self, ctx: &Context, table: &Table, parts: Vec<Batch>) -> Result<Table> {
        let columns = result_columns(table, self.groups(), self.own.clone());
        let (key, own) = columns.split_at(self.step.groups);
        let key: Vec<String> = key.iter().map(|column| column.name.clone()).collect();
        let ordered = if matches!(self.step.goal, Goal::Levels(_)) { &own[..self.step.variables] } else { &[] };
        let order: Vec<SortKey> = ordered.iter().map(|column| SortKey::ascending(&column.name)).collect();
        let all: Vec<usize> = (0..columns.len()).collect();
        let parts = Batches::resident("the result", columns, parts, None);
        if key.is_empty() {
            return fetch(ctx, &Table::build(ctx, &parts, &Layout::default())?, &all, &order, 0..usize::MAX);
        }
        Table::build(ctx, &parts, &Layout { key, order })
    }

    /// The same where the groups are the table's partitions, in its buckets.
    fn merged_alike(&self, ctx: &Context, table: &Table, parts: Vec<Batch>) -> Result<Table> {
        let (merged, bits) = (self.merged(ctx, table, parts)?, table.bucket_bits());
        let scan = merged.scan(&Vec::from_iter(0..merged.columns().len()));
        let aligned = |bucket: usize| scan.read_aligned(bucket, bits)?.claimed(ctx);
        let buckets = ctx.install(|| (0..1 << bits).map(aligned).collect::<Result<_>>())?;
        partitioned_alike(ctx, table, merged.columns().to_vec(), buckets)
    }
}

/// Each cell of some shares once, with the sum of its counts, which are their last column.
fn added_up(ctx: &Context, shares: Vec<Batch>) -> Result<Batch> {
    let cells = intake::join(shares)?;
    if cells.rows == 0 {
        return Ok(cells);
    }
    let _scratch = ctx.budget().reserve(cells.rows * SCRATCH_BYTES_PER_ROW)?;
    let (values, counts) = cells.arrays.split_at(cells.arrays.len() - 1);
    let (ordinals, counts) = (Ordinals::of_key(values)?, integers(&counts[0]));
    let sorted = sorted_rows(&ordinals);
    let alike = sorted.chunk_by(|&a, &b| ordinals.codes[a as usize] == ordinals.codes[b as usize]);
    let (firsts, sums): (Vec<u32>, Vec<i64>) =
        alike.map(|rows| (rows[0], rows.iter().map(|&row| counts[row as usize]).sum::<i64>())).unzip();
    let mut arrays = take_all(values, &firsts.into())?;
    let rows = sums.len();
    arrays.push(counts_array(sums));
    Ok(Batch { rows, arrays })
}
