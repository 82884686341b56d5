//! The steps of a write, which this process takes itself or has its client take.

use std::io::{self, Write};
use std::sync::Arc;

use maser_engine::Context;

use super::client::{Publication, Step, Upload};
use super::{Files, signature, staged, staging, turn};
use crate::{Error, Result};

/// A place where files are written out of sight. Dropping it, and its files, removes all that was not published.
pub(crate) enum Staging {
    Own(staging::Staging),
    Client(Arc<Upload>),
}

/// A file being written.
pub(crate) enum StagedFile {
    Own(staged::StagedFile),
    Client(Arc<Upload>, usize),
}

/// The sole right to change the destination, among maser's writers, until it is dropped.
///
/// The name of a file in a folder is its path from there, and may have sub-folders.
pub(crate) enum Turn<'a> {
    Own(turn::Turn<'a>),
    Client(ClientTurn<'a>),
}

pub(crate) struct ClientTurn<'a>(&'a Upload);

impl Files {
    /// Prepares to write `dest`, whose parent folders need not exist yet.
    pub(crate) fn stage(&self, dest: &str) -> Result<Staging> {
        match self.client(dest) {
            Some(client) => client.stage(dest).map(|upload| Staging::Client(Arc::new(upload))),
            None => self.stage_here(dest).map(Staging::Own),
        }
    }
}

impl Staging {
    /// The file with this number, which is made at its first write.
    pub fn file(&self, number: usize) -> StagedFile {
        match self {
            Self::Own(staging) => StagedFile::Own(staging.file(number)),
            Self::Client(upload) => StagedFile::Client(Arc::clone(upload), number),
        }
    }

    /// Makes the destination's parent folders, and waits until no other writer is publishing in them.
    pub fn take_turn(&self, ctx: &Context) -> Result<Turn<'_>> {
        match self {
            Self::Own(staging) => staging.take_turn(ctx).map(Turn::Own),
            Self::Client(upload) => upload.take(Step::TakeTurn).map(|_| Turn::Client(ClientTurn(upload))),
        }
    }

    /// The next file, made of the destination's bytes and then those of the file with this number.
    pub(super) fn after_old(&self, files: &Files, number: usize) -> Result<StagedFile> {
        match self {
            Self::Own(staging) => staging.after_old(files, number)?,
            Self::Client(upload) => _ = upload.take(Step::AfterOld(number))?,
        }
        Ok(self.file(number + 1))
    }
}

impl StagedFile {
    /// Puts what was written on this machine's disk, and gives up the descriptor.
    pub fn sync(&mut self) -> io::Result<()> {
        match self {
            Self::Own(file) => file.sync(),
            Self::Client(..) => Ok(()),
        }
    }

    /// Waits for the syncs that it has started, and gives up the descriptor.
    pub(super) fn close(self) -> io::Result<()> {
        match self {
            Self::Own(file) => file.close().map(drop),
            Self::Client(..) => Ok(()),
        }
    }

    /// Whether the file system took the signature.
    pub(super) fn sign(&mut self, text: &str) -> io::Result<bool> {
        match self {
            Self::Own(file) => Ok(signature::sign(file.open()?, text)),
            Self::Client(upload, number) => upload.take(Step::Sign(*number, text.to_owned())).map_err(cause_of),
        }
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Own(file) => file.write(bytes),
            Self::Client(upload, number) => upload.write(*number, bytes).map_err(cause_of),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The writer's caller names the path again.
fn cause_of(error: Error) -> io::Error {
    if let Error::Io { cause, .. } = error { cause } else { io::Error::other(error) }
}

impl Turn<'_> {
    /// Makes `file` the destination, unless something is there by now.
    pub fn create_file(self, file: StagedFile) -> Result<()> {
        self.publish(Publication::CreateFile, vec![(String::new(), file)])
    }

    /// Puts `file` in the place of the destination, in one step.
    pub fn replace_file(self, file: StagedFile) -> Result<()> {
        self.publish(Publication::ReplaceFile, vec![(String::new(), file)])
    }

    /// Makes the destination a new folder of these files.
    pub fn create_folder(self, files: Vec<(String, StagedFile)>) -> Result<()> {
        self.publish(Publication::CreateFolder, files)
    }

    /// Puts the new files in the destination folder, and takes the old ones out.
    pub fn refill_folder(self, files: Vec<(String, StagedFile)>, old: &[String]) -> Result<()> {
        self.publish(Publication::RefillFolder(old.to_vec()), files)
    }

    pub(super) fn publish(self, how: Publication, files: Vec<(String, StagedFile)>) -> Result<()> {
        let (mut own, mut numbers) = (Vec::new(), Vec::new());
        for (name, file) in files {
            match file {
                StagedFile::Own(file) => own.push((name, file)),
                StagedFile::Client(_, number) => numbers.push((name, number)),
            }
        }
        match (self, how) {
            (Self::Client(turn), how) => turn.0.take(Step::Publish(how, numbers)).map(drop),
            (Self::Own(turn), Publication::CreateFile) => turn.create_file(own.remove(0).1),
            (Self::Own(turn), Publication::ReplaceFile) => turn.replace_file(own.remove(0).1),
            (Self::Own(turn), Publication::CreateFolder) => turn.create_folder(own),
            (Self::Own(turn), Publication::RefillFolder(old)) => turn.refill_folder(own, &old),
        }
    }
}

impl Drop for ClientTurn<'_> {
    fn drop(&mut self) {
        self.0.end_turn();
    }
}
