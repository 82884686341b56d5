//! Having the workers run the [parts](crate::parts) of a plan: the coordinator's side.

use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use maser_engine::spread::{self, Cargo, Node, Stowage, is_for_stages, is_spread};
use maser_engine::{Batch, Level, Table};
use maser_step::Settings;

use super::Engine;
use super::share::{RunPart, Script, signature};
use crate::parts::{Done, Operator, at, home, next_part, work_of};
use crate::rows::Finish;
use crate::threads::{execute, stream};
use crate::{Error, Input, Result, Rows, Surroundings};

/// An exchange makes a piece for each partition on each worker, so that more would cost more than they bring.
const MOST_PARTITIONS: usize = 256;

/// The most bytes of a result that the coordinator keeps itself.
const HELD_BYTES: usize = 8 << 20;

impl Engine {
    /// The partitions that give every thread of the workers one, if there are workers and the query has use for them.
    pub(super) fn partitions_of_workers(&self) -> Result<Option<usize>> {
        let is_theirs = |(_, input): &(_, Input)| match input {
            Input::Table(table) => table.is_spread(),
            Input::Source(source) => is_spread(&**source) || is_for_stages(&self.ctx, &**source),
        };
        if !self.ctx.coordinates() || !self.tables.iter().any(is_theirs) {
            return Ok(None);
        }
        let statuses = spread::statuses(&self.ctx, &self.ctx.workers()?)?;
        let threads: usize = statuses.iter().map(|status| status.threads).sum();
        // With one partition, DataFusion would plan no partial aggregates.
        Ok(Some(threads.min(MOST_PARTITIONS).max(statuses.len()).max(2)))
    }

    /// Runs a plan that has so many partitions on the workers as far as it can, and the rest here.
    pub(super) fn run_on_workers(
        &self,
        (text, start): (String, i64),
        partitions: usize,
        logical: &LogicalPlan,
        mut plan: Operator,
    ) -> Result<Rows> {
        let finish = Finish::new(&plan.schema(), logical);
        let settings = |Surroundings { formats, now }| Settings {
            formats,
            now,
            missing_tags: Default::default(),
            warned: Default::default(),
        };
        let script = Arc::new(Script {
            text,
            tables: self.tables.iter().map(|(name, input)| (name.clone(), matches!(input, Input::Table(_)))).collect(),
            settings: self.surroundings.clone().map(settings),
            partitions,
            start,
            findings: Arc::clone(&self.findings),
            signature: signature(&plan)?,
        });
        let mut done: Vec<(Done, Cargo)> = Vec::new();
        while let Some(path) = next_part(&plan) {
            let (step, made) = if let Some(subqueries) = at(&plan, &path).downcast_ref::<ScalarSubqueryExec>() {
                let arrays = self.values_of(subqueries)?;
                (Done::Subqueries(path.clone(), arrays.len()), Cargo { arrays, ..Cargo::default() })
            } else {
                let job = RunPart {
                    script: Arc::clone(&script),
                    done: done.iter().map(|(step, _)| step.clone()).collect(),
                    path: path.clone(),
                    partitions: Vec::new(),
                };
                let Some((part, kept)) = self.run_part(&plan, job, done.iter().map(|(_, made)| made))? else { break };
                if path.is_empty() {
                    return Ok(finish.of_kept(kept));
                }
                (part, Cargo::table(&kept))
            };
            plan = step.applied(&self.ctx, &plan, &mut made.clone())?;
            done.retain(|(earlier, _)| !earlier.is_spent_by(&path));
            done.push((step, made));
        }
        self.run_here(plan, finish)
    }

    /// Runs what is left of some scalar subqueries, but not the query around them.
    fn values_of(&self, all: &ScalarSubqueryExec) -> Result<Vec<ArrayRef>> {
        let no_query = Arc::new(EmptyExec::new(all.input().schema()));
        let alone = ScalarSubqueryExec::new(no_query, all.subqueries().to_vec(), all.results().clone());
        execute(&self.ctx, Arc::new(alone), self.state.task_ctx())?;
        let values = all.subqueries().iter().filter_map(|subquery| all.results().get(subquery.index));
        values.map(|value| Ok(value.to_array()?)).collect()
    }

    /// `None` if the workers cannot be given the query's tables or would plan it otherwise, as they do if the caller
    /// has added functions or rules.
    fn run_part<'t>(
        &self,
        plan: &Operator,
        job: RunPart,
        made: impl Iterator<Item = &'t Cargo>,
    ) -> Result<Option<(Done, Table)>> {
        let mut cargo = Cargo::default();
        for (_, input) in &self.tables {
            match input {
                Input::Table(table) => cargo.tables.push(table.clone()),
                Input::Source(source) => match source.describe() {
                    Some(described) => cargo.sources.push(described),
                    None => return Ok(self.declined(&format!("cannot read {} themselves", source.name()))),
                },
            }
        }
        for Cargo { tables, arrays, .. } in made {
            cargo.tables.extend_from_slice(tables);
            cargo.arrays.extend_from_slice(arrays);
        }

        let (part, workers) = (at(plan, &job.path), self.ctx.workers()?);
        let (work, mut requests) = (work_of(part).0, Vec::<(Node, RunPart, Cargo)>::new());
        let count = work.output_partitioning().partition_count();
        for partition in 0..count {
            let node = home(work, partition).unwrap_or_else(|| workers[partition * workers.len() / count].clone());
            match requests.iter_mut().find(|(other, ..)| *other == node) {
                Some((_, job, _)) => job.partitions.push(partition),
                None => requests.push((node, RunPart { partitions: vec![partition], ..job.clone() }, cargo.clone())),
            }
        }
        let mut outcome = spread::run(&self.ctx, requests)?;
        let mut starts = vec![0; part.output_partitioning().partition_count() + 1];
        for (reply, _) in outcome.replies {
            let places = reply.map_err(|(message, help)| Error::invalid(message).with_help(help))?;
            places.into_iter().for_each(|partition| starts[partition + 1] += 1);
        }
        (1..starts.len()).for_each(|partition| starts[partition] += starts[partition - 1]);
        Ok(match outcome.tables.pop() {
            Some(kept) => Some((Done::Part(job.path, starts), kept)),
            None => self.declined("would plan this query otherwise"),
        })
    }

    fn declined<T>(&self, reason: &str) -> Option<T> {
        self.ctx.log(Level::Note, &format!("The workers {reason}, so the whole query runs on the coordinator."));
        None
    }

    /// Runs what is left of a plan. A large result goes on to the workers as it comes.
    fn run_here(&self, plan: Operator, finish: Finish) -> Result<Rows> {
        let (ctx, partitions) = (&self.ctx, Vec::from_iter(0..plan.output_partitioning().partition_count()));
        let (mut room, mut held) = (Some(HELD_BYTES.min(ctx.budget().free() / 4)), Vec::<(usize, Batch)>::new());
        let (mut stowage, mut count) = (None, 0);
        stream(ctx, plan, partitions, None, self.state.task_ctx(), |partition, batch| {
            let bytes = batch.arrays.iter().map(|array| array.get_buffer_memory_size()).sum();
            (room, count) = (room.and_then(|room| room.checked_sub(bytes)), count + 1);
            // No result has 2^32 batches.
            held.push((partition << 32 | count, batch));
            if room.is_none() {
                let stowage = match &mut stowage {
                    Some(stowage) => stowage,
                    none => none.insert(Stowage::new(ctx)?),
                };
                for (place, batch) in held.drain(..) {
                    stowage.add(place, finish.stored(ctx, batch)?)?;
                }
            }
            Ok(())
        })?;
        if let Some(stowage) = stowage {
            let kept = stowage.finish(finish.numbered_columns())?;
            return Ok(finish.of_kept(kept));
        }
        held.sort_unstable_by_key(|&(place, _)| place);
        finish.of_batches(held.into_iter().map(|(_, batch)| batch).collect())
    }
}
