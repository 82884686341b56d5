//! Finding the column that a name means.

use maser_engine::{nearest, same_name};
use maser_step::{Error, Result};
use maser_syntax::Span;
use maser_syntax::tree::Name;

use super::Binder;
use crate::sas::plan::{Origin, Slot, Summarized};
use crate::sas::{invalid, invalid_with_help};

/// What one query's expressions can name.
#[derive(Default)]
pub struct Scope {
    /// The columns of FROM, in the order of `*`.
    pub columns: Vec<Visible>,
    /// The items of the select list so far that have names.
    pub items: Vec<(String, Slot)>,
    pub summaries: Vec<Summarized>,
    /// Each slot of the query around this one that it uses, and the slot that stands for that here.
    pub parameters: Vec<(Slot, Slot)>,
}

#[derive(Clone)]
pub struct Visible {
    /// Empty for an expression that an inline view does not name.
    pub name: String,
    pub slot: Slot,
    /// What the query calls its table.
    pub table: Option<String>,
    /// Its table's own name, where an alias has taken the place of that.
    pub aliased: Option<String>,
    /// Whether a natural join has merged it with another, so that only a qualified name reaches it.
    pub is_merged: bool,
}

impl Scope {
    /// The columns of the table that the query calls so.
    pub fn columns_of(&self, table: &str) -> Vec<&Visible> {
        let having = |name_of: fn(&Visible) -> &Option<String>| -> Vec<&Visible> {
            let is_called = |column: &&Visible| name_of(column).as_ref().is_some_and(|name| same_name(name, table));
            self.columns.iter().filter(is_called).collect()
        };
        Some(having(|column| &column.table))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| having(|column| &column.aliased))
    }

    fn calls(&self, table: Option<&Name>) -> bool {
        let mut own = self.columns.iter().filter_map(|column| column.table.as_ref());
        table.is_some_and(|table| own.any(|name| same_name(name, &table.value)))
    }

    fn candidates(&self, table: Option<&Name>) -> Vec<&Visible> {
        match table {
            Some(table) => self.columns_of(&table.value),
            None => self.columns.iter().filter(|column| !column.is_merged).collect(),
        }
    }

    fn column(&self, table: Option<&Name>, name: &str, span: &Span) -> Result<Option<Slot>> {
        let mut found = self.candidates(table).into_iter().filter(|column| same_name(&column.name, name));
        match (found.next(), found.next()) {
            (Some(Visible { table: Some(first), .. }), Some(Visible { table: Some(second), .. }))
                if first != second =>
            {
                let help = format!("write {first}.{name} or {second}.{name}");
                Err(invalid_with_help(span, format!("`{name}` is in more than one table"), help))
            }
            (Some(_), Some(_)) => Err(invalid(span, format!("more than one column is named `{name}`"))),
            (first, _) => Ok(first.map(|column| column.slot)),
        }
    }

    pub fn item(&self, name: &str) -> Option<Slot> {
        self.items.iter().find(|(other, _)| same_name(other, name)).map(|&(_, slot)| slot)
    }

    pub fn unknown_table(&self, table: &Name) -> Error {
        let message = format!("FROM has no table `{}`", table.value);
        suggesting(&table.span, message, &table.value, self.columns.iter().filter_map(|column| column.table.as_deref()))
    }
}

impl Binder<'_, '_> {
    /// The slot of the innermost query in which `find` finds one, as this query sees it.
    fn innermost(&mut self, find: impl Fn(&Scope) -> Result<Option<Slot>>) -> Result<Option<Slot>> {
        for level in (0..self.scopes.len()).rev() {
            let Some(mut slot) = find(&self.scopes[level])? else { continue };
            for scope in &mut self.scopes[level + 1..] {
                let known = scope.parameters.iter().find(|&&(outer, _)| outer == slot).map(|&(_, inner)| inner);
                let inner = known.unwrap_or_else(|| self.slots.add(Origin::Parameter));
                scope.parameters.extend(known.is_none().then_some((slot, inner)));
                slot = inner;
            }
            return Ok(Some(slot));
        }
        Ok(None)
    }

    /// A column of FROM, or with `or_item` an item of the select list if there is no such column.
    pub(super) fn column(&mut self, table: Option<&Name>, name: &str, or_item: bool, span: &Span) -> Result<Slot> {
        if or_item && let Some(slot) = self.scope().column(table, name, span)?.or_else(|| self.scope().item(name)) {
            return Ok(slot);
        }
        // A name that an alias has replaced counts only if no query around it calls a table so.
        let is_called = self.scopes.iter().any(|scope| scope.calls(table));
        let find =
            |scope: &Scope| if is_called && !scope.calls(table) { Ok(None) } else { scope.column(table, name, span) };
        if let Some(slot) = self.innermost(find)? {
            return Ok(slot);
        }
        let candidates: Vec<&Visible> = self.scopes.iter().rev().flat_map(|scope| scope.candidates(table)).collect();
        let (scope, message) = (&self.scopes[self.scopes.len() - 1], format!("there is no column `{name}`"));
        Err(match table {
            Some(table) if candidates.is_empty() => scope.unknown_table(table),
            None if scope.item(name).is_some() => {
                invalid_with_help(span, message, format!("CALCULATED {name} is the item of the select list"))
            }
            _ => suggesting(span, message, name, candidates.iter().map(|column| column.name.as_str())),
        })
    }

    pub(super) fn calculated(&mut self, name: &Name) -> Result<Slot> {
        self.innermost(|scope| Ok(scope.item(&name.value)))?.ok_or_else(|| {
            let message = format!("no earlier item of the select list is named `{}`", name.value);
            suggesting(&name.span, message, &name.value, self.scope().items.iter().map(|(name, _)| name.as_str()))
        })
    }
}

fn suggesting<'n>(span: &Span, message: String, name: &str, candidates: impl Iterator<Item = &'n str>) -> Error {
    match nearest(name, candidates) {
        Some(near) => invalid_with_help(span, message, format!("did you mean `{near}`?")),
        None => invalid(span, message),
    }
}
