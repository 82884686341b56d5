//! The transport over loopback, with workers that are threads of the test.

mod calls;
mod refusals;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use maser_actions::nodes::transport::{Call, Handler, Message, Node, Peers};
use maser_cluster::{Cluster, Security, Worker};
use maser_engine::{Budget, Context};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
enum Request {
    /// Reply so many times, with the reply's number and the request's arrays.
    Repeat(usize),
    /// Have another worker repeat the arrays once.
    Relay(Node),
    /// Reply, and then panic.
    Panic,
}

#[derive(Debug, PartialEq)]
enum Event {
    Cancelled,
    Freed,
}

struct Parrot {
    peers: Arc<dyn Peers>,
    events: Sender<Event>,
}

impl Handler for Parrot {
    fn handle(&self, request: Message, call: &Call) -> maser_actions::Result<()> {
        match request.head()? {
            Request::Repeat(times) => {
                let outcome = (0..times).try_for_each(|time| call.reply(Message::new(&time, request.arrays.clone())?));
                if outcome.is_err() {
                    self.events.send(Event::Cancelled).ok();
                }
                Ok(outcome?)
            }
            Request::Relay(other) => {
                let relayed = Message::new(&Request::Repeat(1), request.arrays)?;
                Ok(call.reply(self.peers.send(&other, relayed, call.cancel_token()).one()?)?)
            }
            Request::Panic => {
                call.reply(request)?;
                panic!("on request")
            }
        }
    }
}

impl Drop for Parrot {
    fn drop(&mut self) {
        self.events.send(Event::Freed).ok();
    }
}

fn context() -> Context {
    Context::new(1, Budget::new(1 << 30)).unwrap()
}

fn security() -> Security {
    Security::new("the tests' secret").unwrap()
}

fn start_at(address: &str, security: &Security) -> maser_cluster::Result<(Worker, Receiver<Event>)> {
    let (events, heard) = channel();
    let parrot = move |_, peers| Ok(Arc::new(Parrot { peers, events: events.clone() }) as Arc<dyn Handler>);
    Ok((Worker::start(address, security, &context(), parrot)?, heard))
}

fn start() -> (Worker, Receiver<Event>) {
    start_at("127.0.0.1:0", &security()).unwrap()
}

fn connect(workers: &[&Worker], security: &Security) -> maser_cluster::Result<Cluster> {
    let addresses: Vec<String> = workers.iter().map(|worker| worker.address().to_string()).collect();
    Cluster::connect(&addresses, security, context().observer())
}

fn message(request: &Request) -> Message {
    Message::new(request, Vec::new()).unwrap()
}
