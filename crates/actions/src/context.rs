use std::ops::Deref;
use std::sync::Arc;

use maser_engine::CancelToken;
use maser_functions::Formats;
use maser_storage::Files;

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
        Self { engine, files, formats: Arc::default() }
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
        Self { formats, ..self.clone() }
    }

    /// The same files and formats, with other threads or another log.
    pub fn with_engine(&self, engine: maser_engine::Context) -> Self {
        Self { engine, ..self.clone() }
    }

    /// The same context, with other file access.
    pub fn with_files(&self, files: Files) -> Self {
        Self { files, ..self.clone() }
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
