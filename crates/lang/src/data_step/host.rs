//! The session as a running DATA step sees it, and the files and tables that the step writes on the side.

use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;

use maser_engine::{CancelToken, Level, Overflow, Source};
use maser_step::{FileMode, Opened};
use maser_storage::{Draft, Spill};
use maser_syntax::Spanned;
use maser_syntax::tree::expression::Expression;
use maser_syntax::tree::{DataSet, FileRef, Input};

use crate::error::At;
use crate::output::Reporter;
use crate::tables::{Listings, Output, Place};
use crate::workspace::Workspace;
use crate::{Error, Outcome, Result};

/// What FILE and the OUTPUT method have written, out of sight until the step has succeeded.
#[derive(Default)]
pub(super) struct Pending {
    /// Each file, and whether it adds to what is there.
    files: Vec<(Draft, bool)>,
    numbers: HashMap<String, usize>,
    tables: Vec<(Place, DataSet, Arc<dyn Source>)>,
    /// How the run ends, if standard output has failed.
    pub(super) failure: Option<Outcome>,
}

impl Pending {
    /// Publishes everything. The step's own tables have changed by now, so a cancel ends only a wait.
    pub(super) fn commit(self, workspace: &mut Workspace) -> Result<()> {
        let uncancelled = workspace.ctx.with_cancel(CancelToken::default());
        let (mut outputs, mut rows) = (Vec::new(), Vec::new());
        for (place, DataSet { table, options }, source) in &self.tables {
            outputs.push(Output { place: place.clone(), span: &table.span, options });
            rows.push(Arc::clone(source));
        }
        if !rows.is_empty() {
            workspace.write_late(&outputs, rows)?;
        }
        let publish = |(draft, append): (Draft, bool)| {
            if append { draft.append(&uncancelled) } else { draft.replace(&uncancelled) }
        };
        Ok(self.files.into_iter().try_for_each(publish)?)
    }
}

/// The session, as a running step sees it.
pub(super) struct StepHost<'a, 'r> {
    pub(super) workspace: &'a mut Workspace,
    pub(super) reporter: &'a mut Reporter<'r>,
    /// The tables of the DATA statement.
    pub(super) outputs: &'a [Output<'a>],
    pub(super) pending: &'a mut Pending,
    pub(super) listings: Listings,
}

fn own(error: Error) -> maser_step::Error {
    maser_step::Error::Host(Box::new(error))
}

impl maser_step::Host for StepHost<'_, '_> {
    fn open(&mut self, input: &Input, conditions: &[Expression]) -> maser_step::Result<Vec<Opened>> {
        let mut input = input.clone();
        input.options.present = None;
        if input.options.filter.is_empty() {
            input.options.filter = conditions.to_vec();
        }
        let hinted = |error: Error| match (error.action(), input.semicolon_hint()) {
            (Some(maser_actions::Error::UnknownTable { .. }), Some(hint)) => error.with_help(hint),
            _ => error,
        };
        self.workspace.open_all(&input, &mut self.listings).map_err(hinted).map_err(own)
    }

    fn log(&mut self, level: Level, text: &str) {
        self.workspace.log(level, text);
    }

    fn overflow(&mut self, output: usize) -> Option<Arc<dyn Overflow>> {
        let Place::File(file) = &self.outputs[output].place else { return None };
        let destination = self.workspace.destination(file).ok();
        Some(Arc::new(Spill::near(self.workspace.ctx.files(), destination.as_deref())))
    }

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        Some(self.workspace)
    }

    fn outside(&mut self) -> Option<&mut dyn maser_step::Outside> {
        Some(self)
    }
}

impl maser_step::Outside for StepHost<'_, '_> {
    fn print(&mut self, line: &str) -> maser_step::Result<()> {
        self.reporter.text(line).map_err(|failure| {
            self.pending.failure = Some(failure);
            own(Error::program("standard output has failed"))
        })
    }

    fn path(&mut self, file: &Spanned<FileRef>) -> maser_step::Result<String> {
        self.workspace.resolve_file(&file.value).at(&file.span).map_err(own)
    }

    fn open_file(&mut self, path: &str) -> Result<Box<dyn Read + Send>, String> {
        Ok(Box::new(self.workspace.ctx.files().stream(path).map_err(|error| error.to_string())?))
    }

    fn create_file(&mut self, path: &str, mode: FileMode) -> Result<usize, String> {
        let Pending { files, numbers, .. } = self.pending;
        let draft = || self.workspace.ctx.files().draft(path).map_err(|error| error.to_string());
        match numbers.get(path) {
            Some(&number) if mode == FileMode::StartOver => files[number] = (draft()?, false),
            Some(_) => {}
            None => {
                files.push((draft()?, mode == FileMode::Append));
                numbers.insert(path.to_owned(), files.len() - 1);
            }
        }
        Ok(numbers[path])
    }

    fn write_file(&mut self, file: usize, bytes: &[u8]) -> Result<(), String> {
        self.pending.files[file].0.write(bytes).map_err(|error| error.to_string())
    }

    fn has_written(&mut self, table: &DataSet) -> bool {
        let place = self.workspace.place_of_set(table);
        place.is_ok_and(|place| self.pending.tables.iter().any(|(written, ..)| *written == place))
    }

    fn write_table(&mut self, table: DataSet, rows: Arc<dyn Source>) -> maser_step::Result<()> {
        let output = self.workspace.output(&table).map_err(own)?;
        if self.outputs.iter().any(|other| other.place == output.place) {
            return Err(own(Error::program(format!("the DATA statement writes {} too", output.place)).at(output.span)));
        }
        self.workspace.check_output(&output, Arc::clone(&rows)).map_err(own)?;
        let place = output.place;
        self.pending.tables.retain(|(written, ..)| *written != place);
        self.pending.tables.push((place, table, rows));
        Ok(())
    }
}
