//! A worker's share of a [part](crate::parts).

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringViewArray};
use arrow::compute::concat;
use arrow::temporal_conversions::timestamp_ns_to_datetime;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_expr::expressions::col;
use datafusion::physical_plan::Partitioning;
use datafusion::physical_plan::metrics::Time;
use datafusion::physical_plan::repartition::BatchPartitioner;
use maser_engine::kernels::{claimed, try_map_tasks};
use maser_engine::spread::{Answer, Cargo, Delivery, Job, Kept, Registry};
use maser_engine::{Batch, Column, Context, Source, Table};
use maser_step::Settings;
use serde::{Deserialize, Serialize};

use super::{Engine, share_out};
use crate::exec::{FeedExec, describe};
use crate::flow::{Findings, Probe};
use crate::parts::{Done, Operator, Path, at, work_of};
use crate::rows::Finish;
use crate::threads::{drain, on_deep_stack, stream};
use crate::{Error, Input, Query, Result, Surroundings, TableName};

/// Smaller batches are joined before they are kept.
const LEAST_ROWS: usize = 1 << 13;

/// Adds what a worker needs to run queries.
pub fn register(registry: &mut Registry) {
    registry.job::<RunPart>();
    registry.job::<Probe>();
    crate::sas::register(registry);
}

/// Runs some partitions of a part, and keeps the rows. With it come the query's tables, and then what `done` made.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RunPart {
    pub(super) script: Arc<Script>,
    pub(super) done: Vec<Done>,
    pub(super) path: Path,
    pub(super) partitions: Vec<usize>,
}

/// All that a query's plan depends on.
#[derive(Serialize, Deserialize)]
pub(super) struct Script {
    pub(super) text: String,
    /// With whether each comes as a table or as a source.
    pub(super) tables: Vec<(TableName, bool)>,
    pub(super) settings: Option<Settings>,
    pub(super) partitions: usize,
    /// What NOW gives, in nanoseconds.
    pub(super) start: i64,
    pub(super) findings: Arc<Findings>,
    pub(super) signature: Vec<String>,
}

/// What tells a worker that it has made the same plan, and that its machine hashes rows alike in an exchange.
pub(super) fn signature(plan: &Operator) -> Result<Vec<String>> {
    const ROWS: i64 = 16;
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS));
    let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values((0..ROWS).map(|row| "text".repeat(row as usize))));
    let sample = RecordBatch::try_from_iter([("number", numbers), ("text", texts)])?;
    let hash = Partitioning::Hash(vec![col("number", sample.schema_ref())?, col("text", sample.schema_ref())?], 251);
    let mut lines = describe(plan.as_ref());
    BatchPartitioner::try_new(hash, Time::new(), 0, 1)?.partition(sample, |partition, _| {
        lines.push(partition.to_string());
        Ok(())
    })?;
    Ok(lines)
}

/// A batch's partition, and its place in that.
type Place = (usize, usize);

impl Job for RunPart {
    const NAME: &'static str = "query";
    /// The partition of each piece that is kept, or the message and help of an error that is the query's own.
    type Reply = Result<Vec<usize>, (String, Option<String>)>;

    fn run(self, ctx: &Context, delivery: Delivery) -> maser_engine::Result<Answer<Self::Reply>> {
        match on_deep_stack(|| self.run_part(ctx, delivery)) {
            Ok(answer) => Ok(answer),
            Err(Error::Engine(error)) => Err(error),
            Err(Error::Invalid { message, help, .. }) => Ok(Answer::of(Err((message, help)))),
        }
    }
}

impl RunPart {
    /// Keeps nothing if it comes to another plan.
    fn run_part(self, ctx: &Context, mut delivery: Delivery) -> Result<Answer<<Self as Job>::Reply>> {
        let own = self.script.tables.iter().filter(|&&(_, is_table)| is_table).count();
        let mut made = Cargo { tables: delivery.tables.split_off(own), arrays: delivery.arrays, ..Cargo::default() };
        let (engine, logical, mut plan) = match self.script.plan(ctx, delivery.tables, delivery.sources) {
            Ok(planned) if signature(&planned.2)? == self.script.signature => planned,
            Err(error @ Error::Engine(_)) => return Err(error),
            _ => return Ok(Answer::of(Ok(Vec::new()))),
        };
        for step in &self.done {
            plan = step.applied(ctx, &plan, &mut made)?;
        }
        let (part, mut pieces) = (at(&plan, &self.path), self.pieces(&engine, at(&plan, &self.path))?);
        let mut columns = Vec::from_iter(
            part.schema()
                .fields()
                .iter()
                .zip(0_usize..)
                .map(|(field, at)| Column::new(at.to_string(), field.data_type().clone())),
        );
        if self.path.is_empty() {
            let finish = Finish::new(&part.schema(), &logical);
            let store = |(place, batch)| finish.stored(ctx, batch).map(|batch| (place, batch));
            (columns, pieces) = (finish.numbered_columns(), ctx.install(|| try_map_tasks(pieces, store))?);
        }
        let partitions = pieces.iter().map(|&((partition, _), _)| partition).collect();
        Ok(Answer { kept: vec![Kept::Pieces { columns, pieces }], ..Answer::of(Ok(partitions)) })
    }

    /// The rows of its partitions. No batch is empty.
    fn pieces(&self, engine: &Engine, part: &Operator) -> Result<Vec<(Place, Batch)>> {
        let (ctx, (work, exchange), mut pieces) = (&engine.ctx, work_of(part), Vec::new());
        // Other workers' batches for one partition come before or after all of these.
        let mut keep =
            |partition: usize, batch: Batch| pieces.push(((partition, self.partitions[0] << 32 | pieces.len()), batch));
        if let (Some(leaf), None) = (work.downcast_ref::<FeedExec>(), exchange) {
            let tasks = self
                .partitions
                .iter()
                .flat_map(|&partition| leaf.tasks_of(partition).map(move |task| (partition, task)));
            let (partitions, tasks): (Vec<usize>, Vec<usize>) = tasks.unzip();
            for (partition, batches) in partitions.into_iter().zip(drain(ctx, &**leaf.feed(), &tasks)?) {
                batches.into_iter().for_each(|batch| keep(partition, batch));
            }
            return Ok(pieces);
        }
        let (mut waiting, task) = (BTreeMap::<usize, Vec<Batch>>::new(), engine.state.task_ctx());
        stream(ctx, Arc::clone(work), self.partitions.clone(), exchange.cloned(), task, |partition, batch| {
            let small = waiting.entry(partition).or_default();
            small.push(batch);
            if small.iter().map(|batch| batch.rows).sum::<usize>() >= LEAST_ROWS {
                keep(partition, joined(ctx, std::mem::take(small))?);
            }
            Ok(())
        })?;
        for (partition, small) in waiting.into_iter().filter(|(_, small)| !small.is_empty()) {
            keep(partition, joined(ctx, small)?);
        }
        Ok(pieces)
    }
}

fn joined(ctx: &Context, batches: Vec<Batch>) -> Result<Batch> {
    let column = |at: usize| concat(&Vec::from_iter(batches.iter().map(|batch| batch.arrays[at].as_ref())));
    let arrays = (0..batches[0].arrays.len()).map(column).collect::<Result<_, _>>()?;
    Ok(claimed(ctx, Batch { rows: batches.iter().map(|batch| batch.rows).sum(), arrays })?)
}

impl Script {
    fn plan(
        &self,
        ctx: &Context,
        tables: Vec<Table>,
        sources: Vec<Arc<dyn Source>>,
    ) -> Result<(Engine, LogicalPlan, Operator)> {
        let mut engine = Engine::with(ctx, Arc::clone(&self.findings));
        let query = Query::parse(&self.text)?;
        if let Some(Settings { formats, now, .. }) = self.settings.clone() {
            engine.add_sas_functions(&query, &Surroundings { formats, now })?;
        }
        let (mut tables, mut sources) = (tables.into_iter().map(Input::Table), sources.into_iter().map(Input::Source));
        for (name, is_table) in &self.tables {
            let input = if *is_table { tables.next() } else { sources.next() };
            input.map_or(Ok(()), |input| engine.add_table(name, input))?;
        }
        let logical = engine.plan(query)?.logical;
        let mut state = engine.state.clone();
        share_out(&mut state, self.partitions);
        state.mark_start_execution();
        state.execution_props_mut().query_execution_start_time =
            timestamp_ns_to_datetime(self.start).map(|start| start.and_utc());
        let physical = engine.physical_plan(&state, &logical)?;
        Ok((engine, logical, physical))
    }
}
