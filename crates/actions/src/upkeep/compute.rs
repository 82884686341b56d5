//! Computed columns. Their values are stored, and computed again wherever a row arrives or changes.

use std::any::Any;
use std::sync::Arc;

use maser_engine::{Batches, Derivation, Edit, Layout, Level, Select, Source, Stack, Table, find_column, same_name};
use maser_functions::Formats;
use maser_step::{Routine, Settings};
use maser_syntax::tree::Statements;
use serde::{Deserialize, Serialize};

use super::Code;
use crate::{Context, Error, Result, stated_layout};

/// Adds a column that follows appends and updates.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compute {
    /// The column's name, which must be new.
    pub name: String,
    /// It assigns that name, and runs on each row alone. It may read earlier computed columns.
    pub code: Code,
}

impl Compute {
    /// The table with the column. All others are shared.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Table> {
        if find_column(table.columns(), &self.name).is_ok() {
            return Err(Error::ColumnExists(self.name.clone()));
        }
        let (code, settings) = (self.code.statements()?, ctx.step_settings());
        let mut edit = Edit::new(ctx, table)?;
        edit.choose_all();
        let routine = Routine { body: &code.body, span: &code.span, rows: edit.source(ctx)?, scoring: None };
        let outline = routine.outline(ctx, &settings)?;
        let own = outline.variables.iter().find(|own| own.is_assigned && same_name(&own.name, &self.name));
        let name = own.ok_or_else(|| Error::Unassigned(format!("`{}`", self.name)))?.name.clone();
        ctx.note_lost_assignments(&outline.variables, std::slice::from_ref(&name));

        let mut computed = Computed::of(table);
        computed.0.push(Definition { name, code, reads: outline.reads, settings });
        computed.evaluate(ctx, computed.0.len() - 1, &mut edit)?;
        Ok(computed.govern(&edit.finish(ctx)?))
    }
}

/// Takes out a column that [`Compute`] added.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DropColumn {
    /// The column.
    pub name: String,
}

impl DropColumn {
    /// The table without the column, unless its layout or another computed column needs that.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Table> {
        let position = find_column(table.columns(), &self.name)?;
        let (name, mut computed) = (&table.columns()[position].name, Computed::of(table));
        let refuse = |reason: String| Err(Error::Undroppable { column: name.clone(), reason });
        let layout = stated_layout(table);
        if !computed.has(name) {
            return refuse("it was not made by COMPUTE".to_owned());
        }
        if layout.key.contains(name) || layout.order.iter().any(|sort| sort.column == *name) {
            return refuse("it is part of the table's key or order".to_owned());
        }
        if let Some(reader) = computed.0.iter().find(|other| other.reads.contains(name)) {
            return refuse(format!("`{}` is computed from it", reader.name));
        }
        computed.0.retain(|definition| definition.name != *name);
        let mut edit = Edit::new(ctx, table)?;
        edit.remove_column(position);
        Ok(computed.govern(&edit.finish(ctx)?))
    }
}

/// The names of the columns that [`Compute`] has added to a table.
pub fn computed_columns(table: &Table) -> Vec<String> {
    Computed::of(table).0.into_iter().map(|definition| definition.name).collect()
}

/// A table's computed columns, in the order in which they were added.
#[derive(Clone, Default)]
pub(crate) struct Computed(Vec<Definition>);

#[derive(Clone)]
struct Definition {
    name: String,
    code: Arc<Statements>,
    /// The columns that the code reads.
    reads: Vec<String>,
    /// The formats are those of the time of COMPUTE, so that all rows are computed alike.
    settings: Settings,
}

/// A [`Definition`] in a form that outlasts the process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedColumn {
    name: String,
    code: String,
    reads: Vec<String>,
    formats: Vec<maser_functions::definition::Definition>,
    missing: char,
}

impl Computed {
    pub(crate) fn saved(&self) -> Vec<SavedColumn> {
        let save = |Definition { name, code, reads, settings }: &Definition| SavedColumn {
            name: name.clone(),
            code: code.text.clone(),
            reads: reads.clone(),
            formats: settings.formats.definitions().cloned().collect(),
            missing: settings.formats.missing(),
        };
        self.0.iter().map(save).collect()
    }

    pub(crate) fn restored(columns: Vec<SavedColumn>) -> Result<Self> {
        let restore = |SavedColumn { name, code, reads, formats: definitions, missing }| {
            let formats = Formats::of(definitions, missing).map_err(Error::of_source)?;
            let settings = Settings {
                formats: Arc::new(formats),
                now: maser_step::now(),
                missing_tags: Default::default(),
                warned: Default::default(),
            };
            Ok(Definition { name, code: Code::from(code).statements()?, reads, settings })
        };
        columns.into_iter().map(restore).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn of(table: &Table) -> Self {
        let own = table.derivation().and_then(|derivation| (derivation as &dyn Any).downcast_ref::<Self>());
        own.cloned().unwrap_or_default()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|definition| same_name(&definition.name, name))
    }

    pub(crate) fn govern(self, table: &Table) -> Table {
        table.with_derivation((!self.0.is_empty()).then(|| Arc::new(self) as Arc<dyn Derivation>))
    }

    /// Gives the chosen rows their values of one column.
    fn evaluate(&self, ctx: &maser_engine::Context, number: usize, edit: &mut Edit) -> Result<()> {
        let Definition { name, code, settings, .. } = &self.0[number];
        // The code sees the table as it was before its column came.
        let rows = Self(self.0[number..].to_vec()).left_out_of(edit.source(ctx)?)?;
        let routine = Routine { body: &code.body, span: &code.span, rows, scoring: None };
        let settings = Settings { now: maser_step::now(), ..settings.clone() };
        Ok(edit.set(ctx, &*routine.run(ctx, &settings, std::slice::from_ref(name))?)?)
    }

    /// The columns that change with `assigned`: those, and each that follows from one that changes.
    pub(super) fn changing_with(&self, assigned: &[String]) -> Vec<String> {
        let mut changed = assigned.to_vec();
        for definition in &self.0 {
            if definition.reads.iter().any(|name| changed.contains(name)) {
                changed.push(definition.name.clone());
            }
        }
        changed
    }

    /// Computes again, in the chosen rows, those of its columns that are named.
    pub(super) fn refresh(&self, ctx: &Context, edit: &mut Edit, names: &[String]) -> Result<()> {
        let mut stale = (0..self.0.len()).filter(|&number| names.contains(&self.0[number].name));
        stale.try_for_each(|number| self.evaluate(ctx, number, edit))
    }

    /// The rows without any column that is named like one of these.
    pub(super) fn left_out_of(&self, rows: Arc<dyn Source>) -> Result<Arc<dyn Source>> {
        let others = rows.columns().iter().cloned().enumerate().filter(|(_, column)| !self.has(&column.name)).collect();
        Ok(Arc::new(Select::described(rows, others)?))
    }

    /// Rows as `table` would have them: with all its columns, and these computed.
    pub(super) fn completed(&self, ctx: &maser_engine::Context, table: &Table, rows: Arc<dyn Source>) -> Result<Table> {
        let no_rows = Arc::new(Batches::of("the table", table.columns().to_vec(), []));
        let all = Stack::new(rows.name(), vec![self.left_out_of(no_rows)?, self.left_out_of(rows.clone())?])?;
        let build = if table.is_spread() { Table::build_on_workers } else { Table::build };
        let mut edit = Edit::for_view(&build(ctx, &all, &Layout::default())?);
        (0..self.0.len()).try_for_each(|number| self.evaluate(ctx, number, &mut edit))?;
        Ok(edit.view(ctx)?)
    }
}

impl Derivation for Computed {
    fn complete(
        &self,
        ctx: &maser_engine::Context,
        table: &Table,
        rows: Arc<dyn Source>,
    ) -> maser_engine::Result<Arc<dyn Source>> {
        for column in rows.columns().iter().filter(|column| self.has(&column.name)) {
            ctx.log(
                Level::Note,
                &format!("Column `{}` is computed, so the appended rows get new values of it.", column.name),
            );
        }
        Ok(self.completed(ctx, table, rows.clone())?.source(rows.name()))
    }
}
