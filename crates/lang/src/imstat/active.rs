//! The active table, and the WHERE and temporary columns that statements see it through.

use maser_actions::{Code, Formula, NewColumn, TableName, Where};
use maser_engine::{Table, find_column, same_name};
use maser_syntax::tree::step::Length;
use maser_syntax::tree::{self, DataSet, Name, TableOptions, Temporary};

use super::failure::Doubt;
use crate::error::At;
use crate::tables::{Place, reads_as_it_is, refuse_output_options};
use crate::workspace::Workspace;
use crate::{Error, Result};

/// The table that IMSTAT's statements work on. One in memory is looked up anew for each statement, so that they see
/// its changes and nothing keeps a dropped table alive.
pub(crate) struct Active {
    place: Place,
    /// How a file is read, and the temporary columns that the table was made active with.
    options: TableOptions,
    /// A file's rows, held from one statement to the next.
    file_rows: Option<Table>,
    /// The WHERE= of a table in memory.
    own_conditions: Vec<Formula>,
    /// The WHERE statement in force, and those that add to it.
    conditions: Vec<Formula>,
    /// TEMPNAMES= and TEMPEXPRESS= of the statement that is running.
    pub(super) temporary: Temporary,
    /// What failed to say which rows are meant, and has not succeeded since.
    pub(super) doubt: Option<Doubt>,
}

impl Active {
    pub(super) fn in_memory(name: TableName) -> Self {
        Self::new(Place::Memory(name), TableOptions::default())
    }

    fn new(place: Place, options: TableOptions) -> Self {
        let (own_conditions, conditions, temporary) = Default::default();
        Self { place, options, file_rows: None, own_conditions, conditions, temporary, doubt: None }
    }

    /// Follows the table to a new name.
    pub(super) fn rename(&mut self, name: TableName) {
        self.place = Place::Memory(name);
    }
}

impl Workspace {
    /// Makes a table active. If that fails, the active table stays.
    pub(crate) fn activate(&mut self, DataSet { table, options }: DataSet) -> Result<()> {
        let mut active = Active::new(self.place(&table, options.tag.as_ref())?, options);
        if let Place::Memory(name) = &active.place {
            let formula = |expression: tree::expression::Expression| {
                tree::Formula { text: expression.span.text().to_owned(), expression }.into()
            };
            active.own_conditions = active.options.filter.drain(..).map(formula).collect();
            refuse_output_options(&active.options)?;
            if !reads_as_it_is(&active.options) {
                let options = "TAG=, WHERE=, TEMPNAMES=, TEMPEXPRESS= and ARRAY=";
                return Err(Error::program(format!(
                    "an active table in memory takes no data set option but {options}"
                ))
                .with_help("LOAD makes a copy with other columns or rows")
                .at(&table.span));
            }
            self.check_conditions(&active, &self.listed(name).at(&table.span)?, active.own_conditions.clone())?;
        } else {
            refuse_output_options(&active.options)?;
            active.file_rows = Some(self.read(&active.place, &active.options).at(&table.span)?);
        }
        self.active = Some(active);
        Ok(())
    }

    pub(crate) fn active_place(&self) -> Result<&Place> {
        self.active.as_ref().map(|active| &active.place).ok_or_else(no_active_table)
    }

    /// The rows of the active table that pass WHERE, with any temporary columns.
    pub(super) fn active_table(&mut self) -> Result<(Place, Table)> {
        let (place, table) = self.whole_active_table()?;
        Ok((place, self.active_rows()?.run(&self.ctx, &table)?))
    }

    /// The active table as any other reader has it.
    pub(super) fn whole_active_table(&mut self) -> Result<(Place, Table)> {
        let active = self.active.as_ref().ok_or_else(no_active_table)?;
        let place = active.place.clone();
        let table = match (&place, &active.file_rows) {
            (Place::Memory(name), _) => return Ok((place.clone(), self.stored(name)?)),
            (_, Some(rows)) => rows.clone(),
            (_, None) => self.read(&place, &active.options)?,
        };
        self.hold_file_rows(&table);
        Ok((place, table))
    }

    /// The conditions and temporary columns that are in force.
    fn active_rows(&self) -> Result<Where> {
        let active = self.active.as_ref().ok_or_else(no_active_table)?;
        let (own, given) = (&active.options.temporary, &active.temporary);
        let temporary = match (given.code.as_ref().or(own.code.as_ref()), given.names.first()) {
            (None, None) => None,
            (None, Some((name, _))) => return Err(Error::program("TEMPNAMES= needs TEMPEXPRESS=").at(&name.span)),
            (Some(code), _) => {
                let is_new =
                    |(name, _): &&(Name, _)| !own.names.iter().any(|(own, _)| same_name(&own.value, &name.value));
                let columns = own.names.iter().chain(given.names.iter().filter(is_new)).map(new_column).collect();
                Some(maser_actions::Temporary { columns, code: self.code(code)? })
            }
        };
        Ok(Where { conditions: [&active.own_conditions[..], &active.conditions].concat(), temporary })
    }

    /// As [`Self::active_rows`], for a statement that changes those rows, and so must be sure of them.
    pub(super) fn rows_to_change(&self) -> Result<Where> {
        self.require_sure_rows()?;
        self.active_rows()
    }

    /// Whether a WHERE statement is in force. The active table's WHERE= is none.
    pub(super) fn has_where_statement(&self) -> bool {
        self.active.as_ref().is_some_and(|active| !active.conditions.is_empty())
    }

    /// Puts an error about a partition right, if WHERE may be what hides that.
    pub(super) fn blame_where(&self, error: Error) -> Error {
        let has_option = |active: &Active| !active.own_conditions.is_empty() || !active.options.filter.is_empty();
        let is_filtered = self.has_where_statement() || self.active.as_ref().is_some_and(has_option);
        match (error.action(), error.location()) {
            (Some(maser_actions::Error::UnknownPartition(key)), Some(location)) if is_filtered => {
                Error::program(format!("no row that passes WHERE has the key {key}")).at(location)
            }
            _ => error,
        }
    }

    /// Explains an unknown column that the table written last has, as a step does not make its output active.
    pub(super) fn blame_table(&self, error: Error) -> Error {
        let has = |table: Table, name| find_column(table.columns(), name).is_ok();
        match (error.action(), &self.active, &self.last) {
            (
                Some(maser_actions::Error::Engine(maser_engine::Error::UnknownColumn { name, .. })),
                Some(Active { place, .. }),
                Some(last @ Place::Memory(written)),
            ) if place != last && self.listed(written).is_ok_and(|table| has(table, name)) => error
                .with_help(format!("the active table is {place}; {last} has that column, and TABLE makes it active")),
            _ => error,
        }
    }

    /// The WHERE statement. If it fails, the one before it stays.
    pub(super) fn set_condition(&mut self, condition: Option<Formula>, adds: bool) -> Result<()> {
        if condition.is_none() && self.active.is_none() {
            return Ok(());
        }
        let (_, table) = self.whole_active_table()?;
        let active = self.active.as_ref().ok_or_else(no_active_table)?;
        self.check_conditions(active, &table, condition.iter().cloned().collect())?;
        match (&condition, active.conditions.is_empty(), adds) {
            (_, true, _) => {}
            (None, ..) => self.note("WHERE is cleared."),
            (_, _, true) => self.note("WHERE is extended."),
            (_, _, false) => self.note("WHERE is replaced."),
        }
        if let Some(active) = &mut self.active {
            active.conditions.retain(|_| adds);
            active.conditions.extend(condition);
            // What adds to a WHERE that failed still lacks that one's condition.
            active.doubt.take_if(|doubt| *doubt <= Doubt::Where && !adds);
        }
        Ok(())
    }

    fn check_conditions(&self, active: &Active, table: &Table, conditions: Vec<Formula>) -> Result<()> {
        let declared = active.options.temporary.names.iter().map(|name| new_column(name).column());
        let declared = declared.filter(|column| find_column(table.columns(), &column.name).is_err());
        let columns = table.columns().iter().cloned().chain(declared).collect();
        Ok(Where { conditions, temporary: None }.check(&self.ctx, columns)?)
    }

    /// Code as an action takes it. A file is read now.
    pub(super) fn code(&self, code: &tree::Code) -> Result<Code> {
        let file = match code {
            tree::Code::Quoted(statements) => return Ok(statements.clone().into()),
            tree::Code::File(file) => file,
        };
        let source = self.resolve_with_extension(&file.value, "sas").and_then(|path| self.program(&path));
        let hint = |error: Error| match file.value {
            tree::FileRef::Path(_) => error.with_help("a quoted string with no = or ; is a path, so end code with ;"),
            _ => error,
        };
        let source = source.map_err(hint).at(&file.span)?;
        let statements = maser_syntax::parse_statements(source.name(), source.text())?;
        Ok(tree::Statements { span: file.span.clone(), ..statements }.into())
    }

    /// Puts what `change` makes of the active table in its place. A file stays as it is: only the rows held change.
    pub(super) fn change_active_table(
        &mut self,
        change: impl FnOnce(&Table) -> Result<Table>,
    ) -> Result<(Place, Table)> {
        self.absorb_into_active_table(&[], |_, table| change(table))
    }

    /// As [`Self::change_active_table`], and drops `others` in the same change.
    pub(super) fn absorb_into_active_table(
        &mut self,
        others: &[TableName],
        change: impl FnOnce(&Self, &Table) -> Result<Table>,
    ) -> Result<(Place, Table)> {
        self.require_sure_table()?;
        let (place, table) = self.whole_active_table()?;
        let changed = if let Place::Memory(name) = &place {
            drop(table);
            // The table is read again once it is this writer's turn.
            let build = || change(self, &self.stored(name)?);
            match others {
                [] => self.catalog.update(&self.ctx, name, |_| build())?,
                others => self.catalog.absorb(&self.ctx, name, others, build)?,
            }
        } else {
            let changed = self.catalog.drop_after(&self.ctx, others, || change(self, &table))?;
            self.hold_file_rows(&changed);
            changed
        };
        Ok((place, changed))
    }

    /// Has the active table read again if it is the file at `place`.
    pub(crate) fn table_changed(&mut self, place: &Place) {
        if let Some(active) = self.active.as_mut().filter(|active| active.place == *place) {
            active.file_rows = None;
        }
    }

    /// Leaves no table active if the active one has been dropped.
    pub(crate) fn forget_lost_active_table(&mut self) {
        self.active.take_if(|active| matches!(&active.place, Place::Memory(name) if !self.catalog.contains(name)));
    }

    fn hold_file_rows(&mut self, rows: &Table) {
        if let Some(active) = &mut self.active {
            active.file_rows = Some(rows.clone());
        }
    }
}

pub(super) fn new_column((name, length): &(Name, Option<Length>)) -> NewColumn {
    let fixed = if let Some(Length::Fixed(bytes)) = length { Some(*bytes) } else { None };
    NewColumn { name: name.value.clone(), text: length.is_some(), length: fixed }
}

fn no_active_table() -> Error {
    Error::program("no table is active")
        .with_help("choose one with TABLE, or read one with LOAD; PROC IMSTAT starts with none but that of its DATA=")
}
