//! A client as its session sees it: a log, a console and files.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use maser_engine::{Level, Observer};
use maser_server::connect::Sender;
use maser_storage::ClientLink;
use serde_bytes::ByteBuf;

use super::protocol::{OutputFault, ToClient, decode, encode};
use crate::output::{Console, Views};

/// How far output and log may run ahead of the client. It bounds what is buffered, and what still scrolls by after
/// Ctrl-C.
const LEAD_BYTES: usize = 1 << 20;
/// What a message counts for, beyond its length.
const MESSAGE_BYTES: usize = 64;
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

pub struct Guest {
    sender: Sender,
    views: Mutex<Views>,
    asked: AtomicU64,
    /// Who waits for each question's answer. `None` once the client has gone.
    waiting: Mutex<Option<HashMap<u64, mpsc::Sender<Vec<u8>>>>>,
    lead: AtomicUsize,
    /// What the printer has yet to hear of.
    output_fault: Mutex<Option<OutputFault>>,
    progress_sent: Mutex<Option<Instant>>,
}

impl Guest {
    pub fn new(sender: Sender) -> Self {
        Self {
            sender,
            views: Mutex::default(),
            asked: AtomicU64::new(0),
            waiting: Mutex::new(Some(HashMap::new())),
            lead: AtomicUsize::new(0),
            output_fault: Mutex::default(),
            progress_sent: Mutex::default(),
        }
    }

    pub fn set_views(&self, views: Views) {
        *locked(&self.views) = views;
    }

    pub fn send(&self, message: &ToClient) -> io::Result<()> {
        self.sender.send(encode(message))
    }

    pub fn take_answer(&self, question: u64, answer: Vec<u8>) {
        if let Some(asker) = locked(&self.waiting).as_mut().and_then(|waiting| waiting.remove(&question)) {
            _ = asker.send(answer);
        }
    }

    /// Makes every question fail, now and later.
    pub fn mark_gone(&self) {
        *locked(&self.waiting) = None;
    }

    /// Sends a question, and gives the way to wait for its answer.
    fn pose(&self, question: impl FnOnce(u64) -> ToClient) -> io::Result<impl FnOnce() -> io::Result<Vec<u8>>> {
        let gone = || io::Error::new(ErrorKind::ConnectionAborted, "the client has gone");
        let (number, (asker, answer)) = (self.asked.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        locked(&self.waiting).as_mut().ok_or_else(gone)?.insert(number, asker);
        self.send(&question(number))?;
        Ok(move || answer.recv().map_err(|_| gone()))
    }

    fn show(&self, message: &ToClient) -> io::Result<()> {
        let message = encode(message);
        let bytes = message.len() + MESSAGE_BYTES;
        self.sender.send(message)?;
        if self.lead.fetch_add(bytes, Ordering::Relaxed) + bytes > LEAD_BYTES { self.let_catch_up() } else { Ok(()) }
    }

    fn let_catch_up(&self) -> io::Result<()> {
        self.lead.store(0, Ordering::Relaxed);
        if let Some(fault) = decode(&self.pose(ToClient::CatchUp)?()?)? {
            *locked(&self.output_fault) = Some(fault);
        }
        Ok(())
    }

    fn check_output(&self) -> io::Result<()> {
        match locked(&self.output_fault).take() {
            None => Ok(()),
            Some(OutputFault::ReaderLeft) => Err(ErrorKind::BrokenPipe.into()),
            Some(OutputFault::Other(cause)) => Err(io::Error::other(cause)),
        }
    }
}

/// As locally, a log that cannot be written does not stop the work.
impl Observer for Guest {
    fn log(&self, level: Level, text: &str) {
        _ = self.show(&ToClient::Log(level, text.to_owned()));
    }

    fn progress(&self, task: &str, done: usize, total: usize) {
        let mut sent = locked(&self.progress_sent);
        if self.views().log.screen.is_some() && sent.is_none_or(|sent| sent.elapsed() > PROGRESS_EVERY) {
            *sent = Some(Instant::now());
            _ = self.show(&ToClient::Progress { task: task.to_owned(), done, total });
        }
    }

    fn progress_ended(&self) {
        if locked(&self.progress_sent).take().is_some() {
            _ = self.show(&ToClient::ProgressEnded);
        }
    }
}

impl Console for Guest {
    fn is_terminal(&self) -> bool {
        self.views().results.screen.is_some()
    }

    fn views(&self) -> Views {
        *locked(&self.views)
    }

    fn print(&self, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(LEAD_BYTES).try_for_each(|part| self.show(&ToClient::Print(ByteBuf::from(part))))?;
        self.check_output()
    }

    fn flush(&self) -> io::Result<()> {
        self.let_catch_up().and_then(|()| self.check_output())
    }

    fn log_line(&self, text: String) {
        _ = self.show(&ToClient::LogLine(text));
    }
}

impl ClientLink for Guest {
    fn ask(&self, questions: Vec<Vec<u8>>) -> io::Result<Vec<Vec<u8>>> {
        let pose = |question: Vec<u8>| self.pose(|number| ToClient::Files(Some(number), ByteBuf::from(question)));
        let pending = questions.into_iter().map(pose).collect::<io::Result<Vec<_>>>()?;
        pending.into_iter().map(|answer| answer()).collect()
    }

    fn tell(&self, question: Vec<u8>) {
        _ = self.send(&ToClient::Files(None, ByteBuf::from(question)));
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
