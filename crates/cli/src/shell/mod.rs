//! The shell: reads statements as they are completed, and goes on after errors.

mod command;
mod editor;
mod ending;
mod help;
mod piped;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use maser_lang::OnError;

use self::command::Command;
use crate::Fatal;
use crate::output::print;
use crate::session::{Outcome, Request, Session};

/// The name under which the session knows what is typed.
pub const SOURCE_NAME: &str = "<shell>";

pub fn run(session: &mut Session) -> Result<ExitCode, Fatal> {
    if io::stdin().is_terminal() { editor::run(session) } else { piped::run(session) }
}

fn show_help(topic: &str, session: &mut Session) -> io::Result<()> {
    match help::page(topic) {
        Ok(page) => return print(&page),
        Err(message) => session.fail(&message),
    }
    Ok(())
}

/// Runs complete statements, and says whether they were cancelled.
fn submit(text: &str, session: &mut Session) -> Result<bool, Fatal> {
    let outcome = session.run(SOURCE_NAME, text, OnError::Continue)?;
    Ok(was_cancelled(&outcome, session))
}

/// Runs the open step, as the end of a program does, and says whether it was cancelled.
fn finish(session: &mut Session) -> Result<bool, Fatal> {
    let outcome = session.perform(Request::Finish(OnError::Continue))?;
    Ok(was_cancelled(&outcome, session))
}

fn was_cancelled(outcome: &Outcome, session: &mut Session) -> bool {
    if let Outcome::Failed(fault) = outcome {
        session.fail(fault);
    }
    *outcome == Outcome::Cancelled
}

/// Whether the shell can act on what has been entered, or needs another line.
fn is_ready(entry: &str) -> bool {
    Command::parse(entry).is_some() || maser_lang::is_complete(entry)
}
