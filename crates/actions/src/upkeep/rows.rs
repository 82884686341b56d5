//! WHERE and temporary columns.

use std::sync::Arc;

use maser_engine::{Batches, Column, Edit, Table, find_column, same_name};
use maser_step::{Routine, mentions, passing_bits};
use maser_syntax::Spanned;
use maser_syntax::tree::Variables;
use maser_syntax::tree::expression::Expression;
use maser_syntax::tree::step::{Action, Attributes, Declaration, Length};
use serde::{Deserialize, Serialize};

use super::{Code, Formula, NewColumn};
use crate::{Context, Error, Result};

/// The rows that a request works on, and any columns that are computed for it alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Where {
    /// All must hold. They may name the temporary columns that are declared.
    pub conditions: Vec<Formula>,
    /// The temporary columns.
    pub temporary: Option<Temporary>,
}

/// Columns that last for one request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Temporary {
    /// Those of the code's variables that become columns; with none, all that it makes.
    #[serde(default)]
    pub columns: Vec<NewColumn>,
    /// It runs on each row alone.
    pub code: Code,
}

impl Where {
    /// The rows for which one condition holds.
    pub fn of(condition: impl Into<Formula>) -> Self {
        Self { conditions: vec![condition.into()], temporary: None }
    }

    /// The rows as a table with the same layout, for any other request to run on.
    ///
    /// No column is copied: a reader gathers the rows of those that it reads, a bucket at a time.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Table> {
        if self.conditions.is_empty() && self.temporary.is_none() {
            return Ok(table.clone());
        }
        let mut edit = Edit::for_view(table);
        self.choose(ctx, &mut edit)?;
        Ok(edit.view(ctx)?)
    }

    /// Fails if a condition does not fit these columns. No row is read.
    pub fn check(&self, ctx: &Context, columns: Vec<Column>) -> Result<()> {
        let no_rows = Arc::new(Batches::of("the table", columns, []));
        for condition in &self.conditions {
            passing_bits(ctx, no_rows.clone(), &*condition.expression()?, &ctx.step_settings())?;
        }
        Ok(())
    }

    /// Narrows the chosen rows, and adds the temporary columns after the others.
    pub(super) fn choose(&self, ctx: &Context, edit: &mut Edit) -> Result<()> {
        let conditions = self.conditions.iter().map(Formula::expression).collect::<Result<Vec<_>>>()?;
        let declared = || self.temporary.iter().flat_map(|temporary| &temporary.columns);
        // The code runs on as few rows as it can.
        let (late, early): (Vec<_>, Vec<_>) =
            conditions.iter().partition(|condition| declared().any(|column| mentions(condition, &column.name)));
        early.into_iter().try_for_each(|condition| narrow(ctx, edit, condition))?;
        if let Some(temporary) = &self.temporary {
            temporary.add_to(ctx, edit)?;
        }
        late.into_iter().try_for_each(|condition| narrow(ctx, edit, condition))
    }
}

/// Keeps chosen the rows for which a condition holds.
pub(super) fn narrow(ctx: &Context, edit: &mut Edit, condition: &Expression) -> Result<()> {
    let passing = passing_bits(ctx, edit.source(ctx)?, condition, &ctx.step_settings())?;
    Ok(edit.narrow(ctx, passing)?)
}

/// Takes out the columns that `table` does not have.
pub(super) fn remove_temporary_columns(edit: &mut Edit, table: &Table) {
    (table.columns().len()..edit.columns().len()).rev().for_each(|position| edit.remove_column(position));
}

impl Temporary {
    fn add_to(&self, ctx: &Context, edit: &mut Edit) -> Result<()> {
        if let Some(taken) = self.columns.iter().find(|column| find_column(edit.columns(), &column.name).is_ok()) {
            return Err(Error::ColumnExists(taken.name.clone()));
        }
        let (code, settings) = (self.code.statements()?, ctx.step_settings());
        let declaration = |column: &NewColumn| {
            let length = Some(column.length.map_or(Length::Varying(None), Length::Fixed));
            let list = vec![Spanned::new(Variables::Named(column.name.clone()), code.span.clone())];
            let lengths = Declaration::Attributes(vec![(list, Attributes { length, ..Attributes::default() })]);
            Spanned::new(Action::Declare(lengths), code.span.clone())
        };
        let declarations = self.columns.iter().filter(|column| column.is_text()).map(declaration);
        let body = declarations.chain(code.body.iter().cloned()).collect();
        let routine = Routine { body: &body, span: &code.span, rows: edit.source(ctx)?, scoring: None };
        let is_wanted =
            |name: &str| self.columns.is_empty() || self.columns.iter().any(|own| same_name(&own.name, name));
        let variables = routine.outline(ctx, &settings)?.variables;
        let made = variables
            .iter()
            .filter(|variable| !variable.is_column && variable.is_assigned && is_wanted(&variable.name));
        let names: Vec<String> = made.map(|variable| variable.name.clone()).collect();
        if names.is_empty() {
            let declared = self.columns.first().map(|column| format!("`{}`", column.name));
            return Err(Error::Unassigned(declared.unwrap_or_else(|| "any new variable".to_owned())));
        }
        ctx.note_lost_assignments(&variables, &names);
        Ok(edit.set(ctx, &*routine.run(ctx, &settings, &names)?)?)
    }
}
