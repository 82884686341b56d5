//! What a worker keeps for each coordinator, and how it answers a request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::stream::{self, BoxStream, StreamExt};
use maser_actions::nodes::transport::{Call, Fault, Handler, Message, NewHandler, Node};
use maser_engine::{CancelToken, Level, Observer};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::peers::Neighbours;
use crate::Security;
use crate::frames::{Ending, Frame, Traffic, chunks, gone};
use crate::runtime::wait;

/// The replies of one request that may wait for the network.
const QUEUE_LENGTH: usize = 2;

/// The handlers of a worker, by incarnation.
pub(crate) struct Seats {
    security: Security,
    log: Arc<dyn Observer>,
    new_handler: Box<NewHandler>,
    taken: Mutex<HashMap<u64, Seat>>,
    runtime: Handle,
}

#[derive(Clone)]
struct Seat {
    handler: Arc<dyn Handler>,
    traffic: Arc<Traffic>,
}

/// A coordinator's hold on a seat. Dropping it frees the seat's tables.
pub(super) struct Ticket {
    pub node: Node,
    coordinator: String,
    seats: Arc<Seats>,
}

struct CancelOnDrop(CancelToken);

impl Seats {
    /// This needs the worker's runtime.
    pub(super) fn new(security: Security, log: Arc<dyn Observer>, new_handler: Box<NewHandler>) -> Self {
        Self { security, log, new_handler, taken: Mutex::default(), runtime: Handle::current() }
    }

    /// Seats a coordinator that knows this worker as `address`.
    pub(super) fn take(self: &Arc<Self>, address: &str, coordinator: String) -> maser_actions::Result<Ticket> {
        let node = Node { address: address.into(), incarnation: Uuid::new_v4().as_u64_pair().1 };
        let traffic = Arc::<Traffic>::default();
        let peers = Neighbours::new(&node, self.security.clone(), self.runtime.clone(), traffic.clone());
        let handler = (self.new_handler)(node.clone(), Arc::new(peers))?;
        self.taken().insert(node.incarnation, Seat { handler, traffic });
        self.note(format!("the coordinator at {coordinator} has joined"), None);
        Ok(Ticket { node, coordinator, seats: self.clone() })
    }

    pub(super) fn has(&self, node: &Node) -> bool {
        self.taken().contains_key(&node.incarnation)
    }

    /// Starts to answer a request. Dropping the answer cancels the work.
    pub fn answer(&self, node: Node, request: Message) -> BoxStream<'static, Frame> {
        let Some(Seat { handler, traffic }) = self.taken().get(&node.incarnation).cloned() else {
            return stream::iter([Ending { outcome: Err(gone(&node)), traffic: 0 }.into()]).boxed();
        };
        let (sender, receiver) = mpsc::channel::<Vec<Frame>>(QUEUE_LENGTH);
        let send = move |frames| wait(sender.send(frames)).map_err(|_| Fault::Cancelled);
        let (cancel, reply) = (CancelToken::default(), send.clone());
        let call =
            Call::new(cancel.clone(), move |pieces| reply(chunks(pieces).into_iter().map(Frame::Bytes).collect()));
        self.runtime.spawn_blocking(move || {
            let outcome = call.run(&node, &*handler, request);
            send(vec![Ending { outcome, traffic: traffic.take() }.into()])
        });
        // The ending closes the stream, since the handler may have left a clone of its call somewhere.
        let next = async |state: Option<(mpsc::Receiver<Vec<Frame>>, CancelOnDrop)>| {
            let (mut receiver, cancel) = state?;
            let frames = receiver.recv().await?;
            let goes_on = !matches!(frames.last(), Some(Frame::End(_)));
            Some((stream::iter(frames), goes_on.then_some((receiver, cancel))))
        };
        stream::unfold(Some((receiver, CancelOnDrop(cancel))), next).flatten().boxed()
    }

    /// Frees a seat and writes to the log, off the threads that answer pings: either can take long.
    fn note(&self, text: String, freed: Option<Seat>) {
        let log = self.log.clone();
        self.runtime.spawn_blocking(move || {
            drop(freed);
            log.log(Level::Note, &text);
        });
    }

    fn taken(&self) -> MutexGuard<'_, HashMap<u64, Seat>> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let seat = self.seats.taken().remove(&self.node.incarnation);
        self.seats.note(format!("the coordinator at {} has left, and its tables are freed", self.coordinator), seat);
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
