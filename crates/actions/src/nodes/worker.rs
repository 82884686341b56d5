//! A worker's side of a transport.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use maser_engine::spread::{Host, Registry};
use maser_engine::{Context, Level, Observer};
use maser_storage::{Confinement, Files};

use super::link::{Link, Side};
use super::transport::{Call, Fault, Handler, Message, Node, Peers};
use super::wire::{Event, Failure, Settings, unwrap, wrap};
use crate::{Error, Result};

/// The least time between two reports of progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// The most pools that are kept for later jobs.
const IDLE_POOLS: usize = 4;

/// Keeps one coordinator's tables, and runs its jobs.
pub struct Worker {
    host: Arc<Host>,
    peers: Arc<dyn Peers>,
    files: Files,
    /// Serves the errands of other nodes, none of which waits for anything.
    serving: Context,
    /// Each job has a pool to itself, since rayon never preempts and a job may wait for other nodes.
    idle: Mutex<Vec<Context>>,
}

impl Worker {
    /// The worker `node`, with the budget of `ctx` and as many threads for each job.
    pub fn new(ctx: Context, registry: Registry, node: Node, peers: Arc<dyn Peers>) -> Self {
        Self { host: Host::new(node, registry), peers, files: Files::local(), serving: ctx, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Context>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, request: Message, call: &Call) -> Result<Message> {
        let (settings, request): (Option<Settings>, _) = (request.head()?, unwrap(request)?);
        let run = |pool: &Context, formats, confinement: Option<Confinement>| {
            let files = confinement.clone().map_or_else(|| self.files.clone(), Files::confined);
            let link = Link { side: Side::Worker(Arc::clone(&self.peers), files), formats, confinement };
            let relay = Relay { call: call.clone(), reported: Mutex::new(Instant::now()) };
            let ctx = pool.with_cancel(call.cancel_token().clone()).with_observer(Arc::new(relay));
            Ok(wrap(&Event::Done, self.host.answer(&ctx.with_network(Arc::new(link)), request)?)?)
        };
        let Some(Settings { formats, confinement }) = settings else { return run(&self.serving, Arc::default(), None) };
        let spare = self.idle().pop();
        let pool = spare.map_or_else(|| Context::new(self.serving.threads(), self.serving.budget().clone()), Ok)?;
        let answer = run(&pool, formats, confinement);
        let mut idle = self.idle();
        idle.push(pool);
        idle.truncate(IDLE_POOLS);
        answer
    }
}

impl Handler for Worker {
    fn handle(&self, request: Message, call: &Call) -> Result<()> {
        let is_the_transports = |error: &Error| error.is_cancelled() || Fault::behind(error).is_some();
        Ok(call.reply(match self.answer(request, call) {
            Ok(answer) => answer,
            Err(error) if is_the_transports(&error) => return Err(error),
            Err(error) => Message::new(&Event::Failed(Failure::of(error, self.host.node())), Vec::new())?,
        })?)
    }
}

/// Sends a job's log and progress to its caller.
struct Relay {
    call: Call,
    reported: Mutex<Instant>,
}

impl Relay {
    fn send(&self, event: &Event) {
        // If nobody listens any more, the job is cancelled too.
        _ = Message::new(event, Vec::new()).and_then(|event| self.call.reply(event));
    }
}

impl Observer for Relay {
    fn log(&self, level: Level, text: &str) {
        self.send(&Event::Log(level, text.to_owned()));
    }

    fn progress(&self, task: &str, done: usize, total: usize) {
        if let Ok(mut reported) = self.reported.try_lock()
            && reported.elapsed() >= PROGRESS_INTERVAL
        {
            *reported = Instant::now();
            self.send(&Event::Progress { task: task.to_owned(), done, total });
        }
    }
}
