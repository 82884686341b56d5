//! The `casOut=` of an action.

use std::sync::Arc;

use maser_actions::TableName;
use maser_engine::{Source, Table};
use maser_syntax::tree::TableOptions;
use maser_syntax::{Span, Spanned};

use super::input::CASLIB;
use super::{Arguments, Call, Kind, Parameter, Role};
use crate::cas::Session;
use crate::cas::value::{COUNT, Dictionary, ResultTable, TEXT, Value};
use crate::tables::{Output, Place, Unstated};
use crate::workspace::Workspace;
use crate::{Error, Result};

pub(super) const OUTPUT_FIELDS: &[Parameter] = &[
    Parameter::new("name", Kind::Text),
    CASLIB,
    Parameter::new("replace", Kind::Flag),
    Parameter::new("promote", Kind::Flag),
    Parameter::inert("blockSize"),
    Parameter::inert("compress"),
    Parameter::inert("indexVars"),
    Parameter::inert("label"),
    Parameter::inert("maxMemSize"),
    Parameter::inert("memoryFormat"),
    Parameter::inert("replication").alias("copies"),
    Parameter::inert("threadBlockSize"),
];

pub(super) const OUTPUT: Kind = Kind::Record(OUTPUT_FIELDS);
pub(super) const CAS_OUT: Parameter = Parameter::new("casOut", OUTPUT).alias("out outTable").role(Role::Output);

pub(in crate::cas) fn conformed_output(given: &Dictionary) -> Result<Arguments> {
    Arguments::conform(given, OUTPUT_FIELDS, "casOut")
}

impl Arguments {
    /// The table that this `casOut` names, and how it is to be written.
    pub(in crate::cas) fn destination(
        &self,
        session: &Session,
        default_name: &str,
        span: &Span,
    ) -> Result<(TableName, TableOptions)> {
        let name = Some(self.text("name").unwrap_or(default_name)).filter(|name| !name.is_empty());
        let options = TableOptions {
            replace: Some(Spanned::new(self.is_set("replace"), span.clone())),
            promote: self.is_set("promote").then(|| span.clone()),
            ..TableOptions::default()
        };
        let name = name.ok_or_else(|| Error::program("casOut= needs a name"))?;
        Ok((session.table_name(self.text("caslib"), name)?, options))
    }
}

impl Call<'_> {
    /// Writes `casOut`. `rows` is called in this writer's turn, and its rows keep the layout that they come with.
    pub(super) fn write(
        &mut self,
        default_name: &str,
        rows: impl FnOnce(&Workspace) -> Result<Arc<dyn Source>>,
    ) -> Result<TableName> {
        let given = self.arguments.record("casOut").unwrap_or_default();
        let (name, options) = given.destination(self.session, default_name, self.span)?;
        let output = Output { place: Place::Memory(name.clone()), span: self.span, options: &options };
        self.workspace.write(&[output], Unstated::Import, rows).map(|()| name)
    }

    /// A name for `casOut` where it gives none, which no table of the active caslib has.
    pub(super) fn unused_name(&self, stem: &str) -> Result<String> {
        let tag = self.session.table_name(None, "")?;
        let is_free = |name: &String| !self.workspace.catalog.contains(&TableName::new(tag.tag(), name));
        Ok((1..).map(|number: usize| format!("_{stem}{number}")).find(is_free).unwrap_or_default())
    }

    /// Writes each table where its `casOut` says, all or none, and gives their sizes.
    pub(super) fn store(&mut self, tables: &[(Arguments, Table)]) -> Result<()> {
        let destinations = tables.iter().map(|(given, _)| given.destination(self.session, "", self.span));
        let destinations = destinations.collect::<Result<Vec<_>>>()?;
        let output =
            |(name, options)| Output { place: Place::Memory(TableName::clone(name)), span: self.span, options };
        let outputs = Vec::from_iter(destinations.iter().map(|(name, options)| output((name, options))));
        let sources = tables.iter().map(|(_, table)| table.source("the result")).collect();
        self.workspace.write_each(&outputs, Unstated::Import, |_| Ok(sources))?;
        let spelled = |((name, _), (given, _)): ((TableName, _), &(Arguments, _))| (name, given.texts("name").concat());
        self.give_outputs(&Vec::from_iter(destinations.into_iter().zip(tables).map(spelled)))
    }

    /// As [`Self::store`], for the action's own `casOut`.
    pub(super) fn store_output(&mut self, table: Table) -> Result<()> {
        self.store(&[(self.arguments.record("casOut").unwrap_or_default(), table)])
    }

    /// Gives a result with a row for each of these tables, which come with their names as they were spelled.
    pub(super) fn give_sizes(&mut self, key: &str, title: &str, names: &[(TableName, String)]) -> Result<()> {
        let row = |(name, spelling): &(TableName, String)| -> Option<[Value; 4]> {
            let table = self.workspace.catalog.get(name).ok()?;
            Some([name.caslib()?.into(), spelling.as_str().into(), table.rows().into(), table.columns().len().into()])
        };
        let columns = [("casLib", TEXT), ("Name", TEXT), ("Rows", COUNT), ("Columns", COUNT)];
        let table = ResultTable::of_rows(key, title, &columns, names.iter().filter_map(row))?;
        if table.rows() > 0 {
            self.give_table(table);
        }
        Ok(())
    }

    pub(super) fn give_outputs(&mut self, names: &[(TableName, String)]) -> Result<()> {
        self.give_sizes("OutputCasTables", "Output CAS Tables", names)
    }
}
