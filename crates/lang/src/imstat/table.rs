//! The statements that show, name, drop and save a table.

use maser_actions::{Report, TableInfo, TableName};
use maser_syntax::Spanned;
use maser_syntax::tree::{self, DataSet, Name};

use super::format_names;
use crate::error::At;
use crate::libraries::catalog_tag;
use crate::tables::{File, Place, Unstated, refuse_options_but_tag};
use crate::variables::{self, Mentions};
use crate::workspace::Workspace;
use crate::{Error, Result};

pub(super) fn fetch(statement: &tree::Fetch, workspace: &mut Workspace) -> Result<Option<Report>> {
    let (place, table) = workspace.active_table()?;
    let request = maser_actions::Fetch {
        columns: variables::translate(&statement.variables),
        order: variables::ordering(&statement.ordering, table.columns())?,
        from: statement.from,
        to: statement.to,
        format: statement.format,
        formats: format_names(&statement.formats),
    };
    let mentions = || Mentions::default().list(&statement.variables).order(&statement.ordering.keys);
    let report = request.run(&workspace.ctx, &table).map_err(|error| mentions().locate(error))?;
    let Some(out) = &statement.out else { return Ok(Some(report.about(place))) };
    workspace.require_sure_rows()?;
    let output = workspace.output(out)?;
    workspace.write(&[output], Unstated::DataStep, |_| Ok(report.table.source(place.to_string())))?;
    Ok(None)
}

pub(super) fn table_info(address: &tree::procedure::Address, workspace: &mut Workspace) -> Result<Report> {
    let port = address.span.as_ref().map(|_| workspace.server(address)).transpose()?;
    if workspace.active.is_none() {
        let mut tables = workspace.catalog.tables();
        tables.retain(|(name, _)| port.is_none_or(|port| workspace.is_at_port(name, port)));
        tables.retain(|(name, _)| !name.is_work() || name.tag() == workspace.work.tag());
        tables.iter().try_for_each(|(name, table)| workspace.recover_or_warn(name, table))?;
        return Ok(TableInfo.run(&workspace.ctx, &tables)?);
    }
    let (place, table) = workspace.whole_active_table()?;
    let name = match &place {
        Place::Memory(name) => name.clone(),
        Place::File(File::Member(folder, name)) => TableName::new(&folder.libref, name),
        Place::File(File::Path(_)) => TableName::new("FILE", place.stem()),
    };
    Ok(TableInfo.run(&workspace.ctx, &[(name, table)])?)
}

pub(super) fn promote(
    table: &Spanned<tree::TableName>,
    tag: Option<&Name>,
    mode: Option<u16>,
    workspace: &mut Workspace,
) -> Result<()> {
    workspace.require_sure_table()?;
    let temporary = match workspace.active_place()? {
        Place::Memory(name) if workspace.catalog.is_temporary(name) => name.clone(),
        place => {
            return Err(Error::program(format!("the active table, {place}, is not a temporary table"))
                .with_help("make one active first: table &_templast_;"));
        }
    };
    let place = match &table.value {
        tree::TableName::Member { library: None, name } => {
            let tag = tag.map_or_else(|| temporary.tag().to_owned(), |tag| catalog_tag(&tag.value));
            Place::Memory(TableName::new(&tag, name))
        }
        _ => workspace.place(table, tag)?,
    };
    let Place::Memory(name) = &place else {
        return Err(Error::program(format!("PROMOTE names a table in memory, and {place} is a file")).at(&table.span));
    };
    workspace.catalog.promote(&workspace.ctx, &temporary, &workspace.with_mode(name.clone(), mode)).at(&table.span)?;
    workspace.note(&format!("The temporary table is now {name}."));
    workspace.active.iter_mut().for_each(|active| active.rename(name.clone()));
    Ok(())
}

pub(super) fn drop_table(table: Option<&DataSet>, workspace: &mut Workspace) -> Result<()> {
    let drop = |place: &Place| {
        let Place::Memory(name) = place else {
            return Err(Error::program(format!("DROPTABLE drops tables from memory, and {place} is a file"))
                .with_help("PROC DELETE deletes a library's files, and TABLE alone closes the active table"));
        };
        workspace.catalog.drop_table(&workspace.ctx, name)?;
        workspace.note(&format!("Dropped {name}."));
        Ok(())
    };
    match table {
        Some(DataSet { table, options }) => {
            refuse_options_but_tag(options, "a table that is dropped").at(&table.span)?;
            drop(&workspace.place(table, options.tag.as_ref())?).at(&table.span)?;
        }
        None => {
            workspace.require_sure_table()?;
            drop(workspace.active_place()?)?;
        }
    }
    workspace.forget_lost_active_table();
    Ok(())
}

pub(super) fn save(statement: &tree::Save, workspace: &mut Workspace) -> Result<()> {
    workspace.require_sure_rows()?;
    let (place, table) = workspace.active_table()?;
    workspace.save(statement, &place, &table)
}
