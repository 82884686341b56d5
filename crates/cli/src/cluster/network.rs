//! Joining workers, and being one.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use maser_actions::nodes;
use maser_actions::nodes::transport::Transport;
use maser_cluster::{Cluster, Error, Security, Worker};
use maser_engine::Context;

use super::Options;
use crate::Fatal;
use crate::args::refuse;
use crate::log::Log;

pub fn connect(options: &Options, log: &Arc<Log>) -> Result<Arc<dyn Transport>, Fatal> {
    let cluster = security(options).and_then(|security| Cluster::connect(&options.workers, &security, log.clone()));
    Ok(Arc::new(cluster.map_err(unless_usage)?))
}

pub fn serve(listen: &str, tls: Option<(PathBuf, PathBuf)>, options: &Options, ctx: &Context) -> Result<(), Fatal> {
    let mut security = security(options).map_err(unless_usage)?;
    if let Some((certificate, key)) = tls {
        security = security.serving(certificate, key)?;
    }
    let engine = ctx.clone();
    let worker = Worker::start(listen, &security, ctx, move |node, peers| {
        Ok(Arc::new(nodes::Worker::new(engine.clone(), maser_lang::registry(), node, peers)))
    });
    let worker = worker.map_err(unless_usage)?;
    let mut signals = crate::signals::catch()?;
    writeln!(io::stdout(), "Listening on {}", worker.address())?;
    signals.forever().next();
    worker.stop();
    Ok(())
}

fn security(options: &Options) -> Result<Security, Error> {
    let security = Security::from_env()?;
    let security = if options.private_network { security.on_private_network() } else { security };
    match &options.cluster_ca {
        Some(authority) => security.trusting(authority),
        None => Ok(security),
    }
}

/// Ends the command, as wrong usage, if the fault lies in how it was started.
fn unless_usage(error: Error) -> Error {
    match error {
        Error::NoSecret | Error::Address(_) | Error::Exposed(_) | Error::HalfTls | Error::NamedTwice { .. } => {
            refuse(error)
        }
        other => other,
    }
}
