//! The DATA step: gathers its statements, and gives the compiler its inputs and outputs.

mod host;

use maser_step::Settings;
use maser_syntax::tree::step::{Action, Clause, Header};
use maser_syntax::tree::{self, DataSet, Input, TableOptions};
use maser_syntax::{Span, Spanned, StepBuilder};

use crate::error::At;
use crate::output::{Reporter, Run};

use crate::tables::{Listings, Output, Unstated};
use crate::workspace::Workspace;
use crate::{Error, Result};

use host::{Pending, StepHost};

/// A DATA step that has been read so far.
pub(crate) struct DataStep(StepBuilder);

impl DataStep {
    pub(crate) fn new(header: Header, span: Span) -> Self {
        Self(StepBuilder::new(Spanned::new(header, span)))
    }

    pub(crate) fn add(&mut self, statement: Vec<Spanned<Clause>>) -> Result<()> {
        Ok(self.0.push(statement)?)
    }

    /// The tables that SET names.
    pub(crate) fn inputs(&self) -> &[Input] {
        self.0.inputs()
    }

    pub(crate) fn run(self, workspace: &mut Workspace, reporter: &mut Reporter<'_>) -> Run {
        let (mut pending, span) = (Pending::default(), self.0.header().span.clone());
        let result = self.write_tables(workspace, reporter, &mut pending);
        match pending.failure.take() {
            Some(failure) => Err(failure.into()),
            None => Ok(result.and_then(|()| pending.commit(workspace).at(&span))?),
        }
    }

    fn write_tables(self, workspace: &mut Workspace, reporter: &mut Reporter<'_>, pending: &mut Pending) -> Result<()> {
        let step = self.0.finish()?;
        let Spanned { value: header, span } = &step.header;
        let named: Vec<&DataSet> =
            header.outputs.iter().filter(|set| set.table.value != tree::TableName::Null).collect();
        // The step applies KEEP= and DROP= itself, so as not to compute or read what they leave out.
        let rest = |set: &&DataSet| TableOptions { keep: Vec::new(), drop: Vec::new(), ..set.options.clone() };
        let (options, no_options): (Vec<TableOptions>, _) = (named.iter().map(rest).collect(), TableOptions::default());
        let mut outputs = Vec::new();
        for (DataSet { table, .. }, options) in named.into_iter().zip(&options) {
            outputs.push(Output { place: workspace.place(table, options.tag.as_ref())?, span: &table.span, options });
        }
        if header.outputs.is_empty() {
            outputs.push(Output { place: workspace.unused_place(&mut 0).at(span)?, span, options: &no_options });
        }
        let read = step.body.iter().find(|statement| matches!(statement.value, Action::Read(_)));
        let run = |workspace: &mut Workspace| {
            let (ctx, settings) = (workspace.ctx.clone(), workspace.step_settings());
            let mut host = StepHost { workspace, reporter, outputs: &outputs, pending, listings: Listings::new() };
            Ok(maser_step::run(&ctx, &step, &settings, &mut host)?)
        };
        workspace.write_each(&outputs, Unstated::DataStep, run).at(read.map_or(span, |read| &read.span))
    }
}

impl Workspace {
    pub(crate) fn step_settings(&self) -> Settings {
        Settings {
            formats: self.formats.clone(),
            now: maser_step::now(),
            missing_tags: self.missing_tags.clone(),
            warned: self.warned.clone(),
        }
    }
}

impl From<maser_step::Error> for Error {
    fn from(error: maser_step::Error) -> Self {
        match error {
            maser_step::Error::Program(error) => error.into(),
            maser_step::Error::Engine(error) => error.into(),
            maser_step::Error::Abort(span, status) => Self::abort(status).at(&span),
            maser_step::Error::Host(error) => Self::taken_back(error),
            internal @ maser_step::Error::Internal(_) => Self::program(internal.to_string()),
        }
    }
}
