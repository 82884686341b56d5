//! The jobs and recipes that a worker knows by name.

use std::collections::HashMap;
use std::sync::Arc;

use super::job::encode;
use super::{Answer, Delivery, Job, Key, Message, Recipe, errands, garbled};
use crate::{Context, Result, Source};

type RunJob = fn(&Context, u64, &[u8], Delivery) -> Result<Message>;
type OpenSource = fn(&Context, &[u8], Delivery) -> Result<Arc<dyn Source>>;

/// The jobs that a worker can run and the sources that it can open. The default has the engine's own.
#[derive(Clone, Debug)]
pub struct Registry {
    jobs: HashMap<&'static str, RunJob>,
    recipes: HashMap<&'static str, OpenSource>,
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self { jobs: HashMap::new(), recipes: HashMap::new() };
        errands::register(&mut registry);
        crate::build::spread::register(&mut registry);
        crate::fetch::register(&mut registry);
        crate::source::register(&mut registry);
        crate::stats::register(&mut registry);
        registry.question::<crate::partial::Rows>();
        registry.question::<crate::stream::Skewed>();
        crate::table::register(&mut registry);
        registry
    }
}

impl Registry {
    /// Adds a job.
    ///
    /// # Panics
    /// If another has its name.
    pub fn job<J: Job>(&mut self) {
        let run: RunJob = |ctx, call, job, delivery| {
            let job: J = rmp_serde::from_slice(job).map_err(garbled)?;
            let Answer { reply, arrays, kept } = job.run(ctx, delivery)?;
            let keep = |(output, kept)| ctx.host()?.keep(ctx, Key { call, output }, kept);
            let receipts = kept.into_iter().enumerate().map(keep).collect::<Result<Vec<_>>>()?;
            Ok(Message { head: encode(&receipts, &reply)?, arrays })
        };
        assert!(self.jobs.insert(J::NAME, run).is_none(), "two jobs are named {}", J::NAME);
    }

    /// Adds a recipe.
    ///
    /// # Panics
    /// If another has its name.
    pub fn recipe<R: Recipe>(&mut self) {
        let open: OpenSource =
            |ctx, recipe, delivery| rmp_serde::from_slice::<R>(recipe).map_err(garbled)?.open(ctx, delivery);
        assert!(self.recipes.insert(R::NAME, open).is_none(), "two recipes are named {}", R::NAME);
    }

    pub(super) fn run(&self, ctx: &Context, name: &str, call: u64, job: &[u8], delivery: Delivery) -> Result<Message> {
        self.jobs.get(name).ok_or_else(|| unknown(name))?(ctx, call, job, delivery)
    }

    pub(super) fn open(&self, ctx: &Context, name: &str, recipe: &[u8], delivery: Delivery) -> Result<Arc<dyn Source>> {
        self.recipes.get(name).ok_or_else(|| unknown(name))?(ctx, recipe, delivery)
    }
}

fn unknown(name: &str) -> crate::Error {
    garbled(format!("this build of the worker lacks `{name}`"))
}
