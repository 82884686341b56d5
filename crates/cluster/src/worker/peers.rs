//! A worker's way to the others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion_distributed::grpc::BoxCloneSyncChannel;
use maser_actions::nodes::transport::{Fault, Message, Node, Peers, Replies};
use maser_engine::CancelToken;
use tokio::runtime::Handle;

use crate::Security;
use crate::dial::{Route, exchange};
use crate::frames::{Traffic, deliver};

/// One seat's connections, each made when it is first needed.
pub(super) struct Neighbours {
    /// This worker, as messages name it.
    caller: Arc<str>,
    security: Security,
    runtime: Handle,
    traffic: Arc<Traffic>,
    /// The connection to each address, and the incarnation that it was made for.
    channels: Mutex<HashMap<Arc<str>, (u64, BoxCloneSyncChannel)>>,
}

impl Neighbours {
    pub fn new(own: &Node, security: Security, runtime: Handle, traffic: Arc<Traffic>) -> Self {
        Self { caller: format!("worker {own}").into(), security, runtime, traffic, channels: Mutex::default() }
    }

    fn channel(&self, node: &Node) -> Result<BoxCloneSyncChannel, Fault> {
        let mut channels = self.channels.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, channel)) = channels.get(&node.address).filter(|(known, _)| *known == node.incarnation) {
            return Ok(channel.clone());
        }
        let refused =
            |cause| Fault::Failed { node: node.clone(), reason: format!("its peers may not call it: {cause}") };
        let _inside = self.runtime.enter();
        let channel = Route::new(&node.address, &self.security).map_err(refused)?.channel();
        channels.insert(node.address.clone(), (node.incarnation, channel.clone()));
        Ok(channel)
    }
}

impl Peers for Neighbours {
    fn send(&self, node: &Node, request: Message, cancel: &CancelToken) -> Replies {
        let (replies, inlet) = Replies::single(cancel);
        let frames =
            self.channel(node).and_then(|channel| Ok(exchange(channel, node, self.traffic.outgoing(&request)?)));
        let (caller, node, traffic) = (self.caller.clone(), node.clone(), self.traffic.clone());
        self.runtime
            .spawn(async move { inlet.end(async { deliver(frames?, &caller, &node, &inlet, &traffic).await }.await) });
        replies
    }
}
