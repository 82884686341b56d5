//! Waiting: WAITFOR, SLEEP, and the end of a run.

use std::time::{Duration, Instant};

use maser_syntax::tree::Name;

use crate::Outcome;
use crate::output::{Flow, Reporter, Run};
use crate::threads::CANCEL_POLL;
use crate::workspace::Workspace;

impl Workspace {
    pub(super) fn wait_for(
        &mut self,
        names: &[Name],
        for_all: bool,
        timeout: Option<Duration>,
        reporter: &mut Reporter<'_>,
    ) -> Run {
        let mut tasks = match names {
            [] => (0..self.connect.tasks.len()).collect(),
            names => self.connect.positions(names)?,
        };
        tasks.retain(|&task| self.connect.tasks[task].is_outstanding);
        let (started, timeout) = (Instant::now(), timeout.unwrap_or(Duration::MAX));
        let (done, is_over) = loop {
            let done: Vec<usize> =
                tasks.iter().copied().filter(|&task| !self.connect.tasks[task].link.is_busy()).collect();
            let is_over = done.len() == tasks.len() || (!for_all && !done.is_empty());
            match timeout.checked_sub(started.elapsed()).filter(|_| !is_over) {
                Some(left) => self.await_news(left)?,
                None => break (done, is_over),
            }
        };
        self.status.return_code = u8::from(!is_over).to_string();
        if !is_over {
            self.note("WAITFOR has timed out, and the tasks go on.");
        }
        for position in done {
            let task = &self.connect.tasks[position];
            if task.is_leaving || task.link.has_news_of_error() {
                self.collect(position, reporter)?;
            }
        }
        self.forget_departed();
        Ok(())
    }

    /// Waits a short while, at most `patience`, for any task to do something.
    pub(super) fn await_news(&self, patience: Duration) -> Flow {
        self.ctx.check().map_err(|_| Outcome::Cancelled)?;
        self.connect.mailbox.wait(patience.min(CANCEL_POLL));
        Ok(())
    }

    /// Does nothing for a time, or until the session is cancelled.
    pub(crate) fn pause(&self, length: Duration) {
        let started = Instant::now();
        while let Some(left) = length.checked_sub(started.elapsed()).filter(|_| self.ctx.check().is_ok()) {
            std::thread::sleep(left.min(CANCEL_POLL));
        }
    }

    /// Waits for every task, and reports what each has done. A cancel, now or earlier, stops them all.
    pub(crate) fn settle_tasks(&mut self, reporter: &mut Reporter<'_>) -> Flow {
        let all = 0..self.connect.tasks.len();
        let flow = match self.ctx.check() {
            Err(_) if self.connect.tasks.iter().any(|task| task.is_outstanding) => Err(Outcome::Cancelled),
            _ => all.clone().try_for_each(|task| self.collect(task, reporter)),
        };
        if flow.is_err() {
            self.connect.tasks.iter().for_each(|task| task.link.interrupt());
            for task in all {
                self.connect.tasks[task].link.await_idle();
                // The run has ended already, and nothing can change how.
                _ = self.collect(task, reporter);
            }
        }
        self.receive_variables();
        self.forget_departed();
        flow
    }
}
