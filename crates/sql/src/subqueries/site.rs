//! Joining subqueries to the rows that ask for them.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result, ScalarValue};
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::expr::SetQuantifier;
use datafusion::logical_expr::expr_rewriter::strip_outer_reference;
use datafusion::logical_expr::{
    BinaryExpr, Distinct, Expr, ExprSchemable, FetchType, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Operator,
    binary_expr, lit, scalar_subquery, when,
};

use super::build::{
    Names, columns, columns_in, conditions_of, filtered, has_one_row, is_correlated, join, joined, projected,
};
use super::lift::{Lifted, spelled};
use super::unsupported;

/// The most operators in a subquery that is read twice. Those that lie inside each other double at each level.
const MOST_COPIED: usize = 2_000;

/// EXISTS, or a comparison with ANY. IN is `= ANY`, and ALL is the negation of ANY with the opposite comparison.
struct Test {
    comparison: Option<(Expr, Operator)>,
    rows: Arc<LogicalPlan>,
    is_negated: bool,
}

impl Test {
    fn of(expression: &Expr) -> Option<Self> {
        let (comparison, subquery, is_negated) = match expression {
            Expr::Not(inner) => return Self::of(inner).map(|test| Self { is_negated: !test.is_negated, ..test }),
            Expr::Exists(test) => (None, &test.subquery, test.negated),
            Expr::InSubquery(test) => (Some((*test.expr.clone(), Operator::Eq)), &test.subquery, test.negated),
            Expr::SetComparison(test) => {
                let is_all = test.quantifier == SetQuantifier::All;
                let operator = if is_all { test.op.negate()? } else { test.op };
                (Some((*test.expr.clone(), operator)), &test.subquery, is_all)
            }
            _ => return None,
        };
        Some(Self { comparison, rows: Arc::clone(&subquery.subquery), is_negated })
    }

    /// The subquery without those of its last steps that cannot change the answer.
    fn rows(&self) -> &LogicalPlan {
        let (mut rows, is_exists) = (&*self.rows, self.comparison.is_none());
        loop {
            rows = match rows {
                LogicalPlan::Distinct(Distinct::All(input)) => input,
                LogicalPlan::Sort(sort) => &sort.input,
                LogicalPlan::Projection(projection) if is_exists => &projection.input,
                LogicalPlan::Limit(limit)
                    if is_exists
                        && limit.skip.is_none()
                        && matches!(limit.get_fetch_type(), Ok(FetchType::Literal(Some(1..)))) =>
                {
                    &limit.input
                }
                _ => return rows,
            };
        }
    }
}

/// What is asked of a test's answer.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// Only the rows for which it is true.
    Rows,
    /// Whether it is true.
    Truth,
    /// Whether it is true, false or unknown.
    Value,
}

/// Outer rows, which gain columns as subqueries are joined to them.
pub(super) struct Site<'a> {
    pub(super) plan: LogicalPlan,
    names: &'a Names,
}

impl<'a> Site<'a> {
    pub(super) fn new(plan: LogicalPlan, names: &'a Names) -> Self {
        Self { plan, names }
    }

    /// Whether these rows have every column that a subquery, or a comparison with one, takes from around it.
    pub(super) fn has_all_of(&self, part: &Expr) -> bool {
        let has_outer = match (part, Test::of(part)) {
            (Expr::ScalarSubquery(subquery), _) => self.is_around(&subquery.subquery),
            (_, test) => test.is_some_and(|test| self.is_around(&test.rows)),
        };
        has_outer && part.column_refs().iter().all(|column| self.plan.schema().has_column(column))
    }

    fn is_around(&self, rows: &LogicalPlan) -> bool {
        let has = |outer: &Expr| matches!(outer, Expr::OuterReferenceColumn(_, column) if self.plan.schema().has_column(column));
        rows.all_out_ref_exprs().iter().all(has)
    }

    /// Keeps the rows for which a condition is true.
    pub(super) fn restrict(&mut self, condition: Expr) -> Result<()> {
        let rest = match Test::of(&condition) {
            Some(test) => self.answer(&test, Need::Rows)?,
            None => self.truth(condition)?,
        };
        self.plan = filtered(self.plan.clone(), Vec::from_iter((rest != lit(true)).then_some(rest)))?;
        Ok(())
    }

    /// What is true just where the condition is.
    fn truth(&mut self, condition: Expr) -> Result<Expr> {
        match (Test::of(&condition), condition) {
            (Some(test), _) => self.answer(&test, Need::Truth),
            (_, Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right })) => {
                Ok(binary_expr(self.truth(*left)?, op, self.truth(*right)?))
            }
            (_, other) => self.value(other),
        }
    }

    /// The same value, in terms of columns that it adds.
    pub(super) fn value(&mut self, expression: Expr) -> Result<Expr> {
        Ok(expression.transform_up(|part| self.replace(part))?.data)
    }

    /// The same for one part of an expression.
    pub(super) fn replace(&mut self, part: Expr) -> Result<Transformed<Expr>> {
        Ok(Transformed::yes(match (Test::of(&part), part) {
            (Some(test), _) => self.answer(&test, Need::Value)?,
            (_, Expr::ScalarSubquery(subquery)) if is_correlated(&subquery.subquery) => {
                let mut lifted = self.lift(&subquery.subquery)?;
                lifted.expect_one_row()?;
                let value = lifted.values[0].clone();
                strip_outer_reference(only_if(self.attach(lifted)?, value)?)
            }
            (_, Expr::ScalarSubquery(subquery)) => scalar_subquery(nullable(subquery.subquery)?),
            (_, other) => return Ok(Transformed::no(other)),
        }))
    }

    fn lift(&self, rows: &LogicalPlan) -> Result<Lifted<'a>> {
        if !self.is_around(rows) {
            return Err(unsupported(
                "in a subquery, a column from two queries out, or one that is not grouped or selected,",
            ));
        }
        Lifted::of(rows, self.names)
    }

    /// Joins a subquery that has one row at most, and says whether it has it.
    fn attach(&mut self, lifted: Lifted<'_>) -> Result<Expr> {
        self.plan = joined(self.plan.clone(), lifted.plan, JoinType::Left, local(lifted.conditions))?;
        Ok(strip_outer_reference(lifted.has_row.unwrap_or(lit(true))))
    }

    fn answer(&mut self, test: &Test, need: Need) -> Result<Expr> {
        let signed = |answer: Expr| if test.is_negated { !answer } else { answer };
        let (rows, is_alone) = (test.rows(), !is_correlated(test.rows()));
        if is_alone && test.comparison.is_none() {
            let first = LogicalPlanBuilder::from(rows.clone()).limit(0, Some(1))?;
            let found = first.aggregate([] as [Expr; 0], [count(lit(1_i64))])?.build()?;
            return Ok(signed(scalar_subquery(Arc::new(found)).gt(lit(0_i64))));
        }
        let lifted = self.lift(rows)?;
        let (mut comparison, mut can_be_unknown) = (None, false);
        if let Some((value, operator)) = &test.comparison {
            let (mut value, listed) = (self.value(value.clone())?, strip_outer_reference(lifted.values[0].clone()));
            self.names.store(&mut self.plan, [&mut value])?;
            can_be_unknown = value.nullable(self.plan.schema())? || rows.schema().field(0).is_nullable();
            comparison = Some(BinaryExpr::new(Box::new(value), *operator, Box::new(listed)));
        }
        let holds = comparison.clone().map(Expr::BinaryExpr);
        if lifted.has_row.is_some() {
            return Ok(signed(holds.into_iter().fold(self.attach(lifted)?, Expr::and)));
        }
        let conditions = local(lifted.conditions);
        let with = |last: Option<Expr>| Vec::from_iter(last.into_iter().chain(conditions.iter().cloned()));
        if need == Need::Rows {
            let kind = if test.is_negated { JoinType::LeftAnti } else { JoinType::LeftSemi };
            let minds_nulls = test.is_negated && can_be_unknown;
            let null_aware = minds_nulls && is_alone && comparison.is_some_and(|both| both.op == Operator::Eq);
            let holds = if minds_nulls && !null_aware { holds.map(Expr::is_not_false) } else { holds };
            self.plan =
                LogicalPlan::Join(Join { null_aware, ..join(self.plan.clone(), lifted.plan, kind, with(holds))? });
            return Ok(lit(true));
        }
        let is_found = self.names.mark(&mut self.plan, lifted.plan.clone(), with(holds))?;
        let Some(comparison) = comparison.filter(|_| can_be_unknown && (need == Need::Value || test.is_negated)) else {
            return Ok(signed(is_found));
        };
        let is_unknown = self.meets_null(lifted.plan, conditions, comparison)?;
        Ok(signed(is_found.or(is_unknown.and(lit(ScalarValue::Boolean(None))))))
    }

    /// Whether a comparison has a null on either side for any of the rows that meet the conditions.
    fn meets_null(&mut self, mut rows: LogicalPlan, mut conditions: Vec<Expr>, both: BinaryExpr) -> Result<Expr> {
        check_repeatable(&rows)?;
        let mut is_null = both.right.is_null();
        if is_null.column_refs().iter().all(|column| rows.schema().has_column(column)) {
            self.names.store(&mut rows, [&mut is_null])?;
        }
        conditions.push(both.left.is_null().or(is_null));
        // This leaves two rows at most for each key, so trying every pair takes linear time.
        let used = columns_in(&rows, &conditions);
        if !used.is_empty() {
            rows = LogicalPlanBuilder::from(projected(rows, used)?).distinct()?.build()?;
        }
        self.names.mark(&mut self.plan, rows, conditions)
    }

    /// Makes a join to a LATERAL subquery, of which these are the left rows.
    pub(super) fn lateral(mut self, original: &Join) -> Result<LogicalPlan> {
        let (lifted, kept, kind) = (self.lift(&original.right)?, columns(&self.plan), original.join_type);
        let mut values = local(lifted.values.clone());
        let on = spelled(&conditions_of(original), original.right.schema(), &values)?;
        let is_plain = lifted.values.iter().all(|value| matches!(value, Expr::Column(_)));
        match (kind, lifted.has_row.is_some()) {
            (JoinType::Inner, true) => {
                let has_row = self.attach(lifted)?;
                self.plan = filtered(self.plan, [vec![has_row], on].concat())?;
            }
            (JoinType::Left, true) => {
                let is_met = on.into_iter().fold(self.attach(lifted)?, Expr::and);
                values = values.into_iter().map(|value| only_if(is_met.clone(), value)).collect::<Result<_>>()?;
            }
            _ if kind == JoinType::Inner || kind == JoinType::Left && is_plain => {
                self.plan = joined(self.plan, lifted.plan, kind, [local(lifted.conditions), on].concat())?;
            }
            _ => return Err(unsupported("this outer join to a LATERAL subquery")),
        }
        let name = |(value, column): (Expr, Column)| value.alias_qualified(column.relation, column.name);
        let values = values.into_iter().zip(original.right.schema().columns()).map(name);
        projected(self.plan, kept.into_iter().chain(values).collect())
    }
}

/// The expressions as they are written beside the outer rows.
fn local(expressions: Vec<Expr>) -> Vec<Expr> {
    expressions.into_iter().map(strip_outer_reference).collect()
}

fn only_if(condition: Expr, value: Expr) -> Result<Expr> {
    if condition == lit(true) { Ok(value) } else { when(condition, value).end() }
}

/// DataFusion takes a scalar subquery to be null only if its column can be, though it may have no row.
fn nullable(rows: Arc<LogicalPlan>) -> Result<Arc<LogicalPlan>> {
    if rows.schema().field(0).is_nullable() || has_one_row(&rows) {
        return Ok(rows);
    }
    let one_row = LogicalPlanBuilder::empty(true).build()?;
    joined(one_row, Arc::unwrap_or_clone(rows), JoinType::Left, Vec::new()).map(Arc::new)
}

/// Refuses a subquery that cannot be read a second time.
fn check_repeatable(rows: &LogicalPlan) -> Result<()> {
    let mut operators = 0;
    let checked = rows.apply_with_subqueries(|node| {
        operators += 1;
        let fault = match operators > MOST_COPIED {
            true => "so large a subquery",
            false if node.expressions().iter().any(Expr::is_volatile) => "a subquery with random values",
            false => return Ok(TreeNodeRecursion::Continue),
        };
        Err(unsupported(&format!("IN, ANY or ALL as a value, or negated under OR, on {fault}")))
    });
    checked.map(drop)
}
