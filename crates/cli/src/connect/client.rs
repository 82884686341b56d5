//! The client: submits requests, shows what comes back, and serves its files meanwhile.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use maser_actions::Context;
use maser_engine::{CancelToken, Observer};
use maser_server::connect::{Address, Connection, MAX_MESSAGE_BYTES, Receiver, Sender};
use maser_storage::FileService;
use serde_bytes::ByteBuf;

use super::login::log_in;
use super::protocol::{OutputFault, Submission, ToClient, ToServer, decode, encode};
use crate::Fatal;
use crate::args::{self, Format};
use crate::output::{Console, Stdio};
use crate::session::{Backend, Outcome, Reply, Request};

const LOOK_FOR_CANCEL: Duration = Duration::from_millis(20);

/// A session on a server. Between requests nothing that the server sends is acted on.
pub struct Client {
    address: Address,
    whereabouts: String,
    sender: Sender,
    receiver: Receiver,
    /// Why the connection ended, once that is known.
    ending: Option<String>,
    submitted: u64,
    cancel: CancelToken,
    format: Format,
    console: Stdio,
    log: Arc<dyn Observer>,
    /// What the server has yet to hear of.
    output_fault: Option<OutputFault>,
    files: FileService,
}

impl Client {
    /// `ctx` has the log, the files to serve, and the token that is passed on.
    pub fn open(
        url: &str,
        options: &args::Connection,
        format: Format,
        ctx: &Context,
        console: Stdio,
    ) -> Result<Self, Fatal> {
        let (Connection { sender, receiver }, address, user) = log_in(url, options)?;
        Ok(Self {
            whereabouts: format!("to {address} as {user}"),
            address,
            sender,
            receiver,
            ending: None,
            submitted: 0,
            cancel: ctx.cancel_token().clone(),
            format,
            console,
            log: ctx.observer(),
            output_fault: None,
            files: FileService::new(ctx, ctx.files())?,
        })
    }

    /// Cancels are watched for on another thread, since this one may be held up by whoever reads the output.
    fn await_reply(&mut self) -> io::Result<Reply> {
        let (sender, cancel, number) = (self.sender.clone(), self.cancel.clone(), self.submitted);
        let (_waiting, has_ended) = mpsc::channel::<()>();
        thread::Builder::new().spawn(move || {
            while has_ended.recv_timeout(LOOK_FOR_CANCEL) == Err(RecvTimeoutError::Timeout) {
                if pass_on(&cancel, number, &sender) {
                    break;
                }
            }
        })?;
        loop {
            match decode(&self.receiver.receive()?)? {
                ToClient::Log(level, text) => self.log.log(level, &text),
                ToClient::LogLine(text) => self.console.log_line(text),
                ToClient::Progress { task, done, total } => self.log.progress(&task, done, total),
                ToClient::ProgressEnded => self.log.progress_ended(),
                ToClient::Print(bytes) => self.show(|console| console.print(&bytes)),
                ToClient::CatchUp(question) => {
                    self.show(Stdio::flush);
                    let answer = ByteBuf::from(encode(&self.output_fault.take()));
                    _ = self.sender.send(encode(&ToServer::Answer(question, answer)));
                }
                ToClient::Files(asked, question) => self.serve(asked, &question),
                ToClient::Reply(reply) => return Ok(reply),
            }
        }
    }

    fn show(&mut self, write: impl FnOnce(&Stdio) -> io::Result<()>) {
        if self.output_fault.is_none() {
            self.output_fault = write(&self.console).err().map(|cause| match cause.kind() {
                ErrorKind::BrokenPipe => OutputFault::ReaderLeft,
                _ => OutputFault::Other(cause.to_string()),
            });
        }
    }

    fn serve(&mut self, asked: Option<u64>, question: &[u8]) {
        let (sender, cancel, number) = (self.sender.clone(), self.cancel.clone(), self.submitted);
        self.files.serve(question, move |answer| {
            let Some(question) = asked else { return };
            // A read that a cancel cut short must not be taken for a fault of the file.
            pass_on(&cancel, number, &sender);
            _ = sender.send(encode(&ToServer::Answer(question, ByteBuf::from(answer))));
        });
    }

    /// The server's last words, which may lie behind messages that no longer matter.
    fn why_ended(&mut self) -> String {
        let mut endings = std::iter::repeat_with(|| self.receiver.receive()).filter_map(Result::err);
        self.ending.get_or_insert_with(|| endings.next().map(|ending| ending.to_string()).unwrap_or_default()).clone()
    }

    fn lost(&self, reason: &str, consequence: &str) -> Fatal {
        self.log.progress_ended();
        let address = &self.address;
        format!(
            "lost the connection to {address}: {reason}. {consequence}, and the session has ended with its WORK tables"
        )
        .into()
    }
}

/// Says whether there was a cancel.
fn pass_on(cancel: &CancelToken, submission: u64, sender: &Sender) -> bool {
    cancel.is_cancelled() && sender.send(encode(&ToServer::Cancel(submission))).is_ok()
}

impl Backend for Client {
    fn perform(&mut self, request: Request) -> Result<Reply, Fatal> {
        self.submitted += 1;
        let (number, is_cancelled, views) = (self.submitted, self.cancel.is_cancelled(), self.console.views());
        let message =
            encode(&ToServer::Submit(Submission { number, request, is_cancelled, format: self.format, views }));
        if message.len() > MAX_MESSAGE_BYTES {
            let most = MAX_MESSAGE_BYTES >> 20;
            return Err(format!("a server takes programs of up to {most} MiB; move the data lines to a file").into());
        }
        if self.ending.is_some() || self.sender.send(message).is_err() {
            let reason = self.why_ended();
            return Err(self.lost(&reason, "Nothing more was run"));
        }
        let mut reply = self.await_reply().map_err(|ending| {
            self.ending = Some(ending.to_string());
            self.lost(&ending.to_string(), "The running step took effect either whole or not at all")
        })?;
        if let Some(OutputFault::Other(cause)) =
            self.output_fault.take_if(|fault| matches!(fault, OutputFault::Other(_)))
        {
            reply.outcome = Outcome::Failed(format!("cannot print the result: {cause}"));
        }
        Ok(reply)
    }

    fn whereabouts(&self) -> Option<&str> {
        Some(&self.whereabouts)
    }

    fn close(self: Box<Self>) {
        // A write that still waits for its turn gives up.
        self.cancel.cancel();
    }
}
