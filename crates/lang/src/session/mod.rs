//! The session. `reading` pulls a program's statements, and `dispatch` hands each to the `step` that it belongs to.

mod completion;
mod dispatch;
mod reading;
mod step;

use std::sync::Arc;

use maser_actions::{Catalog, Context, TableName};
use maser_engine::Table;
use maser_syntax::tree::procedure::{Procedure, Task};
use maser_syntax::tree::{DataSet, FedSqlStatement};
use maser_syntax::{Home, Reader, Source, Span, parse_table};

use crate::error::At;
use crate::imstat::Runner;
use crate::output::{Flow, Reporter};
use crate::tables::{Place, refuse_options_but_tag, refuse_output_options};
use crate::workspace::Workspace;
use crate::{Error, OnError, Outcome, Result, Sink};

use step::Step;
pub(crate) use step::ends_at_run;

/// Runs programs, and keeps their librefs, macro variables, active table and open step from one to the next.
///
/// Tables in memory are in the catalog, so sessions that share a catalog share them, apart from those of WORK.
pub struct Session {
    pub(crate) workspace: Workspace,
    step: Option<Step>,
    /// Runs the statements of IMSTAT that stand outside any step.
    bare: Runner,
    /// How many statements have been read since a step last began or ran.
    waiting: usize,
    /// The words of those that the step holds.
    held_words: usize,
}

impl Session {
    /// A session in which only the libref WORK is assigned.
    pub fn new(ctx: Context, catalog: Arc<Catalog>) -> Self {
        Self::of(Workspace::new(ctx, catalog))
    }

    pub(crate) fn of(workspace: Workspace) -> Self {
        Self { workspace, step: None, bare: Runner::bare(), waiting: 0, held_words: 0 }
    }

    /// The context that statements run in.
    pub fn context(&self) -> &Context {
        &self.workspace.ctx
    }

    /// Runs later statements in another context, such as one with a new cancel token.
    pub fn set_context(&mut self, ctx: Context) {
        self.workspace.ctx = ctx.with_formats(Arc::clone(&self.workspace.formats));
    }

    /// Sets a macro variable. In the value, `&` and `%` are plain text.
    pub fn set_variable(&mut self, name: &str, value: &str) -> Result<()> {
        maser_syntax::set_variable(&mut self.workspace, name, maser_syntax::mask(value), Home::Global)
            .map_err(Error::from)
    }

    /// The value of a global macro variable that is not automatic.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.workspace.macros.global(name)
    }

    /// The table that a program would call `name`, such as `mem.t` or `src.t(keep=a b)`. One in a file is read.
    pub fn table(&self, name: &str) -> Result<Table> {
        let DataSet { table, options } = parse_table(name)?;
        refuse_output_options(&options)?;
        self.workspace.read(&self.workspace.place(&table, options.tag.as_ref())?, &options).at(&table.span)
    }

    /// The rows of a query in standard SQL, in which `&` and `%` are plain text.
    pub fn sql(&self, query: &str) -> Result<Table> {
        match maser_syntax::parse_sql(query)? {
            FedSqlStatement::Query(query) => self.workspace.query_table(&query, None),
            _ => Err(Error::program("expected a query").with_help("run CREATE TABLE and DROP TABLE as a program")),
        }
    }

    /// Gives a table a name in WORK or a SASIOLA library, in place of any table of that name.
    pub fn register(&mut self, name: &str, table: Table) -> Result<()> {
        let name = self.name_in_memory(name)?;
        self.workspace.catalog.replace(&self.workspace.ctx, &name, || Ok::<_, Error>(table))?;
        self.workspace.last = Some(Place::Memory(name));
        Ok(())
    }

    fn name_in_memory(&self, name: &str) -> Result<TableName> {
        let DataSet { table, options } = parse_table(name)?;
        refuse_options_but_tag(&options, "a registered table").at(&table.span)?;
        match self.workspace.place(&table, options.tag.as_ref())? {
            Place::Memory(name) => Ok(name),
            place => Err(Error::program(format!("{place} is a file, not a name in memory")).at(&table.span)),
        }
    }

    /// Runs `text`, which messages call `name`. A step that it leaves open stays open, for the next call or
    /// [`Self::finish`]. If the run ends early, the rest of the text and the open step are discarded; only PROC
    /// IMSTAT under [`OnError::Continue`] stays open.
    pub fn run(&mut self, name: &str, text: &str, on_error: OnError, sink: &mut dyn Sink) -> Outcome {
        let reader = Reader::new(Source::new(name, text));
        self.report(on_error, sink, |session, reporter| session.read_all(Some(reader), reporter))
    }

    /// Runs the block of an RSUBMIT statement, as [`Self::run`] does a program.
    pub(crate) fn run_block(&mut self, code: &Span, sink: &mut dyn Sink) -> Outcome {
        self.report(OnError::Stop, sink, |session, reporter| session.read_all(Some(Reader::block(code)), reporter))
    }

    /// Ends the input: the open step runs, and ends, and so do the jobs and tasks that nobody has waited for.
    pub fn finish(&mut self, on_error: OnError, sink: &mut dyn Sink) -> Outcome {
        self.report(on_error, sink, |session, reporter| {
            // What a step generates with CALL EXECUTE may leave another step open.
            while session.step.is_some() {
                session.end_step(reporter)?;
                session.read_all(None, reporter)?;
            }
            session.workspace.settle_tasks(reporter)?;
            session.workspace.settle_jobs(reporter)
        })
    }

    /// Discards what waits to be run, as `run cancel;` does: the open step, or the queue of PROC IMSTAT or DATASETS.
    pub fn cancel_step(&mut self) {
        match &mut self.step {
            Some(Step::Imstat(procedure)) => procedure.clear_queue(),
            Some(Step::Cas(procedure)) => procedure.clear(),
            Some(Step::Iml(procedure)) => procedure.discard(),
            Some(Step::Procedure(Procedure { task: Task::Datasets(datasets), .. })) => datasets.chores.clear(),
            Some(Step::Procedure(procedure)) if procedure.runs_at_once() => {}
            _ => self.step = None,
        }
    }

    /// Forgets every fileref, which removes the TEMP files. Dropping the session does so too.
    pub fn clear_filerefs(&mut self) {
        self.workspace.filerefs.clear();
    }

    /// The open step, for a prompt: `data`, a procedure's name, or `proc` for a procedure that will not run.
    pub fn open_step(&self) -> Option<&str> {
        self.step.as_ref().map(Step::name)
    }

    /// The byte at which the word before the cursor starts, and the words that it could become, in order.
    pub fn completions(&self, text_before_cursor: &str) -> (usize, Vec<String>) {
        completion::complete(&self.workspace, self.step.as_ref(), text_before_cursor)
    }

    fn report(
        &mut self,
        on_error: OnError,
        sink: &mut dyn Sink,
        work: impl FnOnce(&mut Self, &mut Reporter<'_>) -> Flow,
    ) -> Outcome {
        self.workspace.warned = Default::default();
        let mut reporter = Reporter::new(sink, on_error);
        reporter.headings(&self.workspace.headings);
        let Err(early_end) = work(self, &mut reporter) else { return reporter.outcome() };
        // A run that stops still waits for its tasks and jobs, whose own end can change nothing of how it has ended.
        _ = self.workspace.settle_tasks(&mut reporter);
        _ = self.workspace.settle_jobs(&mut reporter);
        self.note_fresh_error(&mut reporter);
        self.workspace.macros.leave_all();
        self.workspace.executed.clear();
        match on_error {
            OnError::Continue => self.cancel_step(),
            OnError::Stop => self.discard_step(),
        }
        early_end
    }

    fn note_fresh_error(&mut self, reporter: &mut Reporter<'_>) {
        if let Some(message) = reporter.take_fresh_error() {
            self.workspace.status.note_error(message);
        }
    }

    fn discard_step(&mut self) {
        self.workspace.ods.discard();
        if let Some(step) = self.step.take() {
            step.discard(&mut self.workspace);
        }
    }
}

/// The catalog may outlive the session, and its WORK and temporary tables must not.
impl Drop for Session {
    fn drop(&mut self) {
        self.discard_step();
        self.workspace.abandon_jobs();
        drop(std::mem::take(&mut self.workspace.connect));
        self.workspace.work.end();
        _ = self.workspace.end_cas_sessions();
        self.bare.discard_temporary_tables(&self.workspace);
    }
}
