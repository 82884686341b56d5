//! Reading tables, with their data set options.

use std::sync::Arc;

use arrow::datatypes::Schema;
use maser_actions::{Load, Selection, TableName};
use maser_engine::{Batches, Layout, Level, Source, Subset, Table};
use maser_step::Opened;
use maser_syntax::tree::{Input, TableList, TableOptions};

use super::files::refuse_read_options;
use super::{Listings, Place};
use crate::error::At;
use crate::variables::{self, Mentions};
use crate::workspace::Workspace;
use crate::{Error, Result};

/// Each condition reads the rows of the one before it, which takes a level of the stack.
const MAX_CONDITIONS: usize = 100;

impl Workspace {
    /// The table of the catalog, as it is now. One that has lost a worker is rebuilt first, if it can be.
    pub(crate) fn stored(&self, name: &TableName) -> Result<Table> {
        let table = self.listed(name)?;
        table.recover(&self.ctx, &name.to_string())?;
        Ok(table)
    }

    /// As [`Self::stored`], for a caller that reads no rows. The table may be lost.
    pub(crate) fn listed(&self, name: &TableName) -> Result<Table> {
        self.catalog.get(name).map_err(|error| match Error::from(error) {
            error if name.name().starts_with("_T_") => {
                error.with_help("a temporary table ends with its PROC IMSTAT, unless PROMOTE names it")
            }
            error => error,
        })
    }

    /// Rebuilds a table that is about to be listed if it has lost a worker, or warns that it cannot be.
    pub(crate) fn recover_or_warn(&self, name: &TableName, table: &Table) -> Result<()> {
        match table.recover(&self.ctx, &name.to_string()) {
            Err(error @ maser_engine::Error::Cancelled) => return Err(error.into()),
            Err(error) => self.warn(&format!("{name} is listed as it was, but cannot be read: {error}")),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Says why a listing leaves something out. A table that is lost gets a warning, and anything else a note.
    pub(crate) fn pass_over(&self, what: &dyn std::fmt::Display, error: &Error) {
        let is_lost = matches!(error.action(), Some(maser_actions::Error::Engine(maser_engine::Error::Lost { .. })));
        let level = if is_lost { Level::Warning } else { Level::Note };
        self.log(level, &format!("{what} is not listed: {}", error.message()));
    }

    /// The whole table, in the layout that it has or that `options` give it.
    pub(crate) fn read(&self, place: &Place, options: &TableOptions) -> Result<Table> {
        if let Place::Memory(name) = place
            && reads_as_it_is(options)
        {
            return self.stored(name);
        }
        let read =
            || self.build(self.choose(self.open_with(place, options, &mut Listings::new())?, options)?, options, None);
        maser_actions::reread(read, Error::is_changed_file)
    }

    /// The rows of all inputs, one table after the other, not yet read.
    pub(crate) fn stack(&self, inputs: &[Input]) -> Result<Arc<dyn Source>> {
        let (mut sources, mut listings) = (Vec::new(), Listings::new());
        for input in inputs {
            sources.extend(
                self.open_all(input, &mut listings)?.into_iter().map(|table| (table.source, &input.tables.span)),
            );
        }
        if sources.is_empty() {
            return Ok(Arc::new(Batches::new("_NULL_", Arc::new(Schema::empty()), Vec::new())?));
        }
        let inputs = sources.iter().map(|(source, _)| maser_actions::Input::source(Arc::clone(source))).collect();
        Load { inputs, ..Load::default() }.open(&self.ctx).map_err(|error| {
            let clashing = match &error {
                maser_actions::Error::Engine(maser_engine::Error::TypeClash { second, .. }) => {
                    sources.iter().rfind(|(source, _)| source.name() == second)
                }
                _ => None,
            };
            match clashing {
                Some((_, span)) => Error::from(error).at(span).with_help("DROP= or RENAME= on an input settles it"),
                None => error.into(),
            }
        })
    }

    /// Reads the rows into the layout of PARTITION= and ORDERBY=, or without those into `otherwise`.
    /// With neither, they keep the layout that they come with.
    pub(super) fn build(
        &self,
        rows: Arc<dyn Source>,
        options: &TableOptions,
        otherwise: Option<Layout>,
    ) -> Result<Table> {
        let layout = variables::layout(options, rows.columns())?.or(otherwise);
        let load = Load { inputs: vec![maser_actions::Input::source(rows)], layout, ..Load::default() };
        load.run(&self.ctx).map_err(|error| Mentions::default().layout(options).locate(error))
    }

    /// The tables of one item of a list, with their options applied.
    pub(crate) fn open_all(&self, input: &Input, listings: &mut Listings) -> Result<Vec<Opened>> {
        let span = &input.tables.span;
        refuse_output_options(&input.options)?;
        if let TableList::Named(tables) = &input.tables.value
            && let [table] = &tables[..]
            && let Some(source) = self.open_dictionary(table, &input.options, None).at(span)?
        {
            return Ok(vec![Opened { total_rows: source.rows(), source, sorts_itself: false }]);
        }
        let places = self.places(input)?;
        if let (TableList::Prefix { prefix, .. }, []) = (&input.tables.value, &places[..]) {
            return Err(
                Error::program(format!("no table of the library has a name that starts with {prefix}")).at(span)
            );
        }
        places.iter().map(|place| self.open_input(place, &input.options, listings, Ok).at(span)).collect()
    }

    /// One table with its options applied. `extend` may add to the columns, once they are chosen and before the rows are.
    pub(crate) fn open_input(
        &self,
        place: &Place,
        options: &TableOptions,
        listings: &mut Listings,
        extend: impl FnOnce(Arc<dyn Source>) -> Result<Arc<dyn Source>>,
    ) -> Result<Opened> {
        self.ctx.check()?;
        let whole = self.open_with(place, options, listings)?;
        let total_rows = whole.rows();
        let is_laid_out =
            whole.claimed_layout().is_some_and(|claim| claim.layout.is_partitioned()) || whole.claimed_rule().is_some();
        let sorts_itself = self.has_layout(place) || is_laid_out || !options.partition.is_empty();
        let mut source = self.choose_rows(extend(select(whole, options)?)?, options, self.first_obs, self.obs)?;
        if !options.partition.is_empty() {
            source = self.build(source, options, None)?.source(place.to_string());
        }
        Ok(Opened { source, total_rows, sorts_itself })
    }

    /// Applies the options that choose columns, then WHERE=, then FIRSTOBS= and OBS=.
    pub(crate) fn choose(&self, rows: Arc<dyn Source>, options: &TableOptions) -> Result<Arc<dyn Source>> {
        self.choose_rows(select(rows, options)?, options, 1, usize::MAX)
    }

    /// Applies WHERE=, then FIRSTOBS= and OBS=, with the rows from `first` to `last` where the options name none.
    fn choose_rows(
        &self,
        mut rows: Arc<dyn Source>,
        options: &TableOptions,
        first: usize,
        last: usize,
    ) -> Result<Arc<dyn Source>> {
        if let Some(name) = &options.present {
            return Err(Error::program("IN= belongs on a table that a DATA step reads").at(&name.span));
        }
        if let Some(condition) = options.filter.get(MAX_CONDITIONS) {
            let error = Error::program(format!("a table is limited to {MAX_CONDITIONS} WHERE conditions"));
            return Err(error.at(&condition.span).with_help("join them with AND"));
        }
        for condition in &options.filter {
            rows = maser_step::filter(&self.ctx, rows, condition, &self.step_settings())?;
        }
        let [first, last] = [(&options.first_row, first), (&options.last_row, last)]
            .map(|(own, usual)| own.as_ref().map_or(usual, |row| row.value));
        Ok(if first > 1 || last < rows.rows() { Arc::new(Subset::range(rows, first - 1..last)) } else { rows })
    }

    /// A table's columns, and the means to read its rows.
    pub(crate) fn open(&self, place: &Place, listings: &mut Listings) -> Result<Arc<dyn Source>> {
        self.open_with(place, &TableOptions::default(), listings)
    }

    /// As [`Self::open`], with those of the options that say how to read a file.
    fn open_with(&self, place: &Place, options: &TableOptions, listings: &mut Listings) -> Result<Arc<dyn Source>> {
        match place {
            Place::Memory(name) => {
                refuse_read_options(options)?;
                Ok(self.stored(name)?.source(name.to_string()))
            }
            Place::File(file) => self.open_file(file, options, listings),
        }
    }
}

/// Applies KEEP=, DROP= and then RENAME=.
pub(crate) fn select(rows: Arc<dyn Source>, options: &TableOptions) -> Result<Arc<dyn Source>> {
    variables::selection(options).apply(rows).map_err(|error| Mentions::default().selection(options).locate(error))
}

pub(crate) fn reads_as_it_is(options: &TableOptions) -> bool {
    options.filter.is_empty()
        && options.first_row.is_none()
        && options.last_row.is_none()
        && options.present.is_none()
        && options.reading.is_empty()
        && options.partition.is_empty()
        && variables::selection(options) == Selection::default()
}

/// Refuses the options that say how to write a table, on one that is only read.
pub(crate) fn refuse_output_options(options: &TableOptions) -> Result<()> {
    if let Some(span) = &options.promote {
        return Err(Error::program("PROMOTE= belongs on the table that is written").at(span));
    }
    match options.replace.as_ref().map(|replace| &replace.span).or(options.append.as_ref()) {
        Some(span) => Err(Error::program("REPLACE= and APPEND= belong on the table that is written").at(span)),
        None => Ok(()),
    }
}

/// Refuses the data set options that would have no effect on `what`.
pub(crate) fn refuse_options_but_tag(options: &TableOptions, what: &str) -> Result<()> {
    refuse_output_options(options)?;
    if reads_as_it_is(options) {
        return Ok(());
    }
    Err(Error::program(format!("{what} takes no data set option but TAG=")))
}
