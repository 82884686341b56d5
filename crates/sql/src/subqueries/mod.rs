//! Subqueries as joins.
//!
//! DataFusion's own rewrites lose the unknown of IN under an OR, the one row that an aggregate has even of no rows, a
//! window's or an OFFSET's reach, and the counts of INTERSECT ALL and EXCEPT ALL. So they are left nothing to do: after
//! [`JoinSubqueries`], the only subqueries are scalar ones that stand alone.

mod build;
mod lift;
mod naming;
mod sets;
mod site;

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DataFusionError, Result, plan_datafusion_err};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, Join, JoinType, LogicalPlan, lit};
use datafusion::optimizer::AnalyzerRule;

use self::build::{Names, columns, conditions_of, filtered, is_correlated, joined, projected};
pub(crate) use self::naming::name_subqueries;
use self::site::Site;

/// Turns subqueries into joins, or refuses them. It follows type coercion.
#[derive(Debug)]
pub(crate) struct JoinSubqueries;

impl AnalyzerRule for JoinSubqueries {
    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let (names, mut is_changed) = (Names::default(), false);
        let rewritten = plan.transform_up_with_subqueries(|node| {
            // A column beneath may have become one that can be null.
            let node = if is_changed { refreshed(node)? } else { node };
            let original = columns(&node);
            let node = match node {
                LogicalPlan::Join(join) if sets::keeps_duplicates(&join) => sets::numbered(join, &names)?,
                LogicalPlan::Join(join) if is_lateral(&join.right) => {
                    Site::new(Arc::unwrap_or_clone(Arc::clone(&join.left)), &names).lateral(&join)?
                }
                node if !node.expressions().iter().any(has_subquery) => return Ok(Transformed::yes(node)),
                LogicalPlan::Filter(filter) => {
                    restrict(Arc::unwrap_or_clone(filter.input), split_conjunction_owned(filter.predicate), &names)?
                }
                LogicalPlan::Join(join) => rewrite_join(join, &names)?,
                node => rewrite_values(node, &names)?,
            };
            is_changed = true;
            Ok(Transformed::yes(if columns(&node) == original { node } else { projected(node, original)? }))
        });
        Ok(rewritten?.data)
    }

    fn name(&self) -> &str {
        "join_subqueries"
    }
}

fn unsupported(what: &str) -> DataFusionError {
    plan_datafusion_err!("{what} is not supported\nwrite the subquery as a join")
}

fn is_subquery(part: &Expr) -> bool {
    matches!(part, Expr::Exists(_) | Expr::InSubquery(_) | Expr::SetComparison(_) | Expr::ScalarSubquery(_))
}

fn has_subquery(expression: &Expr) -> bool {
    expression.exists(|part| Ok(is_subquery(part))).unwrap_or(true)
}

fn is_lateral(side: &LogicalPlan) -> bool {
    match side {
        LogicalPlan::SubqueryAlias(alias) => is_lateral(&alias.input),
        LogicalPlan::Subquery(_) => is_correlated(side),
        _ => false,
    }
}

/// The same node, with a schema that says which of its columns can now be null.
fn refreshed(node: LogicalPlan) -> Result<LogicalPlan> {
    match node {
        LogicalPlan::Union(union) => build::restacked(union),
        other => other.recompute_schema(),
    }
}

/// The rows for which all conditions hold. Those without a subquery come first, since they may be a join's.
fn restrict(input: LogicalPlan, conditions: Vec<Expr>, names: &Names) -> Result<LogicalPlan> {
    let (nested, plain): (Vec<_>, Vec<_>) = conditions.into_iter().partition(has_subquery);
    let mut site = Site::new(filtered(input, plain)?, names);
    nested.into_iter().try_for_each(|condition| site.restrict(condition))?;
    Ok(site.plan)
}

fn rewrite_join(join: Join, names: &Names) -> Result<LogicalPlan> {
    let conditions = conditions_of(&join);
    let [left, right] = [join.left, join.right].map(Arc::unwrap_or_clone);
    if join.join_type == JoinType::Inner {
        let (nested, plain) = conditions.into_iter().partition(has_subquery);
        return restrict(joined(left, right, JoinType::Inner, plain)?, nested, names);
    }
    let mut sides = [left, right].map(|side| Site::new(side, names));
    let condition = conditions.into_iter().reduce(Expr::and).unwrap_or(lit(true)).transform_up(|part| {
        if !is_subquery(&part) {
            return Ok(Transformed::no(part));
        }
        let side = sides.iter_mut().find(|side| side.has_all_of(&part));
        side.ok_or_else(|| unsupported("in the ON of an outer join, a subquery that depends on both sides"))?
            .replace(part)
    })?;
    let [left, right] = sides.map(|side| side.plan);
    joined(left, right, join.join_type, vec![condition.data])
}

/// For a select list, groups, windows or an order.
fn rewrite_values(node: LogicalPlan, names: &Names) -> Result<LogicalPlan> {
    let [input] = node.inputs()[..] else { return Ok(node) };
    let (mut site, titles) = (Site::new(input.clone(), names), NamePreserver::new(&node));
    let node = node.map_expressions(|expression| {
        let title = titles.save(&expression);
        Ok(Transformed::yes(title.restore(site.value(expression)?)))
    })?;
    node.data.map_children(|_| Ok(Transformed::yes(site.plan.clone())))?.data.recompute_schema()
}
