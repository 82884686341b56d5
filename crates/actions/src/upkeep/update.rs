//! Changing values in place.

use maser_engine::{Column, Edit, Frame, Kind, Level, Table, find_column, same_name};
use maser_functions::Value;
use maser_step::Routine;
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Constant, Term};
use maser_syntax::tree::step::{Action, Block};
use serde::{Deserialize, Serialize};

use super::compute::Computed;
use super::rows::{narrow, remove_temporary_columns};
use super::{Changed, Code, Formula, Where};
use crate::{Context, Error, Result, Values, stated_layout};

/// The most changes in one update, all of which are compiled into one program.
pub const MAX_CHANGES: usize = 10_000;

/// The column of a table of changes that says which rows each is for.
const CONDITION_COLUMN: &str = "_WHERE_";

/// Gives rows new values. If any are of the key or the order, the table is laid out again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Update {
    /// The rows.
    pub rows: Where,
    /// They apply to a row in turn, so each sees what those before it did.
    pub changes: Vec<Change>,
    /// Runs after them, on each row alone. The columns that it assigns are updated. To assign any other name
    /// and never read it is an error.
    pub code: Option<Code>,
}

/// New values for some rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    /// A further condition.
    pub when: Option<Formula>,
    /// Each column with its value, which may be computed from the row.
    pub values: Vec<(String, Formula)>,
}

impl Update {
    /// The table's next snapshot. A column keeps its type if that holds the new values, and otherwise widens.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Changed> {
        require_few(self.changes.len())?;
        let mut edit = Edit::new(ctx, table)?;
        self.rows.choose(ctx, &mut edit)?;
        let mut body = Block::new();
        for change in &self.changes {
            body.extend(change.statements(table.columns())?);
        }
        self.choose_changed_rows(ctx, &mut edit)?;
        let code = self.code.as_ref().map(Code::statements).transpose()?;
        body.extend(code.iter().flat_map(|code| code.body.iter().cloned()));
        let Some(span) = code.as_ref().map(|code| &code.span).or(body.first().map(|first| &first.span)) else {
            return Ok(Changed { table: table.clone(), rows: 0 });
        };

        let (routine, settings) =
            (Routine { body: &body, span, rows: edit.source(ctx)?, scoring: None }, ctx.step_settings());
        let assigned = routine.outline(ctx, &settings)?.variables.into_iter().filter(|variable| variable.is_assigned);
        let (mut names, mut scratch) = (Vec::new(), Vec::new());
        for variable in assigned {
            match find_column(table.columns(), &variable.name) {
                Ok(position) => names.push(table.columns()[position].name.clone()),
                Err(_) if variable.is_read => scratch.push(variable.name),
                Err(unknown) => return Err(unknown.into()),
            }
        }
        let computed = Computed::of(table);
        if let Some(name) = names.iter().find(|name| computed.has(name)) {
            return Err(Error::Computed(name.clone()));
        }
        if names.is_empty() {
            return Err(Error::Unassigned("any column of the table".to_owned()));
        }
        let rows = edit.rows(ctx)?;
        if rows == 0 {
            return Ok(Changed { table: table.clone(), rows });
        }
        let (changed, layout) = (computed.changing_with(&names), stated_layout(table));
        let mut placing = layout.key.iter().chain(layout.order.iter().map(|sort| &sort.column));
        // Rows that come to tie must keep the order in which they are read now.
        if placing.any(|name| changed.contains(name))
            && let Some(merged) = table.with_tail_merged(ctx)?
        {
            drop((routine, edit));
            return self.run(ctx, &merged);
        }
        for name in scratch {
            ctx.log(Level::Note, &format!("The code assigns `{name}`, which is no column, so it is not kept."));
        }
        edit.set(ctx, &*routine.run(ctx, &settings, &names)?)?;
        remove_temporary_columns(&mut edit, table);
        computed.refresh(ctx, &mut edit, &changed)?;
        Ok(Changed { table: edit.finish(ctx)?, rows })
    }

    /// A row that meets no change's condition as it stands is never changed, and so never comes to meet one.
    fn choose_changed_rows(&self, ctx: &Context, edit: &mut Edit) -> Result<()> {
        let conditions: Vec<Formula> = self.changes.iter().filter_map(|change| change.when.clone()).collect();
        let any: Vec<_> = conditions.iter().map(|when| Ok((*when.expression()?).clone())).collect::<Result<_>>()?;
        let Some(span) = any.first().map(|first| first.span.clone()) else { return Ok(()) };
        let always =
            (any.len() < self.changes.len()).then(|| Spanned::new(Term::Constant(Constant::Number(1.0)), span.clone()));
        narrow(ctx, edit, &Spanned::new(Term::Or(always.into_iter().chain(any).collect()), span))
    }
}

impl Change {
    /// One change for each row of a table, whose columns are the values and whose `_WHERE_`, if any, is the condition.
    pub fn each_row_of(ctx: &Context, table: &Table) -> Result<Vec<Self>> {
        require_few(table.rows())?;
        let frame = Frame::of(ctx, table, &Vec::from_iter(0..table.columns().len()))?;
        let mut changes = vec![Self::default(); table.rows()];
        for (position, Column { name, .. }) in table.columns().iter().enumerate() {
            let values = Values::new(frame.array(position)).ok_or_else(|| Error::Unspellable(name.clone()))?;
            for (row, change) in changes.iter_mut().enumerate() {
                match values.get(row) {
                    Value::Text(text) if same_name(name, CONDITION_COLUMN) => {
                        change.when = (!text.trim().is_empty()).then(|| text.into());
                    }
                    value => change.values.push((name.clone(), literal(value).into())),
                }
            }
        }
        Ok(changes)
    }

    fn statements(&self, columns: &[Column]) -> Result<Block> {
        let assignment = |(name, value): &(String, Formula)| {
            let (column, value) = (&columns[find_column(columns, name)?], (*value.expression()?).clone());
            if let Term::Constant(constant) = &value.value
                && matches!(constant, Constant::Text(_)) != (column.kind() == Kind::Text)
            {
                let holds = if column.kind() == Kind::Text { "holds text" } else { "does not hold text" };
                let message = format!("`{}` {holds}, so it cannot take this value", column.name);
                return Err(maser_syntax::Error::invalid(&value.span, message).into());
            }
            let span = value.span.clone();
            Ok(Spanned::new(
                Action::Assign(Spanned::new(Term::Variable(column.name.clone()), span.clone()), value),
                span,
            ))
        };
        let assignments = self.values.iter().map(assignment).collect::<Result<Block>>()?;
        let Some(when) = self.when.as_ref().map(Formula::expression).transpose()? else { return Ok(assignments) };
        Ok(vec![Spanned::new(Action::If(vec![((*when).clone(), assignments)], Block::new()), when.span.clone())])
    }
}

fn require_few(changes: usize) -> Result<()> {
    if changes > MAX_CHANGES { Err(Error::Limit { what: "rows of changes", limit: MAX_CHANGES }) } else { Ok(()) }
}

/// Text that parses to exactly this value.
fn literal(value: Value<'_>) -> String {
    match value {
        Value::Integer(whole) => whole.to_string(),
        Value::Number(number) => match maser_missing::tag(number) {
            Some('.') => ".".to_owned(),
            Some(tag) => format!(".{tag}"),
            None => format!("{number:?}"),
        },
        // Between quotes, a line break would be lost.
        Value::Text(text) if text.contains(char::is_control) => {
            format!("'{}'x", text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>())
        }
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Omitted => ".".to_owned(),
    }
}
