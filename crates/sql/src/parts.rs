//! The parts of a query that run on the workers of a cluster.
//!
//! A part is a flow, or what DataFusion does to each partition of one before it combines them: a partial aggregate, or
//! a sort that keeps its first rows. Each worker plans the same query, runs every part over its own tasks, and keeps the
//! rows. The coordinator runs the rest of the plan on those.

use std::sync::Arc;

use arrow::datatypes::{FieldRef, SchemaRef};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, replace_children_if_necessary};
use maser_engine::spread::Node;
use maser_engine::{Batch, Column, Context, Reservation, Table};

use crate::Result;
use crate::exec::{Feed, FeedExec};
use crate::pieces::Pieces;

type Operator = Arc<dyn ExecutionPlan>;

/// The tops of a plan's parts, in an order that is the same on every node.
pub(crate) fn parts(plan: &Operator) -> Vec<Operator> {
    // The value of such a subquery is known only to the plan that ran it.
    let has_subquery = plan.exists(|operator| Ok(operator.name() == "ScalarSubqueryExec")).unwrap_or(true);
    let (mut parts, mut pending) = (Vec::new(), vec![(plan, false)]);
    while let Some((operator, is_cut_short)) = pending.pop() {
        let is_part = match operator.downcast_ref::<FeedExec>() {
            // LIMIT needs only the first tasks.
            Some(leaf) => Arc::ptr_eq(operator, plan) || !is_cut_short && !leaf.feed().only_reads(),
            None => !has_subquery && reduces(operator),
        };
        if is_part && leaf_of(operator).is_some_and(|leaf| homes(leaf).is_some()) {
            parts.push(Arc::clone(operator));
        } else {
            let is_cut_short = operator.fetch().is_some() && !operator.is::<SortExec>();
            pending.extend(operator.children().into_iter().map(|child| (child, is_cut_short)));
        }
    }
    parts
}

/// Whether an operator leaves fewer rows of each partition, for a later one to combine.
fn reduces(operator: &Operator) -> bool {
    let is_partial = operator.downcast_ref::<AggregateExec>().is_some_and(|own| *own.mode() == AggregateMode::Partial);
    is_partial
        || operator.is::<SortExec>()
            && operator.fetch().is_some()
            && operator.output_partitioning().partition_count() > 1
}

/// The feed under the top of a part, if only operators on single rows lie between.
pub(crate) fn leaf_of(top: &Operator) -> Option<&FeedExec> {
    let mut operator = top;
    while !operator.is::<FeedExec>() {
        let goes_by_rows = operator.is::<ProjectionExec>() || operator.is::<FilterExec>() && operator.fetch().is_none();
        operator = *operator.children().first().filter(|_| goes_by_rows || Arc::ptr_eq(operator, top))?;
    }
    operator.downcast_ref()
}

/// The node for each task, if every one has its rows on a worker.
pub(crate) fn homes(leaf: &FeedExec) -> Option<Vec<Node>> {
    let feed = leaf.feed();
    (0..feed.tasks()).map(|task| feed.home(task)).collect::<Option<Vec<_>>>().filter(|homes| !homes.is_empty())
}

/// A part that reads only these tasks, on this node's threads.
pub(crate) fn over_tasks(ctx: &Context, part: &Operator, tasks: Vec<usize>) -> Result<Operator> {
    let own = |operator: Operator| {
        let Some(leaf) = operator.downcast_ref::<FeedExec>() else { return Ok(Transformed::no(operator)) };
        let feed = Arc::new(SomeTasks { all: Arc::clone(leaf.feed()), tasks: tasks.clone() });
        Ok(Transformed::yes(Arc::new(FeedExec::new(ctx, feed, leaf.schema(), ctx.threads())) as Operator))
    };
    Ok(Arc::clone(part).transform_up(own)?.data)
}

/// The plan with the table that the workers kept for each part in that part's place.
pub(crate) fn over_kept(ctx: &Context, plan: Operator, parts: &[Operator], kept: &[Table]) -> Result<Operator> {
    let replace = |operator: Operator| {
        let Some(number) = parts.iter().position(|part| Arc::ptr_eq(part, &operator)) else {
            return Ok(Transformed::no(operator));
        };
        let source = kept[number].source("what the workers made");
        let (columns, pieces) = ((0..source.columns().len()).collect(), (0..source.pieces()).collect());
        let feed = Arc::new(Pieces { source, columns, pieces, limit: usize::MAX });
        let partitions = operator.output_partitioning().partition_count();
        let rows: Operator = Arc::new(FeedExec::new(ctx, feed, operator.schema(), partitions));
        // Each worker's first rows are in order only among themselves.
        Ok(Transformed::yes(if operator.is::<SortExec>() {
            replace_children_if_necessary(operator, vec![rows])?
        } else {
            rows
        }))
    };
    Ok(plan.transform_down(replace)?.data)
}

/// Columns under which a worker can keep batches of any operator.
pub(crate) fn numbered_columns(schema: &SchemaRef) -> Vec<Column> {
    let column = |(number, field): (usize, &FieldRef)| Column::new(number.to_string(), field.data_type().clone());
    schema.fields().iter().enumerate().map(column).collect()
}

struct SomeTasks {
    all: Arc<dyn Feed>,
    tasks: Vec<usize>,
}

impl Feed for SomeTasks {
    fn tasks(&self) -> usize {
        self.tasks.len()
    }

    fn read(&self, ctx: &Context, task: usize) -> Result<Vec<(Batch, Option<Reservation>)>> {
        self.all.read(ctx, self.tasks[task])
    }

    fn home(&self, task: usize) -> Option<Node> {
        self.all.home(self.tasks[task])
    }

    fn only_reads(&self) -> bool {
        self.all.only_reads()
    }

    fn rows(&self) -> Precision<usize> {
        self.all.rows().to_inexact()
    }

    fn describe(&self) -> Vec<String> {
        self.all.describe()
    }
}
