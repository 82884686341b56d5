//! What stands in for the network in a build without it.

use std::path::PathBuf;
use std::sync::Arc;

use maser_actions::nodes::transport::Transport;
use maser_engine::Context;

use super::Options;
use crate::Fatal;
use crate::args::refuse;
use crate::log::Log;

pub fn connect(_: &Options, _: &Arc<Log>) -> Result<Arc<dyn Transport>, Fatal> {
    refuse("cannot use workers, as this maser was built without the cluster feature")
}

pub fn serve(_: &str, _: Option<(PathBuf, PathBuf)>, _: &Options, _: &Context) -> Result<(), Fatal> {
    refuse("cannot be a worker, as this maser was built without the cluster feature")
}
