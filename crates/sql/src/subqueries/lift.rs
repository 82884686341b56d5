//! Lifting the outer query's columns out of a subquery, so that it can run once for all outer rows.

use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray};
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result, ScalarValue, exec_err};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::first_last::first_value_udaf;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, ColumnarValue, Distinct, Expr, ExprSchemable, FetchType, Join, JoinType, Limit, LogicalPlan,
    Operator, SkipType, SortExpr, Volatility, Window, create_udf, lit, when,
};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;

use super::build::{Names, columns, columns_in, conditions_of, filtered, has_one_row, is_correlated, join, projected};
use super::unsupported;
use crate::lineage::unaliased;
use crate::optimizer::{hide_lists, show_lists};

/// The most parts of an expression once the columns that it names are spelled out, which can double it at each level.
const MOST_PARTS: usize = 10_000;

/// A subquery whose rows, for an outer row, are those of `plan` that meet `conditions`.
pub(super) struct Lifted<'a> {
    names: &'a Names,
    /// It names no outer column, and its own columns have names that nothing else has.
    pub(super) plan: LogicalPlan,
    pub(super) conditions: Vec<Expr>,
    /// The subquery's columns, in terms of the plan's and the outer query's.
    pub(super) values: Vec<Expr>,
    /// If set, at most one row of the plan meets the conditions, and nulls stand for it if none does. The subquery has
    /// a row just where this is true. It is never null.
    pub(super) has_row: Option<Expr>,
    order: Vec<SortExpr>,
}

impl<'a> Lifted<'a> {
    pub(super) fn of(node: &LogicalPlan, names: &'a Names) -> Result<Self> {
        if !is_correlated(node) {
            let (named, values) = columns(node).into_iter().map(|column| names.name(column)).unzip();
            let plan = projected(node.clone(), named)?;
            return Ok(Self { names, plan, conditions: Vec::new(), values, has_row: None, order: Vec::new() });
        }
        let input = match (node, &node.inputs()[..]) {
            (LogicalPlan::Join(join), _) => return Self::of_join(join, names),
            (_, &[input]) => input,
            _ => return Err(unsupported("UNION or VALUES with a column of an outer query")),
        };
        let mut lifted = Self::of(input, names)?;
        let spell = |expressions: &[Expr]| spelled(expressions, input.schema(), &lifted.values);
        match node {
            LogicalPlan::SubqueryAlias(_) | LogicalPlan::Subquery(_) => {}
            LogicalPlan::Projection(projection) => lifted.select(spell(&projection.expr)?)?,
            LogicalPlan::Filter(_) => lifted.restrict(spell(&node.expressions())?)?,
            LogicalPlan::Sort(sort) => {
                let keys = spell(&node.expressions())?;
                lifted.order = sort.expr.iter().zip(keys).map(|(order, key)| order.with_expr(key)).collect();
            }
            LogicalPlan::Limit(limit) => lifted.limit(limit)?,
            LogicalPlan::Distinct(Distinct::All(_)) if lifted.has_row.is_some() => {}
            LogicalPlan::Distinct(Distinct::All(_)) => lifted.group(lifted.values.clone(), Vec::new())?,
            LogicalPlan::Aggregate(groups) => lifted.group(spell(&groups.group_expr)?, spell(&groups.aggr_expr)?)?,
            LogicalPlan::Window(window) => lifted.window(spell(&window.window_expr)?)?,
            _ => return Err(unsupported("DISTINCT ON or UNNEST in a correlated subquery")),
        }
        Ok(lifted)
    }

    fn of_join(original: &Join, names: &'a Names) -> Result<Self> {
        let (mut left, right) = (Self::of(&original.left, names)?, Self::of(&original.right, names)?);
        if left.has_row.is_some() || right.has_row.is_some() {
            return Err(unsupported("in a correlated subquery, a join to a summary without GROUP BY"));
        }
        let (both, kind) = (original.left.schema().join(original.right.schema())?, original.join_type);
        let on = spelled(&conditions_of(original), &both, &[&left.values[..], &right.values].concat())?;
        let (outer, on): (Vec<_>, Vec<_>) = on.into_iter().partition(Expr::contains_outer);
        let can_lift = match kind {
            JoinType::Inner => true,
            _ if !outer.is_empty() => false,
            JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => {
                !is_correlated(&original.right)
            }
            JoinType::Right => !is_correlated(&original.left),
            _ => false,
        };
        if !can_lift {
            return Err(unsupported(
                "a column of an outer query in an outer join, INTERSECT, EXCEPT or further subquery",
            ));
        }
        left.conditions.extend(right.conditions.into_iter().chain(outer));
        left.order.clear();
        if kind == JoinType::LeftMark {
            // Under a name of its own, since the plan may be given a table's name.
            let kept = columns(&left.plan);
            let (named, column) = names.name(names.mark(&mut left.plan, right.plan, on)?);
            left.plan = projected(left.plan, [kept, vec![named]].concat())?;
            left.values.push(column);
            return Ok(left);
        }
        left.plan =
            LogicalPlan::Join(Join { null_aware: original.null_aware, ..join(left.plan, right.plan, kind, on)? });
        left.values.extend(right.values);
        left.values.truncate(original.schema.fields().len());
        Ok(left)
    }

    fn select(&mut self, values: Vec<Expr>) -> Result<()> {
        self.values = values;
        let is_stored = |value: &&mut Expr| self.has_row.is_none() && !value.contains_outer();
        self.names.store(&mut self.plan, self.values.iter_mut().filter(is_stored))
    }

    fn restrict(&mut self, conditions: Vec<Expr>) -> Result<()> {
        if let Some(has_row) = self.has_row.take() {
            self.has_row = Some(conditions.into_iter().map(Expr::is_true).fold(has_row, Expr::and));
            return Ok(());
        }
        // This finds an equality that every side of an OR has.
        let simplifier =
            ExprSimplifier::new(SimplifyContext::builder().with_schema(Arc::clone(self.plan.schema())).build());
        let simple = |condition| Ok(show_lists(simplifier.simplify(hide_lists(condition)?.data)?)?.data);
        let conditions = conditions.into_iter().map(simple).collect::<Result<Vec<_>>>()?;
        let (outer, own): (Vec<_>, _) =
            conditions.into_iter().flat_map(split_conjunction_owned).partition(Expr::contains_outer);
        self.conditions.extend(outer);
        self.plan = filtered(self.plan.clone(), own)?;
        Ok(())
    }

    /// The columns whose values tell the rows for one outer row from those for another. `uses` must not vary with it.
    fn keys(&mut self, what: &str, uses: &[Expr]) -> Result<Vec<Expr>> {
        if self.has_row.is_some() {
            return Err(unsupported(&format!("in a correlated subquery, {what} over a summary without GROUP BY")));
        }
        if uses.iter().any(Expr::contains_outer) {
            return Err(unsupported(&format!("a column of an outer query in {what}")));
        }
        let mut keys = Vec::new();
        for condition in self.conditions.iter_mut().filter(|condition| condition.any_column_refs()) {
            let sides = match condition {
                Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq | Operator::IsNotDistinctFrom, right }) => {
                    Some(if left.contains_outer() { (right, left) } else { (left, right) })
                }
                _ => None,
            };
            match sides {
                Some((own, outer)) if !own.contains_outer() && !outer.any_column_refs() => keys.push(&mut **own),
                _ => return Err(unsupported(&format!("{what} in a subquery that is correlated by anything but `=`"))),
            }
        }
        self.names.store(&mut self.plan, keys)?;
        Ok(columns_in(&self.plan, &self.conditions))
    }

    fn group(&mut self, mut groups: Vec<Expr>, calls: Vec<Expr>) -> Result<()> {
        if groups.iter().any(|group| matches!(group, Expr::GroupingSet(_))) {
            return Err(unsupported("ROLLUP, CUBE or GROUPING SETS in a correlated subquery"));
        }
        let keys = self.keys("an aggregate or DISTINCT", &[&groups[..], &calls].concat())?;
        self.has_row = groups.is_empty().then(|| lit(true));
        self.aggregate(keys, &mut groups, calls)
    }

    fn aggregate(&mut self, keys: Vec<Expr>, groups: &mut [Expr], calls: Vec<Expr>) -> Result<()> {
        self.names.store(&mut self.plan, &mut *groups)?;
        self.values = groups.to_vec();
        let mut named = Vec::new();
        for call in calls {
            let counts = matches!(&call, Expr::AggregateFunction(call)
                if matches!(call.func.name(), "count" | "regr_count" | "approx_distinct"));
            let data_type = call.get_type(self.plan.schema())?;
            let (call, column) = self.names.name(call);
            named.push(call);
            self.values.push(match counts && groups.is_empty() {
                true => when(column.clone().is_null(), lit(ScalarValue::new_zero(&data_type)?)).otherwise(column)?,
                false => column,
            });
        }
        let groups = columns_in(&self.plan, &[&keys[..], groups].concat());
        self.plan = LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(self.plan.clone()), groups, named)?);
        self.order.clear();
        Ok(())
    }

    fn window(&mut self, calls: Vec<Expr>) -> Result<()> {
        let (keys, mut named) = (self.keys("a window", &calls)?, Vec::new());
        for mut call in calls {
            if let Expr::WindowFunction(call) = &mut call {
                call.params.partition_by.extend(keys.iter().cloned());
            }
            let (call, column) = self.names.name(call);
            named.push(call);
            self.values.push(column);
        }
        self.plan = LogicalPlan::Window(Window::try_new(named, Arc::new(self.plan.clone()))?);
        Ok(())
    }

    fn limit(&mut self, limit: &Limit) -> Result<()> {
        let (SkipType::Literal(skip), FetchType::Literal(fetch)) = (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(unsupported("a LIMIT or OFFSET that is computed, in a correlated subquery,"));
        };
        if self.has_row.is_some() {
            return self.restrict(vec![lit(skip == 0 && fetch != Some(0))]);
        }
        let keys = self.keys("LIMIT or its order", &Vec::from_iter(self.order.iter().map(|key| key.expr.clone())))?;
        let number = self.names.number(&mut self.plan, keys, self.order.clone())?;
        let last = fetch.map(|fetch| number.clone().lt_eq(lit(skip.saturating_add(fetch) as u64)));
        self.restrict(last.into_iter().chain([number.gt(lit(skip as u64))]).collect())
    }

    /// Sets `has_row`. It is an error if an outer row that asks for it has several.
    pub(super) fn expect_one_row(&mut self) -> Result<()> {
        if self.has_row.is_some() {
            return Ok(());
        }
        if has_one_row(&self.plan) {
            let mut is_matched = lit(true);
            self.names.store(&mut self.plan, [&mut is_matched])?;
            self.has_row = Some(is_matched.is_not_null());
            return Ok(());
        }
        let (keys, values) = (self.keys("a value", &[])?, self.values.clone());
        let used = columns_in(&self.plan, &values);
        let before = projected(self.plan.clone(), used.clone())?;
        let firsts = used.into_iter().map(|column| first_value_udaf().call(vec![column]));
        self.aggregate(keys, &mut [], firsts.chain([count_udaf().call(vec![lit(1_i64)])]).collect())?;
        let is_one =
            create_udf("is_one", vec![DataType::Int64], DataType::Boolean, Volatility::Immutable, Arc::new(is_one));
        self.has_row = self.values.pop().map(|count| is_one.call(vec![count]));
        self.values = spelled(&values, before.schema(), &self.values)?;
        Ok(())
    }
}

fn is_one(counts: &[ColumnarValue]) -> Result<ColumnarValue> {
    let counts = ColumnarValue::values_to_arrays(counts)?;
    let counts = counts[0].as_primitive::<Int64Type>();
    if counts.iter().any(|count| count > Some(1)) {
        return exec_err!("a subquery that stands for a value has more than one row");
    }
    Ok(ColumnarValue::Array(Arc::new(BooleanArray::from_unary(counts, |count| count == 1))))
}

/// The expressions with `values` in place of the columns of `schema`.
pub(super) fn spelled(expressions: &[Expr], schema: &DFSchema, values: &[Expr]) -> Result<Vec<Expr>> {
    let spell = |expression: &Expr| {
        let mut parts = 0;
        let spelled = unaliased(expression).clone().transform_up(|part| {
            let Some(at) = part.try_as_col().and_then(|column| schema.maybe_index_of_column(column)) else {
                return Ok(Transformed::no(part));
            };
            let is_too_long = values[at].exists(|part| {
                parts += usize::from(!matches!(part, Expr::Column(_)));
                Ok(parts > MOST_PARTS)
            });
            match is_too_long? {
                true => Err(unsupported(&format!("in a correlated subquery, a value of over {MOST_PARTS} operations"))),
                false => Ok(Transformed::yes(values[at].clone())),
            }
        });
        Ok(spelled?.data)
    };
    expressions.iter().map(spell).collect()
}
