//! An answer on the wire: the bytes of its replies, and then a record of how it ended.
//!
//! A stream that stops before that record is a fault, so nothing that goes wrong can pass for the end of data.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::buffer::{Buffer, ScalarBuffer};
use arrow_flight::FlightData;
use bytes::{Bytes, BytesMut};
use futures::{Stream, StreamExt};
use maser_actions::nodes::transport::{Decoder, Fault, Inlet, Message, Node};
use serde::{Deserialize, Serialize};

/// Small enough to stay in the cache through the copies that gRPC makes, and far below its limits.
const CHUNK_BYTES: usize = 256 << 10;
/// Pieces below this are cheaper to join than to send one by one.
const SMALL_BYTES: usize = 16 << 10;

/// The bytes of one message.
pub(crate) type Chunks = Vec<Bytes>;

pub(crate) enum Frame {
    Bytes(Bytes),
    /// An [`Ending`], as JSON.
    End(Bytes),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Ending {
    pub outcome: Result<(), Fault>,
    /// What the node has exchanged with its peers and not yet reported.
    pub traffic: u64,
}

/// A count of the bytes of messages.
#[derive(Default)]
pub(crate) struct Traffic(AtomicU64);

impl Traffic {
    pub fn add(&self, bytes: u64) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn take(&self) -> u64 {
        self.0.swap(0, Ordering::Relaxed)
    }

    /// A request's bytes, which are counted.
    pub fn outgoing(&self, request: &Message) -> Result<Chunks, Fault> {
        let pieces = request.encode()?;
        self.add(pieces.iter().map(|piece| piece.len() as u64).sum());
        Ok(chunks(pieces))
    }
}

impl From<Ending> for Frame {
    fn from(ending: Ending) -> Self {
        Self::End(json(&ending).into())
    }
}

impl From<Frame> for FlightData {
    fn from(frame: Frame) -> Self {
        match frame {
            Frame::Bytes(bytes) => Self::new().with_data_body(bytes),
            Frame::End(ending) => Self::new().with_app_metadata(ending),
        }
    }
}

impl From<FlightData> for Frame {
    fn from(data: FlightData) -> Self {
        if data.app_metadata.is_empty() { Self::Bytes(data.data_body) } else { Self::End(data.app_metadata) }
    }
}

pub(crate) fn json(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(record).expect("a record of text and integers is valid JSON")
}

/// The same memory, as gRPC takes it.
pub(crate) fn shared(buffer: Buffer) -> Bytes {
    Bytes::from_owner(ScalarBuffer::<u8>::from(buffer))
}

/// Cuts large pieces without copying them, and joins small ones.
pub(crate) fn chunks(pieces: Vec<Buffer>) -> Chunks {
    let (mut chunks, mut joined) = (Vec::new(), BytesMut::new());
    for piece in pieces {
        let is_small = piece.len() < SMALL_BYTES;
        if !joined.is_empty() && (!is_small || joined.len() + piece.len() > CHUNK_BYTES) {
            chunks.push(joined.split().freeze());
        }
        if is_small {
            joined.extend_from_slice(&piece);
        } else {
            let whole = shared(piece);
            chunks.extend(whole.chunks(CHUNK_BYTES).map(|chunk| whole.slice_ref(chunk)));
        }
    }
    chunks.extend((!joined.is_empty()).then(|| joined.freeze()));
    chunks
}

/// Passes a node's replies to `inlet` until they end or nobody waits for them, and says how they ended.
pub(crate) async fn deliver(
    frames: impl Stream<Item = Result<Frame, String>>,
    caller: &str,
    node: &Node,
    inlet: &Inlet,
    traffic: &Traffic,
) -> Result<(), Fault> {
    let unanswered = |reason| Fault::Unanswered { caller: caller.to_owned(), node: node.clone(), reason };
    let passing = async {
        let (mut frames, mut decoder) = (pin!(frames), Decoder::default());
        let mut outcome = Err(unanswered("the replies stopped short".to_owned()));
        while let Some(frame) = frames.next().await {
            match frame.map_err(unanswered)? {
                Frame::Bytes(bytes) => {
                    traffic.add(bytes.len() as u64);
                    for reply in decoder.feed(&bytes)? {
                        inlet.put(reply).await?;
                    }
                }
                Frame::End(record) => {
                    let ending: Ending = serde_json::from_slice(&record).map_err(Fault::garbled)?;
                    traffic.add(ending.traffic);
                    outcome = ending.outcome;
                }
            }
        }
        outcome?;
        if decoder.is_between_messages() { Ok(()) } else { Err(Fault::garbled("the last reply is cut short")) }
    };
    tokio::select! {
        outcome = passing => outcome,
        () = inlet.abandoned() => Err(Fault::Cancelled),
    }
}

/// The fault of an incarnation that is over.
pub(crate) fn gone(node: &Node) -> Fault {
    Fault::Lost { node: node.clone(), reason: "it has stopped, or started again empty".to_owned() }
}
