//! The server's side of reading a client's files, in few round trips.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use serde_bytes::ByteBuf;

use super::protocol::{Answer, MESSAGE_BYTES, Opened, Question};
use super::{Client, senseless};
use crate::Result;
use crate::files::Object;

/// The most that one session's open files hold in all, and that one of them does.
const MOST_HELD_BYTES: usize = 32 << 20;
const MOST_FILE_BYTES: usize = 256 << 10;
const MOST_PATHS_IN_MESSAGE: usize = 256;
/// How many messages of contents one reader has on their way.
const WINDOW: usize = 16;

/// One version of a file. Its end came with the opening: a footer at least, and all of a small file.
pub(in crate::files) struct ClientFile {
    client: Arc<Client>,
    tail: Bytes,
}

impl Client {
    pub(in crate::files) fn object(self: &Arc<Self>, path: &str) -> Result<Object> {
        self.objects(&[path.to_owned()])?.pop().ok_or_else(|| senseless(path))?
    }

    /// Opens any number of files in one round trip.
    pub(in crate::files) fn objects(self: &Arc<Self>, paths: &[String]) -> Result<Vec<Result<Object>>> {
        let Some(first) = paths.first() else { return Ok(Vec::new()) };
        let room = MOST_HELD_BYTES.saturating_sub(self.held_bytes.load(Ordering::Relaxed));
        let most_bytes = (room / paths.len()).min(MOST_FILE_BYTES);
        let groups = paths.chunks((MESSAGE_BYTES / most_bytes.max(1)).min(MOST_PATHS_IN_MESSAGE));
        let open = |group: &[String]| Question::Open { paths: group.to_vec(), most_bytes: most_bytes as u64 };
        let answers: Vec<Vec<Answer<Opened>>> = self.ask_all(first, &Vec::from_iter(groups.map(open)))?;
        let mut answers = answers.into_iter().flatten();
        let object = |path: &String| {
            let Opened { size, version, tail } = answers.next().ok_or_else(|| senseless(path))??;
            if tail.len() > most_bytes || tail.len() as u64 > size {
                return Err(senseless(path));
            }
            self.held_bytes.fetch_add(tail.len(), Ordering::Relaxed);
            let file = ClientFile { client: Arc::clone(self), tail: tail.into_vec().into() };
            Ok(Object::of_client(file, path, size, version))
        };
        Ok(paths.iter().map(object).collect())
    }
}

impl ClientFile {
    /// `object` is the one that has this.
    pub fn read_ranges(&self, object: &Object, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let (size, held_from) = (object.size(), object.size() - self.tail.len() as u64);
        let ranges: Vec<_> = ranges.iter().map(|range| range.start..range.end.min(size)).collect();
        if ranges.iter().all(|range| (held_from..=range.end).contains(&range.start)) {
            let held = |offset: u64| (offset - held_from) as usize;
            return Ok(ranges.iter().map(|range| self.tail.slice(held(range.start)..held(range.end))).collect());
        }
        let mut contents = vec![Vec::new(); ranges.len()];
        let mut messages = messages(&ranges).peekable();
        while messages.peek().is_some() {
            let window: Vec<Vec<Piece>> = messages.by_ref().take(WINDOW).collect();
            let read = |pieces: &Vec<Piece>| Question::Read {
                path: object.path().to_owned(),
                version: object.version().to_owned(),
                ranges: pieces.iter().map(|(_, range)| range.clone()).collect(),
            };
            let answers: Vec<Vec<ByteBuf>> =
                self.client.ask_all(object.path(), &Vec::from_iter(window.iter().map(read)))?;
            let mut answers = answers.into_iter().flatten();
            for (owner, range) in window.into_iter().flatten() {
                let bytes = answers.next().filter(|bytes| bytes.len() as u64 == range.end - range.start);
                contents[owner].extend_from_slice(&bytes.ok_or_else(|| senseless(object.path()))?);
            }
        }
        Ok(contents.into_iter().map(Bytes::from).collect())
    }
}

impl Drop for ClientFile {
    fn drop(&mut self) {
        self.client.held_bytes.fetch_sub(self.tail.len(), Ordering::Relaxed);
    }
}

/// A part of the range that has this position among those asked for.
type Piece = (usize, Range<u64>);

/// Cuts long ranges, and packs short ones together.
fn messages(ranges: &[Range<u64>]) -> impl Iterator<Item = Vec<Piece>> {
    let most = MESSAGE_BYTES as u64;
    let pieces = ranges.iter().enumerate().flat_map(move |(owner, range)| {
        range.clone().step_by(MESSAGE_BYTES).map(move |start| (owner, start..start + most.min(range.end - start)))
    });
    let mut pieces = pieces.peekable();
    std::iter::from_fn(move || {
        let (mut message, mut room) = (Vec::new(), most);
        while let Some(piece) = pieces.next_if(|(_, range)| range.end - range.start <= room) {
            room -= piece.1.end - piece.1.start;
            message.push(piece);
        }
        (!message.is_empty()).then_some(message)
    })
}
