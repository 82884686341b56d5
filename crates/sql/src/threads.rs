//! Where a query's work runs: on stacks that fit the deepest query, and on no more threads than the context has.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use datafusion::common::DataFusionError;
use datafusion::common::runtime::SpawnedTask;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::TryStreamExt;
use futures::future::try_join_all;
use maser_engine::kernels::{Intake, claimed};
use maser_engine::{Batch, Column, Context};
use rayon::prelude::*;

use crate::exec::Feed;
use crate::{Error, Result};

/// Address space, of which only what a query uses is ever touched.
const STACK_BYTES: usize = 128 << 20;
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

/// Runs `work` on a large stack. If DataFusion panics in it, that costs the query and not the session.
pub(crate) fn on_deep_stack<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    stacker::grow(STACK_BYTES, || catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(failure(&*panic))))
}

fn failure(panic: &(dyn Any + Send)) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::invalid(format!("the SQL engine failed on this query: {}", message.unwrap_or("no reason is known")))
}

/// Counts a batch of the result against the budget. Its doubles take their stored form now, while they are in cache.
fn kept(ctx: &Context, Batch { rows, arrays }: Batch) -> Result<Batch> {
    let doubles = Intake::new(&[Column::new("", DataType::Float64)]);
    let store = |array: ArrayRef| match array.data_type() {
        DataType::Float64 => Ok(doubles.store(Batch { rows, arrays: vec![array] })?.arrays.remove(0)),
        _ => Ok(array),
    };
    Ok(claimed(ctx, Batch { rows, arrays: arrays.into_iter().map(store).collect::<Result<_>>()? })?)
}

/// The rows of each of a feed's tasks, counted against the budget.
pub(crate) fn drain_each(ctx: &Context, feed: &dyn Feed) -> Result<Vec<Vec<Batch>>> {
    let tasks: Vec<usize> = (0..feed.tasks()).collect();
    let one = |&task: &usize| -> Result<Vec<Batch>> {
        ctx.check()?;
        feed.read(ctx, task)?
            .into_iter()
            .filter(|(batch, _)| batch.rows > 0)
            .map(|(batch, _)| kept(ctx, batch))
            .collect()
    };
    let run = |tasks: &[usize]| tasks.iter().map(one).collect::<Result<Vec<_>>>();
    let shares = tasks.par_chunks(tasks.len().div_ceil(8 * ctx.threads()).max(1)).with_max_len(1);
    let shares: Vec<Vec<Vec<Batch>>> =
        ctx.install(|| shares.map(|tasks| on_deep_stack(|| run(tasks))).collect::<Result<_>>())?;
    Ok(shares.concat())
}

/// All rows of a plan, partition after partition and counted against the budget.
pub(crate) fn execute(ctx: &Context, plan: Arc<dyn ExecutionPlan>, task: Arc<TaskContext>) -> Result<Vec<Batch>> {
    let failed =
        |error: std::io::Error| maser_engine::Error::Threads { threads: ctx.threads(), reason: error.to_string() };
    let run = || {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.worker_threads(ctx.threads()).thread_name("maser-sql").thread_stack_size(STACK_BYTES).enable_time();
        builder.build().map_err(failed)?.block_on(until_cancelled(ctx, collect(ctx, plan, task)))
    };
    // The caller may be inside another runtime, where this one could neither wait nor end.
    std::thread::scope(|scope| {
        let waiter = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).map_err(failed)?;
        waiter.join().unwrap_or_else(|panic| Err(failure(&*panic)))
    })
}

async fn until_cancelled<T>(ctx: &Context, work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut work = pin!(work);
    loop {
        match tokio::time::timeout(CANCEL_INTERVAL, &mut work).await {
            Ok(result) => return result,
            Err(_) => ctx.check()?,
        }
    }
}

async fn collect(ctx: &Context, plan: Arc<dyn ExecutionPlan>, task: Arc<TaskContext>) -> Result<Vec<Batch>> {
    let partition = |partition: usize| {
        let (ctx, plan, task) = (ctx.clone(), plan.clone(), task.clone());
        let running = SpawnedTask::spawn(async move {
            let (mut stream, mut batches) = (plan.execute(partition, task)?, Vec::new());
            while let Some(batch) = stream.try_next().await.map_err(|error| explained(&ctx, error))? {
                ctx.check()?;
                let (_, arrays, rows) = batch.into_parts();
                batches.push(kept(&ctx, Batch { rows, arrays })?);
            }
            Ok::<_, Error>(batches)
        });
        async { running.join_unwind().await.map_err(|_| maser_engine::Error::Cancelled)? }
    };
    Ok(try_join_all((0..plan.output_partitioning().partition_count()).map(partition)).await?.concat())
}

/// DataFusion words a lack of memory in terms of its own settings.
fn explained(ctx: &Context, error: DataFusionError) -> Error {
    let limit = ctx.budget().limit();
    match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => maser_engine::Error::OutOfMemory { needed: limit, limit }.into(),
        _ => error.into(),
    }
}
