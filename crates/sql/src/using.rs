//! The merged key of an outer join with USING or NATURAL.
//!
//! DataFusion has none: it takes a key's bare name for the left side's column, and `*` for that of the table whose name
//! sorts first, which is null where that side has no match. So each side's column is given the merged value, unless the
//! query asks for it by its table's name.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::common::tree_node::Transformed;
use datafusion::common::{Column, Result, plan_err};
use datafusion::functions::expr_fn::coalesce;
use datafusion::logical_expr::{Expr, Join, JoinConstraint, JoinType, LogicalPlan, Projection};
use datafusion::sql::sqlparser::ast::{self, SelectItem, SelectItemQualifiedWildcardKind, Visit, Visitor};

/// How a statement names columns.
#[derive(Default)]
pub(crate) struct Mentions {
    /// Each table and column that are written together. The column is `None` for `t.*`.
    qualified: HashSet<(String, Option<String>)>,
    /// The names without a table, and `None` for `*`, in the queries that have such a join.
    bare: HashSet<Option<String>>,
    /// For each query that is being visited, whether it has such a join, and its bare names.
    open: Vec<(bool, Vec<Option<String>>)>,
}

impl Mentions {
    pub(crate) fn of(statement: &ast::Statement) -> Self {
        let mut mentions = Self::default();
        let ControlFlow::Continue(()) = statement.visit(&mut mentions);
        mentions
    }

    /// Rewrites the statement's plan, before type coercion.
    pub(crate) fn merge_keys(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let mut unmerged = HashSet::new();
        let rewritten = plan.transform_up_with_subqueries(|node| match node {
            LogicalPlan::Join(join) if join.join_constraint == JoinConstraint::Using => {
                self.merged(join, &mut unmerged).map(Transformed::yes)
            }
            other => Ok(Transformed::no(other)),
        });
        Ok(rewritten?.data)
    }

    /// `unmerged` has the columns of earlier joins that kept their own values.
    fn merged(&self, join: Join, unmerged: &mut HashSet<Column>) -> Result<LogicalPlan> {
        let (columns, left_width) = (join.schema.columns(), join.left.schema().fields().len());
        let mut values: Vec<Expr> = columns.iter().cloned().map(Expr::Column).collect();
        for (left, right) in &join.on {
            let Some(key) = left.try_as_col() else { continue };
            if unmerged.contains(key) {
                return ambiguous(key);
            }
            let (merged, lacking) = match join.join_type {
                JoinType::Left => (left.clone(), left_width..columns.len()),
                JoinType::Right => (right.clone(), 0..left_width),
                JoinType::Full => (coalesce(vec![left.clone(), right.clone()]), 0..columns.len()),
                _ => continue,
            };
            let alike: Vec<&Column> = columns.iter().filter(|column| column.name == key.name).collect();
            for at in lacking.filter(|&at| columns[at].name == key.name) {
                let column = &columns[at];
                if !self.is_qualified(column) {
                    values[at] = merged.clone().alias_qualified(column.relation.clone(), &column.name);
                    continue;
                }
                let is_starred = self.bare.contains(&None) && alike.iter().any(|other| column < *other);
                if is_starred || column == key && self.bare.contains(&Some(key.name.clone())) {
                    return ambiguous(column);
                }
                unmerged.insert(column.clone());
            }
        }
        if values.iter().all(|value| matches!(value, Expr::Column(_))) {
            return Ok(LogicalPlan::Join(join));
        }
        Projection::try_new(values, LogicalPlan::Join(join).into()).map(LogicalPlan::Projection)
    }

    fn is_qualified(&self, column: &Column) -> bool {
        let table = column.relation.as_ref().map_or("", |relation| relation.table());
        [Some(column.name.clone()), None].into_iter().any(|name| self.qualified.contains(&(table.to_owned(), name)))
    }

    fn add_bare(&mut self, name: Option<String>) {
        if let Some((_, names)) = self.open.last_mut() {
            names.push(name);
        }
    }

    fn add_joins(&mut self, tables: &ast::TableWithJoins) {
        use ast::JoinOperator::{FullOuter, Left, LeftOuter, Right, RightOuter};
        for join in &tables.joins {
            if let Left(by) | LeftOuter(by) | Right(by) | RightOuter(by) | FullOuter(by) = &join.join_operator
                && let ast::JoinConstraint::Using(_) | ast::JoinConstraint::Natural = by
                && let Some((has_join, _)) = self.open.last_mut()
            {
                *has_join = true;
            }
        }
    }
}

fn ambiguous<T>(column: &Column) -> Result<T> {
    plan_err!(
        "`{column}` cannot be used together with the merged `{}` of an outer join with USING or NATURAL\n\
        join with ON, and merge the keys with COALESCE",
        column.name
    )
}

impl Visitor for Mentions {
    type Break = Infallible;

    fn pre_visit_query(&mut self, _: &ast::Query) -> ControlFlow<Infallible> {
        self.open.push(Default::default());
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &ast::Query) -> ControlFlow<Infallible> {
        if let Some((true, names)) = self.open.pop() {
            self.bare.extend(names);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &ast::Select) -> ControlFlow<Infallible> {
        select.from.iter().for_each(|tables| self.add_joins(tables));
        for item in &select.projection {
            match item {
                SelectItem::Wildcard(_) => self.add_bare(None),
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    let table = name.0.last().and_then(|part| part.as_ident());
                    self.qualified.extend(table.map(|table| (table.value.clone(), None)));
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &ast::TableFactor) -> ControlFlow<Infallible> {
        if let ast::TableFactor::NestedJoin { table_with_joins, .. } = factor {
            self.add_joins(table_with_joins);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &ast::Expr) -> ControlFlow<Infallible> {
        match expression {
            ast::Expr::Identifier(name) => self.add_bare(Some(name.value.clone())),
            ast::Expr::CompoundIdentifier(parts) => {
                self.qualified
                    .extend(parts.windows(2).map(|pair| (pair[0].value.clone(), Some(pair[1].value.clone()))));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
