//! The parts of a query that run on the workers of a cluster.
//!
//! A part is a stretch of the plan in which each partition needs no other: a flow, a partial aggregate, and after an
//! exchange by hash also a final aggregate, a join, a window or a sort. Each worker plans the same query, runs some of a
//! part's partitions and keeps the rows, which then take the part's place. An exchange ends a part: its rows are kept
//! by the partition that they go to, whose worker fetches them. What is left at the end runs on the coordinator.
//!
//! So does what is left of a scalar subquery, before the query around it starts. Its value goes to every worker.

use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::common::{JoinType, ScalarValue};
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::recursive_query::RecursiveQueryExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::union::{InterleaveExec, UnionExec};
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning, replace_children_if_necessary};
use maser_engine::spread::{Cargo, FEW_ROWS, Node};
use maser_engine::{Context, Table};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::exec::FeedExec;
use crate::pieces::Pieces;

pub(crate) type Operator = Arc<dyn ExecutionPlan>;

/// Which input to take at each step from the top of a plan.
pub(crate) type Path = Vec<usize>;

/// The way to the top of a part whose inputs are ready, or to scalar subqueries that have no parts left.
pub(crate) fn next_part(plan: &Operator) -> Option<Path> {
    next_within(plan, Path::new())
}

fn next_within(top: &Operator, path: Path) -> Option<Path> {
    let mut pending = vec![(top, path, false)];
    while let Some((operator, path, is_cut_short)) = pending.pop() {
        if operator.is::<ScalarSubqueryExec>() {
            let within = |(number, subquery)| next_within(subquery, [&path[..], &[number]].concat());
            return operator.children().into_iter().enumerate().skip(1).find_map(within).or(Some(path));
        }
        let is_part = match operator.downcast_ref::<FeedExec>() {
            Some(leaf) => path.is_empty() || !leaf.feed().only_reads(),
            None => runs_apart(work_of(operator).0),
        };
        // LIMIT needs only the first tasks.
        if is_part && !(is_cut_short && only_maps(operator)) && is_for_workers(operator) {
            return Some(path);
        }
        if !operator.is::<RecursiveQueryExec>() {
            let passes_on = is_cut_short && (only_maps(operator) || operator.is::<CoalescePartitionsExec>());
            let is_cut_short = passes_on || operator.fetch().is_some() && !operator.is::<SortExec>();
            let inputs = operator.children().into_iter().enumerate().rev();
            pending.extend(inputs.map(|(number, input)| (input, [&path[..], &[number]].concat(), is_cut_short)));
        }
    }
    None
}

pub(crate) fn at<'p>(plan: &'p Operator, path: &[usize]) -> &'p Operator {
    path.iter().fold(plan, |operator, &input| operator.children()[input])
}

/// What the workers run of a part, and the exchange that its rows then go through.
pub(crate) fn work_of(part: &Operator) -> (&Operator, Option<&Partitioning>) {
    match part.downcast_ref::<RepartitionExec>().filter(|exchange| !exchange.preserve_order()) {
        Some(exchange) if matches!(exchange.partitioning(), Partitioning::Hash(..)) => {
            (exchange.input(), Some(exchange.partitioning()))
        }
        _ => (part, None),
    }
}

fn only_maps(operator: &Operator) -> bool {
    let maps = operator.is::<ProjectionExec>() || operator.is::<FilterExec>() || operator.is::<LocalLimitExec>();
    operator.is::<FeedExec>() || maps && operator.children().into_iter().all(only_maps)
}

/// Whether a process that runs only some of the partitions gets them right.
fn runs_apart(operator: &Operator) -> bool {
    if let Some(join_type) = broadcast_join_type(operator) {
        use JoinType::{Inner, Right, RightAnti, RightMark, RightSemi};
        // Every worker reads the small side, and none can tell that a row of it has no match anywhere.
        let goes_by_probes = matches!(join_type, Inner | Right | RightSemi | RightAnti | RightMark);
        return goes_by_probes && is_at_rest(operator.children()[0]) && runs_apart(operator.children()[1]);
    }
    let goes_by_partition = operator.is::<FeedExec>()
        || operator.is::<ProjectionExec>()
        || operator.is::<FilterExec>()
        || operator.is::<LocalLimitExec>()
        || operator.is::<CooperativeExec>()
        || operator.is::<AggregateExec>()
        || operator.is::<HashJoinExec>()
        || operator.is::<SortExec>()
        || operator.is::<BoundedWindowAggExec>()
        || operator.is::<WindowAggExec>()
        || operator.is::<UnionExec>()
        || operator.is::<InterleaveExec>();
    goes_by_partition && operator.children().into_iter().all(runs_apart)
}

/// That of a join whose every partition needs all of its left side.
fn broadcast_join_type(operator: &Operator) -> Option<JoinType> {
    if let Some(join) = operator.downcast_ref::<HashJoinExec>() {
        return (*join.partition_mode() != PartitionMode::Partitioned || join.null_aware).then(|| *join.join_type());
    }
    let by_condition = operator.downcast_ref::<NestedLoopJoinExec>().map(|join| *join.join_type());
    by_condition.or(operator.is::<CrossJoinExec>().then_some(JoinType::Inner))
}

/// Whether every worker that runs it is sure to get the same rows.
fn is_at_rest(operator: &Operator) -> bool {
    match operator.downcast_ref::<FeedExec>() {
        Some(leaf) => leaf.feed().only_reads(),
        None => {
            operator.is::<CoalescePartitionsExec>() && operator.fetch().is_none() && is_at_rest(operator.children()[0])
        }
    }
}

fn is_for_workers(operator: &Operator) -> bool {
    let Some(feed) = operator.downcast_ref::<FeedExec>().map(FeedExec::feed) else {
        return operator.children().into_iter().any(is_for_workers);
    };
    feed.tasks() > 0 && feed.home(0).is_some() || feed.rows().get_value().is_some_and(|&rows| rows > FEW_ROWS)
}

/// The worker that has most of a partition's input, if one does.
pub(crate) fn home(operator: &Operator, mut partition: usize) -> Option<Node> {
    if let Some(leaf) = operator.downcast_ref::<FeedExec>() {
        let is_exchanged = matches!(operator.output_partitioning(), Partitioning::Hash(..));
        return leaf.feed().home(leaf.tasks_of(partition).next().filter(|_| !is_exchanged)?);
    }
    if !operator.is::<UnionExec>() {
        return home(operator.children().last()?, partition);
    }
    for input in operator.children() {
        match partition.checked_sub(input.output_partitioning().partition_count()) {
            Some(later) => partition = later,
            None => return home(input, partition),
        }
    }
    None
}

/// What has run of a plan.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Done {
    /// A part, with each partition's first piece in the table that the workers kept, followed by the number of pieces.
    Part(Path, Vec<usize>),
    /// So many scalar subqueries, whose values are an array each.
    Subqueries(Path, usize),
}

impl Done {
    /// Whether what it made is of no more use once the operator at `path` has run.
    pub(crate) fn is_spent_by(&self, path: &[usize]) -> bool {
        matches!(self, Self::Part(own, _) if own.starts_with(path))
    }

    /// The plan with what was made in its place, which is taken from the start of `made`.
    pub(crate) fn applied(&self, ctx: &Context, plan: &Operator, made: &mut Cargo) -> Result<Operator> {
        match self {
            Self::Part(path, starts) => {
                replaced(plan, path, kept_rows(ctx, at(plan, path), &made.tables.remove(0), starts.clone()))
            }
            Self::Subqueries(path, count) => {
                replaced(plan, path, with_values(at(plan, path), made.arrays.drain(..*count))?)
            }
        }
    }
}

fn kept_rows(ctx: &Context, part: &Operator, kept: &Table, starts: Vec<usize>) -> Operator {
    let source = kept.source("what the workers made");
    let (columns, pieces) = ((0..source.columns().len()).collect(), (0..source.pieces()).collect());
    let feed = Arc::new(Pieces { source, columns, pieces, limit: usize::MAX });
    Arc::new(FeedExec::in_place_of(ctx, part.as_ref(), feed, starts))
}

/// The query around some scalar subqueries, whose expressions now know these values.
fn with_values(subqueries: &Operator, values: impl Iterator<Item = ArrayRef>) -> Result<Operator> {
    let subqueries: &ScalarSubqueryExec = subqueries.downcast_ref().expect("every node has the same plan");
    subqueries.results().clear();
    for (subquery, value) in subqueries.subqueries().iter().zip(values) {
        subqueries.results().set(subquery.index, ScalarValue::try_from_array(&value, 0)?)?;
    }
    Ok(Arc::clone(subqueries.input()))
}

fn replaced(plan: &Operator, path: &[usize], new: Operator) -> Result<Operator> {
    let Some((&input, rest)) = path.split_first() else { return Ok(new) };
    let mut inputs: Vec<Operator> = plan.children().into_iter().cloned().collect();
    inputs[input] = replaced(&inputs[input], rest, new)?;
    Ok(replace_children_if_necessary(Arc::clone(plan), inputs)?)
}
