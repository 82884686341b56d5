//! What a session remembers from one step to the next.

mod functions;
mod options;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use maser_actions::{Catalog, Context, stated_layout};
use maser_engine::{Level, Reservation, Table};
use maser_functions::{Environment, Formats};
use maser_syntax::Macros;

use crate::imstat::Active;
use crate::libraries::{Filerefs, Library, Server, Work};
use crate::macros::Status;
use crate::output::Ods;
use crate::spelling::counted;

use crate::tables::Place;
use crate::{Headings, Result, cas, connect};

pub(crate) use functions::describe;
use options::Options;

pub(crate) struct Workspace {
    pub(crate) ctx: Context,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) work: Arc<Work>,
    /// By libref, in upper case.
    pub(crate) libraries: BTreeMap<String, Library>,
    /// In the order in which they were started.
    pub(crate) servers: Vec<Server>,
    pub(crate) filerefs: Filerefs,
    /// The formats and informats of PROC FORMAT, and the character of MISSING=.
    pub(crate) formats: Arc<Formats>,
    /// What counts those against the budget, at the most that they have taken, with the size of each part.
    pub(crate) formats_memory: Vec<(usize, Reservation)>,
    /// The letters of the MISSING statements so far.
    pub(crate) missing_tags: BTreeSet<char>,
    /// What the conditions of the text that is running have been warned of.
    pub(crate) warned: maser_step::Warned,
    pub(crate) macros: Macros,
    /// The state of the functions that %SYSFUNC calls, once it has called one.
    pub(crate) environment: Option<Environment>,
    /// What CALL EXECUTE has generated, to be run after its step.
    pub(crate) executed: String,
    pub(crate) status: Status,
    pub(crate) options: Options,
    pub(crate) cas: cas::Client,
    pub(crate) connect: connect::Client,
    pub(crate) headings: Headings,
    pub(crate) ods: Ods,
    /// What `_last_` means.
    pub(crate) last: Option<Place>,
    /// The table that IMSTAT's statements work on. PROC IMSTAT sets the outer one aside while it is open.
    pub(crate) active: Option<Active>,
    pub(crate) syntax_check: bool,
    pub(crate) notes: bool,
    /// The system option FIRSTOBS=, counted from 1.
    pub(crate) first_obs: usize,
    /// The system option OBS=; `usize::MAX` for all rows.
    pub(crate) obs: usize,
}

impl Workspace {
    pub(crate) fn new(ctx: Context, catalog: Arc<Catalog>) -> Self {
        let work = Work::new(&catalog, None);
        Self::with_work(ctx, catalog, work)
    }

    pub(crate) fn with_work(ctx: Context, catalog: Arc<Catalog>, work: Arc<Work>) -> Self {
        Self {
            ctx,
            catalog,
            libraries: Library::predefined(&work),
            work,
            servers: Vec::new(),
            filerefs: Filerefs::new(),
            missing_tags: BTreeSet::new(),
            warned: Default::default(),
            formats: Arc::default(),
            formats_memory: Vec::new(),
            macros: Macros::default(),
            environment: None,
            executed: String::new(),
            status: Status::new(),
            options: Options::new(),
            cas: cas::Client::default(),
            connect: connect::Client::default(),
            headings: Headings::default(),
            ods: Ods::default(),
            last: None,
            active: None,
            syntax_check: true,
            notes: true,
            first_obs: 1,
            obs: usize::MAX,
        }
    }

    /// Changes the session's formats, for actions too.
    pub(crate) fn set_formats(&mut self, formats: Formats) {
        self.formats = Arc::new(formats);
        self.ctx = self.ctx.with_formats(Arc::clone(&self.formats));
    }

    /// Writes to the log, but no note under NONOTES.
    pub(crate) fn log(&self, level: Level, text: &str) {
        if self.notes || level != Level::Note {
            self.ctx.log(level, text);
        }
    }

    pub(crate) fn note(&self, text: &str) {
        self.log(Level::Note, text);
    }

    pub(crate) fn warn(&self, text: &str) {
        self.ctx.log(Level::Warning, text);
    }
}

/// A table's size in words, such as "12 rows, 3 columns and 1 partition".
pub(crate) fn size_of_table(ctx: &Context, table: &Table) -> Result<String> {
    let (rows, columns) = (counted(table.rows(), "row"), counted(table.columns().len(), "column"));
    if !stated_layout(table).is_partitioned() {
        return Ok(format!("{rows} and {columns}"));
    }
    Ok(format!("{rows}, {columns} and {}", counted(table.partition_count(ctx)?, "partition")))
}
