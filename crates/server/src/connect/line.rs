//! Messages in order, both ways, between threads that block and a WebSocket.

use std::io::{self, ErrorKind};
use std::time::Duration;

use bytes::Bytes;
use futures::{Sink, SinkExt, Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::task::unconstrained;
use tokio::time::timeout;

/// The longest message that either side takes.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// A side with nothing to say sends an empty message this often, so that silence means that it has gone.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Few, so that an urgent message does not wait long.
const OUTBOX_MESSAGES: usize = 4;

/// Sends messages, from any thread. The connection closes when the last clone is dropped.
#[derive(Clone)]
pub struct Sender(mpsc::Sender<Vec<u8>>);

/// Receives messages.
pub struct Receiver(mpsc::Receiver<io::Result<Bytes>>);

/// The socket's ends of the two queues.
pub(super) struct Pump {
    outbox: mpsc::Receiver<Vec<u8>>,
    inbox: mpsc::Sender<io::Result<Bytes>>,
}

impl Sender {
    /// Waits for room, and fails if the connection has ended. A message must not be empty.
    pub fn send(&self, message: Vec<u8>) -> io::Result<()> {
        wait(self.0.send(message)).map_err(|_| closed())
    }
}

impl Receiver {
    /// Waits for the next message. The first error says why the connection ended.
    pub fn receive(&mut self) -> io::Result<Bytes> {
        wait(self.0.recv()).unwrap_or_else(|| Err(closed()))
    }
}

/// Unlike Tokio's own blocking calls, this may be used on a thread of another runtime, such as that of a query.
fn wait<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(unconstrained(future))
}

fn closed() -> io::Error {
    io::Error::new(ErrorKind::ConnectionAborted, "the connection was closed")
}

/// The socket is not read while `inbox_messages` wait to be received.
pub(super) fn open(inbox_messages: usize) -> (Sender, Receiver, Pump) {
    let ((sender, outbox), (inbox, receiver)) = (mpsc::channel(OUTBOX_MESSAGES), mpsc::channel(inbox_messages));
    (Sender(sender), Receiver(receiver), Pump { outbox, inbox })
}

impl Pump {
    /// Moves messages until the senders are gone, the socket fails, or it is silent for longer than `patience` says.
    /// `contents` gives a frame's message, which is empty for one that has none.
    pub(super) async fn run<M: From<Vec<u8>>, E>(
        self,
        socket: impl Stream<Item = Result<M, E>> + Sink<M>,
        contents: impl Fn(Result<M, E>) -> io::Result<Bytes>,
        patience: impl Fn() -> Duration,
    ) -> ErrorKind {
        let Self { mut outbox, inbox } = self;
        let (sink, stream) = socket.split();
        let ending = tokio::select! {
            ending = read(stream.map(contents), &inbox, patience) => ending,
            () = write(sink, &mut outbox) => closed(),
        };
        drop(outbox);
        let kind = ending.kind();
        _ = inbox.send(Err(ending)).await;
        kind
    }
}

async fn read(
    mut messages: impl Stream<Item = io::Result<Bytes>> + Unpin,
    inbox: &mpsc::Sender<io::Result<Bytes>>,
    patience: impl Fn() -> Duration,
) -> io::Error {
    // Beats are counted, and not the clock, so that a process that was suspended does not blame its peer.
    let mut silence = Duration::ZERO;
    while silence < patience() {
        match timeout(HEARTBEAT, messages.next()).await {
            Err(_) => silence += HEARTBEAT,
            Ok(None) => return closed(),
            Ok(Some(Err(ending))) => return ending,
            Ok(Some(Ok(message))) => {
                silence = Duration::ZERO;
                if !message.is_empty() && inbox.send(Ok(message)).await.is_err() {
                    return closed();
                }
            }
        }
    }
    io::Error::new(ErrorKind::TimedOut, format!("nothing was heard for {} seconds", silence.as_secs()))
}

async fn write<M: From<Vec<u8>>>(mut sink: impl Sink<M> + Unpin, outbox: &mut mpsc::Receiver<Vec<u8>>) {
    while let Some(message) = timeout(HEARTBEAT, outbox.recv()).await.unwrap_or(Some(Vec::new())) {
        if sink.feed(message.into()).await.is_err() || outbox.is_empty() && sink.flush().await.is_err() {
            // The reader may still learn the reason.
            return std::future::pending().await;
        }
    }
}
