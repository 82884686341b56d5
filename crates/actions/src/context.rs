use std::ops::Deref;
use std::sync::Arc;

use maser_engine::CancelToken;
use maser_functions::Formats;
use maser_storage::Files;

use crate::nodes::link::{Link, Side};
use crate::nodes::transport::Transport;

/// What an action may use: the engine's context, to which it dereferences, file access and formats.
#[derive(Clone)]
pub struct Context {
    engine: maser_engine::Context,
    files: Files,
    formats: Arc<Formats>,
}

impl Context {
    /// Adds file access to the engine's context.
    pub fn new(engine: maser_engine::Context, files: Files) -> Self {
        Self { engine, files, formats: Arc::default() }.linked(None)
    }

    /// The context of a job on a worker, with the formats and the file access of the session that it runs for.
    pub fn of_job(engine: &maser_engine::Context) -> Self {
        let (files, formats) = match Link::of(engine) {
            Some(Link { side: Side::Worker(_, files), formats, .. }) => (files.clone(), Arc::clone(formats)),
            _ => (Files::local(), Arc::default()),
        };
        Self { engine: engine.clone(), files, formats }
    }

    /// The same context, whose stored tables lie on these workers.
    pub fn with_workers(&self, transport: Arc<dyn Transport>) -> Self {
        self.clone().linked(Some(Side::Coordinator(transport)))
    }

    /// Has jobs run with this context's settings, by way of `side` or else of the link that its engine has.
    fn linked(mut self, side: Option<Side>) -> Self {
        if let Some(side) = side.or_else(|| Some(Link::of(&self.engine)?.side.clone())) {
            let (formats, confinement) = (Arc::clone(&self.formats), self.files.confinement().cloned());
            self.engine = self.engine.with_network(Arc::new(Link { side, formats, confinement }));
        }
        self
    }

    /// The only way by which an action reaches files.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The formats that columns may name.
    pub fn formats(&self) -> &Formats {
        &self.formats
    }

    /// The same context, with a session's own formats.
    pub fn with_formats(&self, formats: Arc<Formats>) -> Self {
        Self { formats, ..self.clone() }.linked(None)
    }

    /// The same files, formats and workers, with other threads or another log.
    pub fn with_engine(&self, engine: maser_engine::Context) -> Self {
        Self { engine, ..self.clone() }.linked(Link::of(self).map(|link| link.side.clone()))
    }

    /// The same context, with other file access.
    pub fn with_files(&self, files: Files) -> Self {
        Self { files, ..self.clone() }.linked(None)
    }

    /// The same context, stopped by another token.
    pub fn with_cancel(&self, cancel: CancelToken) -> Self {
        Self { engine: self.engine.with_cancel(cancel), ..self.clone() }
    }
}

impl Deref for Context {
    type Target = maser_engine::Context;

    fn deref(&self) -> &Self::Target {
        &self.engine
    }
}
