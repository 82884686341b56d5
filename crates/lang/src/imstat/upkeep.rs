//! The statements that change the active table, or make and drop tables.

use std::time::Duration;

use maser_actions::{
    Change, Changed, Compute, CreateTable, DeleteRows, DistributionInfo, DropColumn, Lifetime, Report, ServerInfo, Set,
    TableName, Update, notice,
};
use maser_engine::{Layout, Table};
use maser_syntax::tree::procedure::Address;
use maser_syntax::tree::{self, DataSet, Deletion, ServerTable, TableOptions, Upkeep};

use super::Runner;
use super::active::new_column;
use crate::error::At;
use crate::libraries::catalog_tag;
use crate::spelling::counted;
use crate::tables::{Place, refuse_output_options};
use crate::variables::{self, Mentions};
use crate::workspace::{Workspace, size_of_table};
use crate::{Error, Result};

impl Runner {
    pub(super) fn upkeep(&mut self, statement: Upkeep, workspace: &mut Workspace) -> Result<Option<Report>> {
        let ctx = workspace.ctx.clone();
        if let (Upkeep::Set(_) | Upkeep::Update(_) | Upkeep::Where { condition: Some(_), .. }, None) =
            (&statement, &workspace.active)
        {
            return Err(Error::program("no table is active").with_help(
                "outside a DATA step this statement works on the active table, which TABLE or LOAD chooses",
            ));
        }
        match statement {
            Upkeep::Where { condition, adds } => workspace.set_condition(condition.map(Into::into), adds)?,
            Upkeep::Compute(name, code) => {
                let request = Compute { name: name.value, code: workspace.code(&code)? };
                let (place, _) = workspace.change_active_table(|table| request.run(&ctx, table).at(&name.span))?;
                workspace.note_change(&format!("Added the computed column {} to {place}.", request.name), &place);
            }
            Upkeep::DropColumn(names) => {
                let drop = |table: Table, name: &tree::Name| {
                    DropColumn { name: name.value.clone() }.run(&ctx, &table).at(&name.span)
                };
                let (place, _) = workspace.change_active_table(|table| names.iter().try_fold(table.clone(), drop))?;
                workspace.note_change(&format!("Dropped {} of {place}.", counted(names.len(), "column")), &place);
            }
            Upkeep::Update(update) => self.update(update, workspace)?,
            Upkeep::DeleteRows(deletion) => self.delete_rows(deletion, workspace)?,
            Upkeep::Set(set) => self.set(&set, workspace)?,
            Upkeep::CreateTable(create) => workspace.create_table(&create)?,
            Upkeep::Schema(dimensions) => self.schema(&dimensions, workspace)?,
            Upkeep::Score(score) => return self.score(&score, workspace),
            Upkeep::Balance => self.balance(workspace)?,
            Upkeep::DistributionInfo => {
                let (place, table) = workspace.whole_active_table()?;
                return Ok(Some(DistributionInfo.run(&ctx, &table)?.about(place)));
            }
            Upkeep::ServerInfo(address) => {
                workspace.require_server(&address)?;
                return Ok(Some(ServerInfo.run(&ctx, &workspace.catalog)?));
            }
            Upkeep::ServerTerm(address) => workspace.stop_server(workspace.server(&address)?)?,
            Upkeep::PurgeTempTables(address) => {
                workspace.require_server(&address)?;
                workspace
                    .note(&format!("Dropped {}.", counted(workspace.catalog.purge_temporary(), "temporary table")));
                workspace.forget_lost_active_table();
            }
            Upkeep::Lifetime { seconds, from_last_use } => workspace.set_lifetime(seconds, from_last_use)?,
        }
        Ok(None)
    }

    fn delete_rows(&mut self, deletion: Deletion, workspace: &mut Workspace) -> Result<()> {
        let ctx = workspace.ctx.clone();
        let (deletion, verb) = match deletion {
            Deletion::Mark => (maser_actions::Deletion::Mark, "Marked"),
            Deletion::Purge if workspace.has_where_statement() => (maser_actions::Deletion::Purge, "Purged"),
            Deletion::Purge => (maser_actions::Deletion::PurgeMarked, "Purged"),
            Deletion::Undelete => (maser_actions::Deletion::Undelete, "Restored"),
        };
        let request = DeleteRows { rows: workspace.rows_to_change()?, deletion };
        self.change_rows(verb, "of", &[], workspace, |_, table| Ok(request.run(&ctx, table)?))
    }

    fn update(&mut self, tree::Update { values, data, code }: tree::Update, workspace: &mut Workspace) -> Result<()> {
        let (ctx, rows) = (workspace.ctx.clone(), workspace.rows_to_change()?);
        let own = values.iter().map(|(name, value)| (name.value.clone(), value.clone().into())).collect();
        let changes = match &data {
            None => vec![Change { when: None, values: own }],
            Some(DataSet { table, options }) => {
                refuse_output_options(options)?;
                let changes = workspace.read(&workspace.place(table, options.tag.as_ref())?, options).at(&table.span)?;
                Change::each_row_of(&ctx, &changes).at(&table.span)?
            }
        };
        // With no row of changes there is no row for the code either.
        let code = code.map(|code| workspace.code(&code)).transpose()?.filter(|_| !changes.is_empty());
        let (request, mentions) =
            (Update { rows, changes, code }, Mentions::default().names(values.iter().map(|(name, _)| name)));
        self.change_rows("Updated", "of", &[], workspace, |_, table| {
            request.run(&ctx, table).map_err(|error| mentions.locate(error))
        })
    }

    fn set(&mut self, set: &tree::Set, workspace: &mut Workspace) -> Result<()> {
        let (ctx, rows) = (workspace.ctx.clone(), workspace.rows_to_change()?);
        let mut dropped = Vec::new();
        for named in set.tables.iter().filter(|_| set.drop) {
            match workspace.server_place(named)? {
                place if place == *workspace.active_place()? => {}
                Place::Memory(name) if dropped.contains(&name) => {}
                Place::Memory(name) => {
                    workspace.catalog.require_changeable(&name).at(&named.table.span)?;
                    dropped.push(name);
                }
                file => {
                    return Err(Error::program(format!("DROP drops tables from memory, and {file} is a file"))
                        .at(&named.table.span));
                }
            }
        }
        let request = Set { rows, where_with_all: set.where_with_all, no_partition: set.no_partition };
        let (mut offered, mut left_out) = (0, 0);
        self.change_rows("Appended", "to", &dropped, workspace, |workspace, table| {
            // They are read in this writer's turn, so that DROP loses no row that another has just added.
            let read = |named| workspace.server_table(named).map(|(place, table)| (place.to_string(), table));
            let sources = set.tables.iter().map(read).collect::<Result<Vec<_>>>()?;
            offered = sources.iter().map(|(_, table)| table.rows()).sum();
            let changed = request.run(&ctx, table, &sources).map_err(|error| match error {
                maser_actions::Error::OtherKey { .. } => {
                    Error::from(error).with_help("NOPARTITION leaves the table with no key")
                }
                error => error.into(),
            })?;
            left_out = offered - changed.rows;
            if left_out > 0 && !dropped.is_empty() {
                let message =
                    format!("WHERE leaves out {left_out} of {}, which DROP would lose", counted(offered, "row"));
                return Err(Error::program(message).with_help("clear WHERE first, or leave out DROP and use DROPTABLE"));
            }
            Ok(changed)
        })?;
        if left_out > 0 {
            workspace.note(&format!("WHERE left out {left_out} of {}.", counted(offered, "row")));
        }
        dropped.iter().for_each(|name| workspace.note(&format!("Dropped {name}.")));
        Ok(())
    }

    /// Changes the active table and drops `others`, and tells of the rows in the log and in a notice.
    fn change_rows(
        &mut self,
        verb: &str,
        preposition: &str,
        others: &[TableName],
        workspace: &mut Workspace,
        change: impl FnOnce(&Workspace, &Table) -> Result<Changed>,
    ) -> Result<()> {
        let (ctx, name) = (workspace.ctx.clone(), workspace.active_place()?.to_string());
        let (mut count, mut report) = (0, None);
        let (place, table) = workspace.absorb_into_active_table(others, |workspace, table| {
            let changed = change(workspace, table)?;
            count = changed.rows;
            // Whatever can fail comes before the change shows.
            let properties = [("Table", name), (&*format!("Rows {verb}"), count.to_string())];
            report = Some(notice(&ctx, "Changed rows", &properties)?);
            Ok(changed.table)
        })?;
        let marked = match table.marked_rows() {
            0 => String::new(),
            marked => format!(", besides {} marked as deleted", counted(marked, "row")),
        };
        let (rows, left) = (counted(count, "row"), counted(table.rows(), "row"));
        workspace.note_change(&format!("{verb} {rows} {preposition} {place}, which has {left}{marked}."), &place);
        self.notices.extend(report);
        Ok(())
    }
}

impl Workspace {
    fn note_change(&self, text: &str, place: &Place) {
        self.note(text);
        if let Place::File(_) = place {
            self.warn(&format!(
                "The file {place} stays as it is: only the rows held in memory have changed. SAVE writes them."
            ));
        }
    }

    fn require_server(&self, address: &Address) -> Result<()> {
        address.span.as_ref().map_or(Ok(()), |_| self.server(address).map(drop))
    }

    /// A name without a libref has TAG=, or else the tag of the active table.
    pub(super) fn server_place(&self, ServerTable { table, tag }: &ServerTable) -> Result<Place> {
        let active = self.active_place().ok().filter(|place| matches!(place, Place::Memory(_)));
        let own_tag =
            tag.as_ref().map(|tag| catalog_tag(&tag.value)).or(active.map(|place| place.tag(self).to_owned()));
        match (&table.value, own_tag) {
            (tree::TableName::Member { library: None, name }, Some(tag)) => {
                Ok(Place::Memory(TableName::new(&tag, name)))
            }
            _ => self.place(table, tag.as_ref()),
        }
    }

    pub(super) fn server_table(&self, named: &ServerTable) -> Result<(Place, Table)> {
        let place = self.server_place(named)?;
        let table = self.read(&place, &TableOptions::default()).at(&named.table.span)?;
        Ok((place, table))
    }

    fn create_table(&mut self, statement: &tree::CreateTable) -> Result<()> {
        let tree::CreateTable { table: named, columns, key, order, mode, address } = statement;
        self.require_server(address)?;
        let place = self.server_place(named)?;
        let Place::Memory(name) = &place else {
            return Err(Error::program(format!("CREATETABLE makes a table in memory, and {place} is a file"))
                .at(&named.table.span));
        };
        let columns: Vec<_> = columns.iter().map(new_column).collect();
        let described: Vec<_> = columns.iter().map(|column| column.column()).collect();
        let mut layout =
            Layout { key: variables::names(key, &described)?, order: variables::order_keys(order, &described)? };
        if key.is_empty() && !std::mem::take(&mut layout.order).is_empty() {
            self.warn("Without PARTITION=, ORDERBY= has no effect.");
        }
        let table = CreateTable { columns, layout }.run(&self.ctx)?;
        let size = size_of_table(&self.ctx, &table)?;
        self.catalog.update(&self.ctx, &self.with_mode(name.clone(), *mode), |old| match old {
            Some(_) => Err(maser_actions::Error::TableExists(name.clone())),
            None => Ok(table),
        })?;
        self.note(&format!("{place} has {size}."));
        self.last = Some(place);
        Ok(())
    }

    fn set_lifetime(&self, seconds: usize, from_last_use: bool) -> Result<()> {
        self.require_sure_table()?;
        let place = self.active_place()?;
        let Place::Memory(name) = place else {
            return Err(Error::program(format!("LIFETIME drops a table from memory, and {place} is a file")));
        };
        self.catalog.set_lifetime(
            &self.ctx,
            name,
            Some(Lifetime { duration: Duration::from_secs(seconds as u64), from_last_use }),
        )?;
        let start = if from_last_use { "after its last use" } else { "from now" };
        self.note(&format!("{name} will be dropped {} {start}.", counted(seconds, "second")));
        Ok(())
    }
}
