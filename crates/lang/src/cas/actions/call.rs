//! What a running action is given.

use std::path::Path;
use std::sync::Arc;

use maser_actions::{Context, Report, TableName};
use maser_syntax::Span;

use super::Arguments;
use crate::Result;
use crate::cas::Session;
use crate::cas::value::{Dictionary, ResultTable, Value};
use crate::workspace::Workspace;

pub(in crate::cas) struct Call<'a> {
    /// The action's own, whose librefs are the session's caslibs.
    pub(in crate::cas) workspace: &'a mut Workspace,
    pub(in crate::cas) session: &'a Arc<Session>,
    pub(in crate::cas) arguments: Arguments,
    /// Where the action was called.
    pub(in crate::cas) span: &'a Span,
    /// The file that a server's client has sent. It lies outside the session's own files.
    pub(in crate::cas) upload: Option<&'a Path>,
    pub(in crate::cas) results: &'a mut Dictionary,
}

/// Adds a table to results under its name, with a number after that if it is taken.
pub(in crate::cas) fn add_table(results: &mut Dictionary, table: Arc<ResultTable>) {
    let numbered = (results.len() + 1..).map(|number| format!("{}{number}", table.name));
    let key = [table.name.clone()].into_iter().chain(numbered).find(|key| results.get(key).is_none());
    results.insert(&key.unwrap_or_default(), Value::Table(table));
}

impl Call<'_> {
    pub(super) fn ctx(&self) -> &Context {
        &self.workspace.ctx
    }

    pub(super) fn give(&mut self, key: &str, value: impl Into<Value>) {
        self.results.insert(key, value);
    }

    pub(super) fn give_table(&mut self, table: ResultTable) {
        add_table(self.results, Arc::new(table));
    }

    pub(super) fn show(&mut self, name: &str, report: Report) -> Result<()> {
        ResultTable::of_report(self.ctx(), name, report).map(|table| self.give_table(table))
    }

    /// The text of a parameter that holds a program, with its place.
    pub(super) fn code(&self, parameter: &str) -> Span {
        self.span.of_code(self.arguments.text(parameter).unwrap_or_default())
    }

    /// The table that `name` and `caslib` stand for, which need not exist.
    pub(super) fn table_name(&self, table: &Arguments) -> Result<TableName> {
        self.session.table_name(table.text("caslib"), table.required_text("name")?)
    }

    /// Tells which table an action has made.
    pub(super) fn give_name(&mut self, name: &TableName) {
        self.give("caslib", name.caslib().unwrap_or_default());
        self.give("tableName", name.name());
    }
}
