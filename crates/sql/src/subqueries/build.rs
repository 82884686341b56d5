//! Small steps in building a plan.

use std::cell::Cell;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, NullEquality, Result, TableReference};
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{
    Expr, ExprFunctionExt, Filter, Join, JoinConstraint, JoinType, LogicalPlan, Operator, Projection, SortExpr,
    SubqueryAlias, Union, Window, WindowFrame, binary_expr, lit,
};

/// Makes names that nothing else has, since a query's own are in lower case.
#[derive(Default)]
pub(super) struct Names(Cell<usize>);

impl Names {
    fn next(&self) -> String {
        self.0.set(self.0.get() + 1);
        format!("Sub{}", self.0.get())
    }

    /// A value under a new name, and the column of that name.
    pub(super) fn name(&self, value: Expr) -> (Expr, Expr) {
        let name = self.next();
        (value.unalias().alias(&name), Expr::Column(Column::new_unqualified(name)))
    }

    /// Makes each value a column of the plan, unless it is one.
    pub(super) fn store<'a>(
        &self,
        plan: &mut LogicalPlan,
        values: impl IntoIterator<Item = &'a mut Expr>,
    ) -> Result<()> {
        let mut added = Vec::new();
        for value in values.into_iter().filter(|value| !matches!(value, Expr::Column(_))) {
            let (named, column) = self.name(value.clone());
            added.push(named);
            *value = column;
        }
        if !added.is_empty() {
            *plan = projected(plan.clone(), [columns(plan), added].concat())?;
        }
        Ok(())
    }

    /// Adds a column that counts the rows of each group from 1.
    pub(super) fn number(&self, plan: &mut LogicalPlan, keys: Vec<Expr>, order: Vec<SortExpr>) -> Result<Expr> {
        let call = row_number().partition_by(keys).order_by(order).window_frame(WindowFrame::new(None));
        let (named, column) = self.name(call.build()?);
        *plan = LogicalPlan::Window(Window::try_new(vec![named], Arc::new(plan.clone()))?);
        Ok(column)
    }

    /// Adds a column that says whether any row of `other` meets the conditions.
    pub(super) fn mark(&self, plan: &mut LogicalPlan, other: LogicalPlan, conditions: Vec<Expr>) -> Result<Expr> {
        // The column is always called `mark`, so it takes a table's name to tell it from others.
        let table = self.next();
        let own = |name: &str| Expr::Column(Column::new(Some(TableReference::bare(&*table)), name));
        let qualified = |condition: Expr| {
            let condition = condition.transform_up(|part| match &part {
                Expr::Column(column) if other.schema().has_column(column) => Ok(Transformed::yes(own(&column.name))),
                _ => Ok(Transformed::no(part)),
            });
            Ok(condition?.data)
        };
        let conditions = conditions.into_iter().map(qualified).collect::<Result<_>>()?;
        let other = SubqueryAlias::try_new(Arc::new(other), TableReference::bare(&*table))?;
        *plan = joined(plan.clone(), LogicalPlan::SubqueryAlias(other), JoinType::LeftMark, conditions)?;
        Ok(own("mark"))
    }
}

pub(super) fn is_correlated(plan: &LogicalPlan) -> bool {
    !plan.all_out_ref_exprs().is_empty()
}

/// Whether it is sure to have exactly one.
pub(super) fn has_one_row(rows: &LogicalPlan) -> bool {
    match rows {
        LogicalPlan::Projection(projection) => has_one_row(&projection.input),
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        LogicalPlan::EmptyRelation(empty) => empty.produce_one_row,
        _ => false,
    }
}

pub(super) fn columns(plan: &LogicalPlan) -> Vec<Expr> {
    plan.schema().columns().into_iter().map(Expr::Column).collect()
}

/// The columns of a plan that any of the expressions names, in the plan's order.
pub(super) fn columns_in(plan: &LogicalPlan, expressions: &[Expr]) -> Vec<Expr> {
    let named: Vec<&Column> = expressions.iter().flat_map(Expr::column_refs).collect();
    plan.schema().columns().into_iter().filter(|column| named.contains(&column)).map(Expr::Column).collect()
}

pub(super) fn projected(plan: LogicalPlan, values: Vec<Expr>) -> Result<LogicalPlan> {
    Projection::try_new(values, Arc::new(plan)).map(LogicalPlan::Projection)
}

pub(super) fn filtered(plan: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
    match conjunction(conditions) {
        Some(condition) => Filter::try_new(condition, Arc::new(plan)).map(LogicalPlan::Filter),
        None => Ok(plan),
    }
}

pub(super) fn join(left: LogicalPlan, right: LogicalPlan, kind: JoinType, conditions: Vec<Expr>) -> Result<Join> {
    let filter = conjunction(conditions).or((kind != JoinType::Inner).then(|| lit(true)));
    let (left, right, nulls) = (Arc::new(left), Arc::new(right), NullEquality::NullEqualsNothing);
    Join::try_new(left, right, Vec::new(), filter, kind, JoinConstraint::On, nulls, false)
}

pub(super) fn joined(left: LogicalPlan, right: LogicalPlan, kind: JoinType, on: Vec<Expr>) -> Result<LogicalPlan> {
    join(left, right, kind, on).map(LogicalPlan::Join)
}

/// All that a pair of rows must meet.
pub(super) fn conditions_of(join: &Join) -> Vec<Expr> {
    let equals = match join.null_equality {
        NullEquality::NullEqualsNothing => Operator::Eq,
        NullEquality::NullEqualsNull => Operator::IsNotDistinctFrom,
    };
    let keys = join.on.iter().map(|(left, right)| binary_expr(left.clone(), equals, right.clone()));
    keys.chain(join.filter.clone().into_iter().flat_map(split_conjunction_owned)).collect()
}

/// The same union, with each column nullable if it is in any input.
pub(super) fn restacked(Union { inputs, schema }: Union) -> Result<LogicalPlan> {
    let fields = schema.iter().enumerate().map(|(at, (table, field))| {
        let is_nullable = inputs.iter().any(|input| input.schema().field(at).is_nullable());
        (table.cloned(), Arc::new(field.as_ref().clone().with_nullable(is_nullable)))
    });
    let schema = Arc::new(DFSchema::new_with_metadata(fields.collect(), schema.metadata().clone())?);
    Ok(LogicalPlan::Union(Union { inputs, schema }))
}
