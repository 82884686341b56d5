//! A command's session, which is the same to it in this process and on a server.

mod request;
mod runner;

use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use maser_actions::Context;
use maser_engine::Level;
use maser_lang::OnError;

pub use self::request::{Outcome, Reply, Request};
pub use self::runner::Runner;
use crate::Fatal;

/// What carries out a session's requests.
pub trait Backend: Send {
    /// An error means that the session is lost.
    fn perform(&mut self, request: Request) -> Result<Reply, Fatal>;
    /// Whose session it is and where, unless it is in this process.
    fn whereabouts(&self) -> Option<&str>;
    /// Ends the session, just before the process ends.
    fn close(self: Box<Self>);
}

impl Backend for Runner {
    fn perform(&mut self, request: Request) -> Result<Reply, Fatal> {
        Ok(Self::perform(self, request))
    }

    fn whereabouts(&self) -> Option<&str> {
        None
    }

    fn close(self: Box<Self>) {
        self.abandon();
    }
}

/// A session's backend until it is closed, which any thread may do between requests.
#[derive(Clone)]
pub struct Closer(Arc<Mutex<Option<Box<dyn Backend>>>>);

impl Closer {
    fn backend(&self) -> MutexGuard<'_, Option<Box<dyn Backend>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the session and the process, with no request in between.
    pub fn close_and_exit(&self, status: i32) -> ! {
        let mut backend = self.backend();
        backend.take().into_iter().for_each(Backend::close);
        std::process::exit(status)
    }
}

/// Runs programs, and prints their results and errors as they come.
pub struct Session {
    closer: Closer,
    ctx: Context,
    open_step: Option<String>,
    status: u8,
    has_exited: bool,
}

impl Session {
    /// `ctx` has the log that the backend writes to, and the token that cancels its work.
    pub fn new(backend: impl Backend + 'static, ctx: Context) -> Self {
        let closer = Closer(Arc::new(Mutex::new(Some(Box::new(backend)))));
        Self { closer, ctx, open_step: None, status: 0, has_exited: false }
    }

    /// This process's context.
    pub fn context(&self) -> &Context {
        &self.ctx
    }

    pub fn whereabouts(&self) -> Option<String> {
        self.closer.backend().as_ref()?.whereabouts().map(str::to_owned)
    }

    pub fn closer(&self) -> Closer {
        self.closer.clone()
    }

    pub fn open_step(&self) -> Option<&str> {
        self.open_step.as_deref()
    }

    /// Whether ENDSAS has run.
    pub fn has_exited(&self) -> bool {
        self.has_exited
    }

    pub fn run(&mut self, name: &str, text: &str, on_error: OnError) -> Result<Outcome, Fatal> {
        self.perform(Request::Run { name: name.to_owned(), text: text.to_owned(), on_error })
    }

    pub fn perform(&mut self, request: Request) -> Result<Outcome, Fatal> {
        self.reply_to(request).map(|reply| reply.outcome)
    }

    /// As [`Self::perform`], for a request whose failure ends the command.
    pub fn require(&mut self, request: Request) -> Result<(), Fatal> {
        if let Outcome::Failed(fault) = self.perform(request)? { Err(fault.into()) } else { Ok(()) }
    }

    /// The byte at which the word before the cursor starts, and the words that it could become.
    pub fn completions(&mut self, text_before_cursor: String) -> Result<(usize, Vec<String>), Fatal> {
        self.reply_to(Request::Complete(text_before_cursor)).map(|reply| reply.completions)
    }

    fn reply_to(&mut self, request: Request) -> Result<Reply, Fatal> {
        let mut reply = self.closer.backend().as_mut().ok_or("the session has ended")?.perform(request)?;
        self.open_step = reply.open_step.take();
        self.has_exited |= reply.outcome == Outcome::Exited;
        self.status = reply.status.unwrap_or(self.status);
        Ok(reply)
    }

    /// Reports an error that has no place in a program.
    pub fn fail(&mut self, message: &str) {
        self.status = 1;
        self.ctx.log(Level::Error, message);
    }

    /// Failure if any error has been reported, or the status that ABORT named.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status)
    }

    pub fn close(self) {
        self.closer.backend().take().into_iter().for_each(Backend::close);
    }
}
