//! The client's side of one staging or removal.

use std::io::Write;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use maser_engine::Context;

use super::fault::Fault;
use super::protocol::{Answer, Purpose, Step};
use super::service::Asker;
use crate::Error;
use crate::files::Files;
use crate::files::writing::{Staging, Turn};

type Order = (Step, Asker);

/// A job has a thread to itself, as it may wait for the turn that another job holds. Dropping this ends the job.
pub(super) struct Worker(Option<(Sender<Order>, JoinHandle<()>)>);

impl Worker {
    /// `asker` learns whether the job could begin.
    pub fn start(ctx: &Context, files: &Files, purpose: Purpose, path: String, asker: Asker) -> Option<Self> {
        let (ctx, files) = (ctx.clone(), files.clone());
        let ((first, beginning), (orders, pending)) = (mpsc::channel(), mpsc::channel());
        let work = move || match (beginning.recv(), purpose) {
            (Ok(asker), Purpose::Staging) => stage(&ctx, &files, &path, asker, &pending),
            (Ok(asker), Purpose::Removal) => remove(&ctx, &files, &path, asker, &pending),
            (Err(_), _) => {}
        };
        match thread::Builder::new().name("maser-files".to_owned()).spawn(work) {
            Ok(thread) => first.send(asker).ok().map(|()| Self(Some((orders, thread)))),
            Err(cause) => {
                asker.refuse(Fault::Other(cause.to_string()));
                None
            }
        }
    }

    pub fn take(&self, step: Step, asker: Asker) {
        if let Some((orders, _)) = &self.0
            && let Err(mpsc::SendError((_, asker))) = orders.send((step, asker))
        {
            asker.refuse(Fault::unexpected());
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((orders, thread)) = self.0.take() {
            drop(orders);
            _ = thread.join();
        }
    }
}

fn stage(ctx: &Context, files: &Files, dest: &str, asker: Asker, orders: &Receiver<Order>) {
    let staging = match files.stage(dest) {
        Ok(staging) => staging,
        Err(error) => return asker.refuse(error.into()),
    };
    asker.answer(Ok(true));
    let mut writer = Writer { ctx, files, dest, staging: &staging, turn: None };
    // Steps come in batches, and no file may be published that lacks some of its bytes.
    let mut failure = None;
    for (step, asker) in orders {
        let answer = failure.clone().map_or_else(|| writer.take(step), Err);
        if let Err(fault) = &answer {
            (failure, writer.turn) = (Some(fault.clone()), None);
        }
        asker.answer(answer);
    }
}

struct Writer<'a> {
    ctx: &'a Context,
    files: &'a Files,
    dest: &'a str,
    staging: &'a Staging,
    turn: Option<Turn<'a>>,
}

impl Writer<'_> {
    fn take(&mut self, step: Step) -> Answer<bool> {
        let (staging, failed) = (self.staging, Error::io("write", self.dest));
        match step {
            Step::Write(blocks) => {
                blocks.iter().try_for_each(|(file, bytes)| staging.file(*file).write_all(bytes)).map_err(failed)?;
            }
            Step::Sign(file, text) => return Ok(staging.file(file).sign(&text).map_err(failed)?),
            Step::TakeTurn => self.turn = Some(staging.take_turn(self.ctx)?),
            Step::EndTurn => self.turn = None,
            Step::AfterOld(file) => _ = staging.after_old(self.files, file)?,
            Step::Publish(how, files) => {
                let files = files.into_iter().map(|(name, file)| (name, staging.file(file))).collect();
                self.turn.take().ok_or_else(Fault::unexpected)?.publish(how, files)?;
            }
            Step::RemoveFile | Step::RemoveFromFolder(_) => return Err(Fault::unexpected()),
        }
        Ok(true)
    }
}

fn remove(ctx: &Context, files: &Files, path: &str, asker: Asker, orders: &Receiver<Order>) {
    let removal = match files.removal(ctx, path) {
        Ok(removal) => removal,
        Err(error) => return asker.refuse(error.into()),
    };
    asker.answer(Ok(true));
    let Ok((step, asker)) = orders.recv() else { return };
    let removed = match step {
        Step::RemoveFile => removal.remove_file(),
        Step::RemoveFromFolder(names) => removal.remove_from_folder(&names),
        _ => return asker.refuse(Fault::unexpected()),
    };
    asker.answer(removed.map(|()| true).map_err(Fault::from));
}
