//! What stands in for the session on a worker.

use maser_engine::{Context, Level, Reservation};
use maser_syntax::tree::Input;
use maser_syntax::tree::expression::Expression;
use serde::{Deserialize, Serialize};

use crate::{Error, Host, Opened, Result, Seat};

/// A line that PUT wrote.
#[derive(Serialize, Deserialize)]
pub enum Line {
    Logged(String),
    Printed(String),
}

/// It gives the tables that the session opened, and keeps lines until the session can show them in order.
pub struct WorkerHost<'a> {
    ctx: &'a Context,
    seat: Seat,
    opened: std::vec::IntoIter<Vec<Opened>>,
    pub lines: Vec<Line>,
    room: Reservation,
    bytes: usize,
    /// Set if a line for the log found no room, since writing one cannot fail.
    pub shortage: Option<maser_engine::Error>,
}

impl<'a> WorkerHost<'a> {
    pub fn new(ctx: &'a Context, seat: Seat, opened: Vec<Vec<Opened>>) -> Result<Self> {
        let room = ctx.budget().reserve(0)?;
        Ok(Self { ctx, seat, opened: opened.into_iter(), lines: Vec::new(), room, bytes: 0, shortage: None })
    }

    fn keep(&mut self, text: &str, line: fn(String) -> Line) -> maser_engine::Result<()> {
        self.bytes += text.len() + size_of::<Line>();
        self.ctx.budget().resize(&mut self.room, self.bytes).map(|()| self.lines.push(line(text.to_owned())))
    }
}

impl Host for WorkerHost<'_> {
    fn open(&mut self, _: &Input, _: &[Expression]) -> Result<Vec<Opened>> {
        self.opened.next().ok_or_else(|| Error::Internal("a worker was not sent a table".to_owned()))
    }

    /// The coordinator has logged what binding has to say.
    fn log(&mut self, level: Level, text: &str) {
        if level == Level::Plain && self.shortage.is_none() {
            self.shortage = self.keep(text, Line::Logged).err();
        }
    }

    fn print(&mut self, line: &str) -> Result<()> {
        Ok(self.keep(line, Line::Printed)?)
    }

    fn seat(&self) -> Option<Seat> {
        Some(self.seat.clone())
    }

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        None
    }
}
