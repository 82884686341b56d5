//! A message, and its bytes.
//!
//! The bytes are the length of an outline, the outline, the head, and one Arrow IPC stream for each array and each
//! distinct dictionary. They may be cut anywhere on the way.

use std::sync::Arc;

use ahash::AHashMap;
use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, RecordBatch};
use arrow::buffer::{Buffer, MutableBuffer};
use arrow::datatypes::{Field, Schema, UInt16Type};
use arrow::error::ArrowError;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Fault;

/// A head of any serializable type, and arrays of any types and lengths.
///
/// Every bit arrives, those of NaNs and under nulls too. Each array arrives in memory of its own, which no budget
/// counts yet. Stored text that shares a dictionary within a message still shares it, and the dictionary goes once.
#[derive(Clone, Debug)]
pub struct Message {
    head: Buffer,
    /// The arrays. Each costs some microseconds, whatever its length.
    pub arrays: Vec<ArrayRef>,
}

#[derive(Serialize, Deserialize)]
struct Outline {
    /// The bytes of the head, and then of each stream.
    lengths: Vec<usize>,
    /// For each array its stream, and that of its dictionary.
    arrays: Vec<(usize, Option<usize>)>,
}

impl Message {
    /// A message of this head and these arrays.
    pub fn new(head: &impl Serialize, arrays: Vec<ArrayRef>) -> Result<Self, Fault> {
        // MessagePack, since JSON has neither NaN nor infinity.
        Ok(Self { head: Buffer::from_vec(rmp_serde::to_vec_named(head).map_err(Fault::garbled)?), arrays })
    }

    /// Reads the head.
    pub fn head<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        rmp_serde::from_slice(&self.head).map_err(Fault::garbled)
    }

    /// For a transport: the bytes, in pieces that share the arrays' memory.
    pub fn encode(&self) -> Result<Vec<Buffer>, Fault> {
        let (mut streams, mut dictionaries) = (Vec::new(), AHashMap::new());
        let mut add = |array: ArrayRef| {
            streams.push(array);
            streams.len() - 1
        };
        let place = |array: &ArrayRef| match array.as_dictionary_opt::<UInt16Type>() {
            Some(text) => {
                let entries = text.values();
                let known = dictionaries.entry(Arc::as_ptr(entries).addr()).or_insert_with(|| add(entries.clone()));
                (add(Arc::new(text.keys().clone())), Some(*known))
            }
            None => (add(without_others_text(array)), None),
        };
        let arrays = self.arrays.iter().map(place).collect();
        let (mut lengths, mut body) = (vec![self.head.len()], vec![self.head.clone()]);
        for array in streams {
            let pieces = write_stream(array).map_err(Fault::garbled)?;
            lengths.push(pieces.iter().map(Buffer::len).sum());
            body.extend(pieces);
        }
        let outline = rmp_serde::to_vec(&Outline { lengths, arrays }).map_err(Fault::garbled)?;
        let start = [&(outline.len() as u64).to_le_bytes()[..], &outline].concat();
        Ok([Buffer::from_vec(start)].into_iter().chain(body).collect())
    }

    fn assemble(outline: &Outline, mut parts: impl Iterator<Item = Buffer>) -> Result<Self, ArrowError> {
        let head = parts.next().unwrap_or_default();
        let streams: Vec<ArrayRef> = parts.map(read_stream).collect::<Result<_, _>>()?;
        let stream = |number: usize| streams.get(number).ok_or_else(cut_short);
        let array = |&(values, entries): &(usize, Option<usize>)| -> Result<ArrayRef, ArrowError> {
            let Some(entries) = entries else { return stream(values).cloned() };
            let codes = stream(values)?.as_primitive_opt::<UInt16Type>().ok_or_else(cut_short)?;
            Ok(Arc::new(DictionaryArray::try_new(codes.clone(), stream(entries)?.clone())?))
        };
        Ok(Self { head, arrays: outline.arrays.iter().map(array).collect::<Result<_, _>>()? })
    }
}

/// A slice of views shares its buffers with other rows, whose text need not travel.
fn without_others_text(array: &ArrayRef) -> ArrayRef {
    let has_slack = |buffers: &[Buffer], used: usize| buffers.iter().map(Buffer::len).sum::<usize>() > used;
    match (array.as_string_view_opt(), array.as_binary_view_opt()) {
        (Some(views), _) if has_slack(views.data_buffers(), views.total_buffer_bytes_used()) => Arc::new(views.gc()),
        (_, Some(views)) if has_slack(views.data_buffers(), views.total_buffer_bytes_used()) => Arc::new(views.gc()),
        _ => array.clone(),
    }
}

fn write_stream(array: ArrayRef) -> Result<Vec<Buffer>, ArrowError> {
    let schema = Arc::new(Schema::new(vec![Field::new("", array.data_type().clone(), true)]));
    let mut encoder = StreamEncoder::try_new(&schema)?;
    let mut pieces = encoder.encode(&RecordBatch::try_new(schema, vec![array])?)?;
    pieces.extend(encoder.finish()?);
    Ok(pieces)
}

fn read_stream(mut bytes: Buffer) -> Result<ArrayRef, ArrowError> {
    let batch = StreamDecoder::new().decode(&mut bytes)?;
    batch.and_then(|batch| batch.into_parts().1.pop()).ok_or_else(cut_short)
}

fn cut_short() -> ArrowError {
    ArrowError::IpcError("an array is missing".to_owned())
}

/// For a transport: makes messages of their bytes, copying each byte once.
#[derive(Default)]
pub struct Decoder {
    /// The parts of the next message that are complete: the outline's length, the outline, and what that lists.
    parts: Vec<Buffer>,
    outline: Option<Outline>,
    current: MutableBuffer,
}

impl Decoder {
    /// Takes the next bytes, and gives the messages that they complete.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<Vec<Message>, Fault> {
        let mut messages = Vec::new();
        loop {
            let Some(length) = self.next_length()? else {
                let Self { parts, outline, .. } = std::mem::take(self);
                let message = outline.map(|outline| Message::assemble(&outline, parts.into_iter().skip(2)));
                messages.extend(message.transpose().map_err(Fault::garbled)?);
                continue;
            };
            let wanted = length - self.current.len();
            self.current.reserve(wanted);
            let (taken, rest) = bytes.split_at(wanted.min(bytes.len()));
            self.current.extend_from_slice(taken);
            bytes = rest;
            if self.current.len() < length {
                return Ok(messages);
            }
            self.parts.push(std::mem::take(&mut self.current).into());
        }
    }

    /// Whether the bytes so far end with a whole message.
    pub fn is_between_messages(&self) -> bool {
        self.parts.is_empty() && self.current.is_empty()
    }

    /// The length of the part that is being read, or `None` if the message is complete.
    fn next_length(&mut self) -> Result<Option<usize>, Fault> {
        Ok(match &self.parts[..] {
            [] => Some(size_of::<u64>()),
            [length] => Some(u64::from_le_bytes(length[..].try_into().map_err(Fault::garbled)?) as usize),
            [_, outline, rest @ ..] => {
                if self.outline.is_none() {
                    self.outline = Some(rmp_serde::from_slice(outline).map_err(Fault::garbled)?);
                }
                self.outline.as_ref().and_then(|outline| outline.lengths.get(rest.len()).copied())
            }
        })
    }
}
