//! Having the workers run the [parts](crate::parts) of a plan.

use std::sync::Arc;

use arrow::temporal_conversions::timestamp_ns_to_datetime;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use maser_engine::kernels::Intake;
use maser_engine::spread::{self, Answer, Cargo, Delivery, Job, Kept, Node, Registry};
use maser_engine::{Batch, Context, Level, Table};
use maser_step::Settings;
use serde::{Deserialize, Serialize};

use super::Engine;
use crate::exec::{FeedExec, describe};
use crate::flow::{Findings, Probe};
use crate::lineage::origins;
use crate::parts::{homes, leaf_of, numbered_columns, over_tasks, parts};
use crate::threads::{drain_each, execute, on_deep_stack};
use crate::{Error, Input, Query, Result, Rows, Surroundings, TableName};

/// Adds what a worker needs to run queries.
pub fn register(registry: &mut Registry) {
    registry.job::<RunParts>();
    registry.job::<Probe>();
}

/// Runs some tasks of each part of a query, and keeps the rows of each. The query's tables come with it.
#[derive(Serialize, Deserialize)]
struct RunParts {
    script: Arc<Script>,
    tasks: Vec<Vec<usize>>,
}

/// All that a query's plan depends on.
#[derive(Serialize, Deserialize)]
struct Script {
    text: String,
    /// With whether each comes as a table or as a source.
    tables: Vec<(TableName, bool)>,
    settings: Option<Settings>,
    partitions: usize,
    /// What NOW gives, in nanoseconds.
    start: i64,
    findings: Arc<Findings>,
    /// The lines of EXPLAIN, by which a worker knows that it has made the same plan.
    operators: Vec<String>,
}

/// The message and help of an error that is the query's own.
type Fault = Option<(String, Option<String>)>;

impl Engine {
    /// A table of the rows of each part. `None` if the query is to run here, since the workers cannot be given its
    /// tables or would plan it otherwise, as they do if the caller has added functions or rules.
    pub(super) fn run_on_workers(
        &self,
        text: String,
        start: i64,
        plan: &Arc<dyn ExecutionPlan>,
        parts: &[Arc<dyn ExecutionPlan>],
    ) -> Result<Option<Vec<Table>>> {
        let (mut cargo, mut tables) = (Cargo::default(), Vec::new());
        for (name, input) in &self.tables {
            tables.push((name.clone(), matches!(input, Input::Table(_))));
            match input {
                Input::Table(table) => cargo.tables.push(table.clone()),
                Input::Source(source) => match source.describe() {
                    Some(described) => cargo.sources.push(described),
                    None => return Ok(self.declined(&format!("cannot read {} themselves", source.name()))),
                },
            }
        }
        let settings = |Surroundings { formats, now }| Settings { formats, now, missing_tags: Default::default() };
        let script = Arc::new(Script {
            text,
            tables,
            settings: self.surroundings.clone().map(settings),
            partitions: self.state.config().target_partitions(),
            start,
            findings: Arc::clone(&self.findings),
            operators: describe(plan.as_ref()),
        });
        let mut requests: Vec<(Node, RunParts, Cargo)> = Vec::new();
        for (number, part) in parts.iter().enumerate() {
            for (task, node) in leaf_of(part).and_then(homes).into_iter().flatten().enumerate() {
                let position = requests.iter().position(|(other, ..)| *other == node).unwrap_or_else(|| {
                    let job = RunParts { script: Arc::clone(&script), tasks: vec![Vec::new(); parts.len()] };
                    requests.push((node, job, cargo.clone()));
                    requests.len() - 1
                });
                requests[position].1.tasks[number].push(task);
            }
        }
        let outcome = spread::run(&self.ctx, requests)?;
        match outcome.replies.into_iter().find_map(|(fault, _)| fault) {
            Some((message, help)) => Err(Error::invalid(message).with_help(help)),
            None if outcome.tables.is_empty() => Ok(self.declined("would plan this query otherwise")),
            None => Ok(Some(outcome.tables)),
        }
    }

    fn declined(&self, reason: &str) -> Option<Vec<Table>> {
        self.ctx.log(Level::Note, &format!("The workers {reason}, so the whole query runs on the coordinator."));
        None
    }
}

impl Job for RunParts {
    const NAME: &'static str = "query";
    type Reply = Fault;

    fn run(self, ctx: &Context, delivery: Delivery) -> maser_engine::Result<Answer<Fault>> {
        match on_deep_stack(|| self.run_parts(ctx, delivery)) {
            Ok(kept) => Ok(Answer { kept, ..Answer::of(None) }),
            Err(Error::Engine(error)) => Err(error),
            Err(Error::Invalid { message, help, .. }) => Ok(Answer::of(Some((message, help)))),
        }
    }
}

impl RunParts {
    /// Keeps nothing if it comes to another plan.
    fn run_parts(self, ctx: &Context, delivery: Delivery) -> Result<Vec<Kept>> {
        let (engine, logical, plan) = match self.script.plan(ctx, delivery) {
            Ok(planned) if describe(planned.2.as_ref()) == self.script.operators => planned,
            Err(error @ Error::Engine(_)) => return Err(error),
            _ => return Ok(Vec::new()),
        };
        let mut kept = Vec::new();
        for (part, tasks) in parts(&plan).iter().zip(self.tasks) {
            let (own, mut columns) = (over_tasks(ctx, part, tasks.clone())?, numbered_columns(&part.schema()));
            let by_task = match own.downcast_ref::<FeedExec>() {
                Some(leaf) => drain_each(ctx, &**leaf.feed())?,
                None if tasks.is_empty() => Vec::new(),
                None => vec![execute(ctx, own, engine.state.task_ctx())?],
            };
            let placed = |(task, batches): (usize, Vec<Batch>)| (0..).map(move |batch| (task, batch)).zip(batches);
            let (places, mut batches): (Vec<_>, Vec<Batch>) = tasks.into_iter().zip(by_task).flat_map(placed).unzip();
            if Arc::ptr_eq(part, &plan) {
                let rows = Rows::new(plan.schema().fields(), origins(&logical), batches)?;
                columns.iter_mut().zip(rows.columns).for_each(|(own, column)| own.data_type = column.data_type);
                let intake = Intake::new(&columns);
                batches =
                    ctx.install(|| maser_engine::kernels::try_map_in_order(rows.batches, |batch| intake.store(batch)))?;
            }
            kept.push(Kept::Pieces { columns, pieces: places.into_iter().zip(batches).collect() });
        }
        Ok(kept)
    }
}

impl Script {
    fn plan(&self, ctx: &Context, delivery: Delivery) -> Result<(Engine, LogicalPlan, Arc<dyn ExecutionPlan>)> {
        let mut engine = Engine::with(ctx, self.partitions, Arc::clone(&self.findings));
        let query = Query::parse(&self.text)?;
        if let Some(Settings { formats, now, .. }) = self.settings.clone() {
            engine.add_sas_functions(&query, &Surroundings { formats, now })?;
        }
        let mut tables = delivery.tables.into_iter().map(Input::Table);
        let mut sources = delivery.sources.into_iter().map(Input::Source);
        for (name, is_table) in &self.tables {
            let input = if *is_table { tables.next() } else { sources.next() };
            input.map_or(Ok(()), |input| engine.add_table(name, input))?;
        }
        let logical = engine.plan(query)?.logical;
        let mut state = engine.state.clone();
        state.mark_start_execution();
        state.execution_props_mut().query_execution_start_time =
            timestamp_ns_to_datetime(self.start).map(|start| start.and_utc());
        let physical = engine.physical_plan(&state, &logical)?;
        Ok((engine, logical, physical))
    }
}
