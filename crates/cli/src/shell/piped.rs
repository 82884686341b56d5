//! The shell when its input is not a terminal: no banner, prompt or history, and an exit status that tells of errors.

use std::io;
use std::process::ExitCode;

use super::ending::{Ending, Interrupt};
use super::{Command, finish, is_ready, show_help, submit};
use crate::Fatal;
use crate::session::Session;

/// An entry longer than this is examined only as it doubles, so that an unclosed quote costs linear time.
const LONG_ENTRY: usize = 16 << 10;

pub fn run(session: &mut Session) -> Result<ExitCode, Fatal> {
    let ending = Ending::on_signals(session, Interrupt::EndsShell)?;
    while !session.has_exited() {
        let entry = ending.reading(|| {
            read_entry().map_err(|cause| format!("cannot read standard input: {cause}; try `maser run -`").into())
        })?;
        match Command::parse(&entry) {
            Some(Command::Help(topic)) => show_help(topic, session)?,
            Some(Command::Exit) => break,
            // Programs are full of spare QUIT statements, and what follows one must still run.
            Some(Command::Quit) if entry.contains(';') || session.open_step().is_some() => _ = finish(session)?,
            Some(Command::Quit) => break,
            None if entry.is_empty() => break,
            None => _ = submit(&entry, session)?,
        }
    }
    if finish(session)? {
        session.context().check()?;
    }
    Ok(session.exit_code())
}

/// Lines up to the end of a statement or of the input; empty at the end.
fn read_entry() -> io::Result<String> {
    let (mut entry, mut examined) = (String::new(), 0);
    while io::stdin().read_line(&mut entry)? > 0 {
        if examined < LONG_ENTRY || entry.len() >= 2 * examined {
            if is_ready(&entry) {
                break;
            }
            examined = entry.len();
        }
    }
    Ok(entry)
}
