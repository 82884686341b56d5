//! Runs modules side by side, each on a machine of its own.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use maser_syntax::Span;

use super::{Machine, State};
use crate::error::{Mark, ensure};
use crate::heap::{Charge, Heap};
use crate::{Address, Cause, Error, Host, Result, Stored, Table};

const REPEATED_SEED: &str = "This call drew the same random numbers as an earlier one, from the same seed. \
    For new ones, call RANDSEED in the main program instead";

/// Which piece of the work a machine is doing.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    /// Counted from 0.
    pub(crate) index: usize,
    /// The thread that NODEINFO reports, from 1.
    pub(crate) thread: usize,
}

/// The threads that run side by side, as NODEINFO tells of them.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    /// A worker's number, from 1, or else 0.
    pub(crate) node: usize,
    pub(crate) nodes: usize,
    /// On all nodes together.
    pub(crate) threads: usize,
}

impl Team {
    pub(super) fn alone(threads: usize) -> Self {
        Self { node: 0, nodes: 1, threads }
    }

    pub(super) fn on(node: usize, threads_of_each: &[usize]) -> Self {
        Self { node, nodes: threads_of_each.len(), threads: threads_of_each.iter().sum() }
    }
}

/// How a task ended.
pub(super) struct Ended<T> {
    pub(super) index: usize,
    pub(super) result: Result<T>,
    pub(super) output: Vec<Output>,
    pub(super) seedings: Vec<Seeding>,
}

/// A seed that the task of an index gave, which decides its numbers.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Seeding {
    Randseed(usize, u64),
    Ranuni(usize, u64),
}

pub(super) enum Output {
    Table(Table),
    Line(String, #[expect(dead_code, reason = "it counts the line until that is dropped")] Charge),
    Warning(String),
}

type Request = Box<dyn FnOnce(&mut dyn Host) + Send>;

/// The host of a task: it keeps what is printed, and has the main thread open and write tables.
pub(super) struct Relay<'a> {
    heap: &'a Heap,
    output: Vec<Output>,
    requests: Sender<Request>,
}

impl<'a> Relay<'a> {
    /// One with no main thread behind it.
    pub(super) fn detached(heap: &'a Heap) -> Self {
        Self { heap, output: Vec::new(), requests: mpsc::channel().0 }
    }

    fn ask<T: Send + 'static>(&self, request: impl FnOnce(&mut dyn Host) -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, answer) = mpsc::channel();
        // If the main thread is gone, so is the sender of the reply.
        _ = self.requests.send(Box::new(move |host| _ = reply.send(request(host))));
        answer.recv().unwrap_or_else(|_| Err(Error::cancelled()))
    }
}

impl Host for Relay<'_> {
    fn print(&mut self, table: Table) -> Result<()> {
        self.output.push(Output::Table(table));
        Ok(())
    }

    fn print_line(&mut self, line: &str) -> Result<()> {
        self.output.push(Output::Line(line.to_owned(), self.heap.charge::<u8>(line.len() + size_of::<Output>())?));
        Ok(())
    }

    fn warn(&mut self, text: &str) {
        self.output.push(Output::Warning(text.to_owned()));
    }

    fn log_error(&mut self, error: Error) {
        _ = self.requests.send(Box::new(|host| host.log_error(error)));
    }

    fn open(&mut self, address: &Address) -> Result<Arc<dyn Stored>> {
        let address = address.clone();
        self.ask(move |host| host.open(&address))
    }

    fn write(&mut self, address: &Address, table: Table) -> Result<()> {
        let address = address.clone();
        self.ask(move |host| host.write(&address, table))
    }

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        None
    }
}

impl Machine<'_> {
    /// Does `work` for each of `count` tasks, which messages call by `noun`, and gives the results in order. Every task
    /// runs to its own end, whatever becomes of the others. Each starts with a copy of the main program's variables.
    pub(crate) fn side_by_side<T: Send>(
        &mut self,
        count: usize,
        noun: &str,
        span: &Span,
        work: impl Fn(&mut Machine<'_>, Task) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let seed = self.seed_for_tasks()?;
        let ended = self.run_tasks(0..count, Team::alone(self.settings.threads), seed, work)?;
        self.conclude(ended, noun, span)
    }

    /// The threads that this one is among, or in the main program, those that MAPREDUCE would have.
    pub(crate) fn team(&self) -> Result<Team> {
        if let Some(team) = self.state.team {
            return Ok(team);
        }
        let workers = self.settings.resources.workers()?;
        Ok(workers.map_or(Team::alone(self.settings.threads), |workers| Team::on(0, workers.threads())))
    }

    pub(super) fn seed_for_tasks(&mut self) -> Result<u64> {
        ensure!(self.state.thread == 0, "a mapper or task cannot start parallel work of its own");
        Ok(self.state.stream.seed_for_tasks())
    }

    /// Runs the tasks with these indexes on this node, and gives their ends in order.
    pub(super) fn run_tasks<T: Send>(
        &mut self,
        indexes: Range<usize>,
        team: Team,
        seed: u64,
        work: impl Fn(&mut Machine<'_>, Task) -> Result<T> + Sync,
    ) -> Result<Vec<Ended<T>>> {
        let (routines, main, settings, variables) = (self.routines, self.main, self.settings, &self.state.variables);
        let run = |index: usize, heap: &Heap, requests: &Sender<Request>| {
            let task = Task { index, thread: index % team.threads + 1 };
            let mut state = State::new(settings, index as u64 + 1);
            (state.thread, state.variables) = (task.thread, variables.copy(main.names.len()));
            state.team = Some(team);
            state.stream.inherit(seed);
            let mut relay = Relay { heap, output: Vec::new(), requests: requests.clone() };
            let mut machine = Machine::new(&mut state, heap, routines, main, settings, &mut relay);
            let result = heap.reusing(|| work(&mut machine, task));
            let result = result.and_then(|result| machine.close_all().map(|()| result));
            let seedings = [
                state.stream.first_seed().map(|seed| Seeding::Randseed(index, seed)),
                state.environment.ranuni_seed().map(|seed| Seeding::Ranuni(index, seed)),
            ];
            Ended { index, result, output: relay.output, seedings: seedings.into_iter().flatten().collect() }
        };
        let (next, ended) = (AtomicUsize::new(indexes.start), Mutex::new(Vec::new()));
        std::thread::scope(|scope| {
            let (requests, inbox) = mpsc::channel();
            for started in 0..indexes.len().min(settings.threads).min(settings.system_threads) {
                let (requests, run, next, ended, last) = (requests.clone(), &run, &next, &ended, indexes.end);
                let worker = std::thread::Builder::new().name("maser-iml".to_owned()).spawn_scoped(scope, move || {
                    let heap = Heap::new(Arc::clone(&settings.resources));
                    while let index = next.fetch_add(1, Ordering::Relaxed)
                        && index < last
                    {
                        let end = run(index, &heap, &requests);
                        ended.lock().unwrap_or_else(PoisonError::into_inner).push(end);
                    }
                });
                match worker {
                    Err(error) if started == 0 => return Err(Error::new(format!("cannot start a thread: {error}"))),
                    Err(_) => break,
                    Ok(_) => {}
                }
            }
            drop(requests);
            inbox.into_iter().for_each(|request: Request| request(self.host));
            Ok(())
        })?;
        self.heap.check()?;
        let mut ended = ended.into_inner().unwrap_or_else(PoisonError::into_inner);
        ended.sort_by_key(|end| end.index);
        Ok(ended)
    }

    /// Hands on what tasks printed, and gives their results unless one failed.
    pub(super) fn conclude<T>(&mut self, ended: Vec<Ended<T>>, noun: &str, span: &Span) -> Result<Vec<T>> {
        let (mut results, mut failures, mut warnings) = (Vec::new(), Vec::new(), HashSet::new());
        for Ended { index, result, output, seedings } in ended {
            for seeding in seedings {
                if !self.state.task_seeds.insert(seeding) {
                    self.warn_once(span, REPEATED_SEED);
                }
            }
            for output in output {
                match output {
                    Output::Table(table) => self.host.print(table)?,
                    Output::Line(line, _) => self.host.print_line(&line)?,
                    Output::Warning(text) if warnings.insert(text.clone()) => self.host.warn(&text),
                    Output::Warning(_) => {}
                }
            }
            match result {
                Ok(result) => results.push(result),
                Err(error) => failures.push((index + 1, error.marked(Mark::None).at(span))),
            }
        }
        self.report(failures, noun).map(|()| results)
    }

    /// Returns the first of the tasks' errors and logs the rest. Tasks that failed alike share one.
    fn report(&mut self, failures: Vec<(usize, Error)>, noun: &str) -> Result<()> {
        let mut kinds: Vec<(Error, Vec<usize>)> = Vec::new();
        let mut known = HashMap::new();
        for (task, error) in failures {
            if matches!(error.cause(), Cause::Cancelled) {
                return Err(error);
            }
            let kind = *known.entry((error.to_string(), error.span().map(Span::range))).or_insert(kinds.len());
            match kinds.get_mut(kind) {
                Some((_, tasks)) => tasks.push(task),
                None => kinds.push((error, vec![task])),
            }
        }
        let mut errors = kinds.into_iter().map(|(error, tasks)| match tasks[..] {
            [only] => error.within(&format!("in {noun} {only}")),
            _ => error.within(&format!("in {noun} {} and {} more", tasks[0], tasks.len() - 1)),
        });
        let first = errors.next();
        errors.for_each(|error| self.host.log_error(error));
        first.map_or(Ok(()), Err)
    }
}
