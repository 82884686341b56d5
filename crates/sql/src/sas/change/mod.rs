//! INSERT, UPDATE, DELETE and ALTER TABLE: the rows that a table is to get.

mod literals;
mod values;

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use maser_engine::{Batches, Column, Frame, Kind, Select, Source, Stack, Subset, find_column};
use maser_step::Result;
use maser_syntax::tree::expression::{Constant, Expression, Term};
use maser_syntax::tree::proc_sql::{Alteration, Change, Chosen, ColumnType, Query};
use maser_syntax::tree::{Name, TableName};
use maser_syntax::{Span, Spanned};

use self::literals::literals;
use self::values::overlaid;
use super::bind::{Binder, Names};
use super::columns::{defined, modified};
use super::plan::{Input, Slot};
use super::rows::{Rows, among, source_of};
use super::run::Runner;
use super::{STACK, Statement, invalid, nodes};

/// What a statement makes of its table.
pub struct Changed {
    /// For INSERT the rows to add, and otherwise all rows of the table.
    pub rows: Arc<dyn Source>,
    /// How many rows were inserted, updated or deleted.
    pub count: usize,
}

impl Statement<'_> {
    /// Works out a change to `table`, which the statement calls `name`.
    pub fn change(&mut self, table: Arc<dyn Source>, name: &TableName, change: &Change) -> Result<Changed> {
        stacker::grow(STACK, || match change {
            Change::InsertQuery(names, query) => self.insert_query(table.columns(), names, query),
            Change::InsertValues(rows) => self.insert_values(table.columns(), rows),
            Change::Update(chosen, assignments) => self.update(table, name, chosen, assignments),
            Change::Delete(chosen) => {
                let (picked, _) = self.pick(&table, name, chosen, &[])?;
                let rows = Arc::new(Subset::listed(table, (!&picked).set_indices()));
                Ok(Changed { rows, count: picked.count_set_bits() })
            }
            Change::Alter(alterations) => {
                let rows = alterations.iter().try_fold(table, |rows, alteration| self.alter(rows, alteration))?;
                Ok(Changed { rows, count: 0 })
            }
        })
    }

    fn insert_query(&mut self, columns: &[Column], names: &[Name], query: &Query) -> Result<Changed> {
        let values = self.query(query)?.rows;
        let targets = targets(columns, names, values.columns().len(), &query.span)?;
        let rows = self.fitted(values, targets.into_iter().map(|target| (target, &query.span)))?;
        Ok(Changed { count: rows.rows(), rows })
    }

    fn insert_values(&mut self, columns: &[Column], rows: &[(Vec<Name>, Spanned<Vec<Expression>>)]) -> Result<Changed> {
        let is_literal = |value: &Expression| matches!(value.value, Term::Constant(_) | Term::Null);
        let are_alike = |(a, a_values): &(Vec<Name>, Spanned<Vec<Expression>>),
                         (b, b_values): &(Vec<Name>, Spanned<Vec<Expression>>)| {
            a.iter().map(|name| &name.value).eq(b.iter().map(|name| &name.value))
                && a_values.value.len() == b_values.value.len()
                && a_values.value.iter().chain(&b_values.value).all(is_literal)
        };
        let (rows, mut layers) = (&rows[..self.rows_out(rows.len())], Vec::new());
        for alike in rows.chunk_by(are_alike) {
            let ((names, first), mut layer) = (&alike[0], Frame::without_columns(alike.len()));
            let targets = targets(columns, names, first.value.len(), &first.span)?;
            for (position, &target) in targets.iter().enumerate() {
                let values: Vec<&Expression> = alike.iter().map(|(_, values)| &values.value[position]).collect();
                let column = if is_literal(values[0]) {
                    literals(self.ctx, &values, target)?
                } else {
                    self.sole_value(values[0], target)?
                };
                layer = layer.beside(&column.described(|column| Column { name: target.name.clone(), ..column }));
            }
            let spans = first.value.iter().map(|value| &value.span);
            layers.push(self.fitted(source_of(layer)?, targets.into_iter().zip(spans))?);
        }
        Ok(Changed { rows: Arc::new(Stack::new("the new rows", layers)?), count: rows.len() })
    }

    /// The value of an expression that stands outside any query.
    fn sole_value(&mut self, value: &Expression, target: &Column) -> Result<Frame> {
        let mut binder = Binder::new(self);
        let slot = binder.value(value, Names::Columns, target.length)?;
        binder.refuse_summary(slot, "SET", &value.span)?;
        let slots = binder.finish();
        Runner::new(self, &slots).frame(&mut Rows::without_columns(1), &[slot])
    }

    /// For each row whether it is chosen, and the values that are assigned to the columns of those that are.
    fn pick(
        &mut self,
        table: &Arc<dyn Source>,
        name: &TableName,
        chosen: &Chosen,
        assigned: &[(&Column, Expression)],
    ) -> Result<(BooleanBuffer, Arc<dyn Source>)> {
        let (ctx, candidates) = (self.ctx, self.first_rows(Arc::clone(table)));
        let mut binder = Binder::new(self);
        let Input::Table(_, columns) = binder.table(Arc::clone(table), name, chosen.alias.as_ref()) else {
            unreachable!("a table is bound as one")
        };
        let (conditions, mut values) = (binder.row_conditions("WHERE", chosen.filter.as_ref())?, Vec::new());
        for (target, value) in assigned {
            values.push(binder.value(value, Names::Columns, target.length)?);
            binder.refuse_summary(values[values.len() - 1], "SET", &value.span)?;
        }
        let slots = binder.finish();
        let mut rows = Rows::of_source(candidates, &columns.iter().collect::<Vec<Slot>>())?;
        let passing = Runner::new(self, &slots).passing_bits(&mut rows, conditions.iter().collect())?;
        let picked = passing.set_indices().take(self.rows_out(passing.count_set_bits()));
        let picked = among(&BooleanBuffer::new_set(table.rows()), picked);
        rows = rows.kept(ctx, &picked)?;
        Runner::new(self, &slots).compute(&mut rows, &values)?;
        Ok((picked, nodes::columns(ctx, &rows, &values)?))
    }

    fn update(
        &mut self,
        table: Arc<dyn Source>,
        name: &TableName,
        chosen: &Chosen,
        assignments: &[(Name, Expression)],
    ) -> Result<Changed> {
        let (names, values): (Vec<Name>, Vec<Expression>) = assignments.iter().cloned().unzip();
        let targets = targets(table.columns(), &names, names.len(), &names[0].span)?;
        let typed = |(target, mut value): (_, Expression)| {
            if let (Term::Null, Kind::Text) = (&value.value, Column::kind(target)) {
                value.value = Term::Constant(Constant::Text(" ".to_owned()));
            }
            (target, value)
        };
        let assigned: Vec<(&Column, Expression)> = targets.into_iter().zip(values).map(typed).collect();
        let (picked, values) = self.pick(&table, name, chosen, &assigned)?;
        let values = self.fitted(values, assigned.iter().map(|(target, value)| (*target, &value.span)))?;
        Ok(Changed { rows: overlaid(self.ctx, Arc::clone(&table), &picked, values)?, count: picked.count_set_bits() })
    }

    fn alter(&mut self, table: Arc<dyn Source>, alteration: &Alteration) -> Result<Arc<dyn Source>> {
        let formats = &self.settings.formats;
        let mut columns: Vec<(usize, Column)> = table.columns().iter().cloned().enumerate().collect();
        match alteration {
            Alteration::Add(definition) => {
                let empty = Batches::of(table.name(), vec![defined(formats, definition, table.columns())?], []);
                return Ok(Arc::new(Stack::new(table.name(), vec![Arc::clone(&table), Arc::new(empty)])?));
            }
            Alteration::Drop(name) => drop(columns.remove(position(table.columns(), name)?)),
            Alteration::Modify(name, column_type, modifiers) => {
                let position = position(table.columns(), name)?;
                let old = &table.columns()[position];
                let mut new = modified(formats, old.clone(), modifiers)?;
                let length = match (column_type, old.kind()) {
                    (Some(ColumnType::Text(length)), Kind::Text) => modifiers.length.or(*length),
                    (None, Kind::Text) => modifiers.length,
                    (None, _) | (Some(ColumnType::Number | ColumnType::Date), Kind::Number) => None,
                    _ => return Err(invalid(&name.span, "ALTER TABLE cannot change a column's type")),
                };
                new.length = length.or(new.length);
                columns[position].1 = new;
                if length.is_some() {
                    return self.fitted(table, columns.iter().map(|(_, column)| (column, &name.span)));
                }
            }
        }
        Ok(Arc::new(Select::described(table, columns)?))
    }
}

fn position(columns: &[Column], name: &Name) -> Result<usize> {
    find_column(columns, &name.value).map_err(|error| invalid(&name.span, error.to_string()))
}

/// The columns that so many values are for: those that are named, or else all.
fn targets<'c>(columns: &'c [Column], names: &[Name], values: usize, span: &Span) -> Result<Vec<&'c Column>> {
    let mut targets: Vec<&Column> = if names.is_empty() { columns.iter().collect() } else { Vec::new() };
    for name in names {
        let target = &columns[position(columns, name)?];
        if targets.iter().any(|other| other.name == target.name) {
            return Err(invalid(&name.span, format!("`{}` is given a value twice", name.value)));
        }
        targets.push(target);
    }
    if targets.len() != values {
        return Err(invalid(span, format!("the number of values is {values}, and that of columns {}", targets.len())));
    }
    Ok(targets)
}
