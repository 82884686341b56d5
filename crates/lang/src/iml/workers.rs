//! The way from MAPREDUCE to the workers.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt8Array};
use arrow::datatypes::UInt8Type;
use maser_engine::spread::{self, Answer, Cargo, Delivery, Job, Node};
use maser_engine::{Context, Error, Result};
use maser_iml::{Cause, Settings, Workers};
use serde::{Deserialize, Serialize};

use super::host::{Shared, own};

/// The workers, and the mappers that each is to run.
pub(super) struct Mappers {
    ctx: Context,
    nodes: Vec<Node>,
    threads: Vec<usize>,
}

impl Mappers {
    /// Without a count of threads for each, they have their own.
    pub(super) fn find(ctx: &Context, threads: Option<usize>) -> Result<Self> {
        let nodes = ctx.workers()?;
        let threads = match threads {
            Some(threads) => vec![threads; nodes.len()],
            None => spread::statuses(ctx, &nodes)?.iter().map(|status| status.threads).collect(),
        };
        Ok(Self { ctx: ctx.clone(), nodes, threads })
    }
}

impl Workers for Mappers {
    fn threads(&self) -> &[usize] {
        &self.threads
    }

    fn map(&self, request: Vec<u8>) -> maser_iml::Result<Vec<Vec<u8>>> {
        let cargo = Cargo { arrays: vec![as_array(&self.ctx, request).map_err(own)?], ..Cargo::default() };
        let requests =
            self.nodes.iter().enumerate().map(|(worker, node)| (node.clone(), Map { worker }, cargo.clone()));
        let replies = spread::run(&self.ctx, requests.collect()).map_err(own)?.replies;
        Ok(replies.into_iter().map(|((), arrays)| bytes_of(&arrays).to_vec()).collect())
    }
}

/// Runs one worker's mappers. The request and the reply are each one array of bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Map {
    worker: usize,
}

impl Job for Map {
    const NAME: &'static str = "map";
    type Reply = ();

    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<()>> {
        let formats = Arc::new(maser_actions::Context::of_job(ctx).formats().clone());
        let threads = ctx.threads();
        let settings = Settings { threads, system_threads: threads, formats, resources: Shared::new(ctx, None) };
        match maser_iml::run_mappers(bytes_of(&delivery.arrays), self.worker, settings) {
            Ok(reply) => Ok(Answer { arrays: vec![as_array(ctx, reply)?], ..Answer::of(()) }),
            Err(error) if matches!(error.cause(), Cause::Cancelled) => Err(Error::Cancelled),
            Err(error) => Err(Error::Source(Box::new(error))),
        }
    }
}

fn as_array(ctx: &Context, bytes: Vec<u8>) -> Result<ArrayRef> {
    let array = UInt8Array::from(bytes);
    ctx.budget().claim(&array).map(|()| Arc::new(array) as ArrayRef)
}

fn bytes_of(arrays: &[ArrayRef]) -> &[u8] {
    arrays[0].as_primitive::<UInt8Type>().values()
}
