//! NOT IN as an ordinary anti join.
//!
//! DataFusion's own join for it holds all outer rows in one place, since a null among the subquery's values concerns
//! them all. Here a scalar subquery says whether there is one, so the join may hold either side, or go by partition.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::functions_aggregate::expr_fn::bool_or;
use datafusion::logical_expr::{Expr, Filter, Join, LogicalPlan, LogicalPlanBuilder, not, scalar_subquery};

use crate::Provider;

/// Rewrites an optimized plan.
pub(crate) fn rewrite(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewritten = plan.transform_up_with_subqueries(|node| match node {
        LogicalPlan::Join(join) if join.null_aware && can_be_split(&join)? => split(join).map(Transformed::yes),
        other => Ok(Transformed::no(other)),
    });
    Ok(rewritten?.data)
}

fn split(join: Join) -> Result<LogicalPlan> {
    let (value, listed) = join.on[0].clone();
    let summary =
        LogicalPlanBuilder::from(Arc::clone(&join.right)).aggregate([] as [Expr; 0], [bool_or(listed.is_null())])?;
    // It is null itself if the subquery has no rows, and then even a null is not among them.
    let has_null = scalar_subquery(Arc::new(summary.build()?));
    let is_known = has_null.clone().is_null().or(not(has_null).and(value.is_not_null()));
    let unmatched = LogicalPlan::Join(Join { null_aware: false, ..join });
    Filter::try_new(is_known, Arc::new(unmatched)).map(LogicalPlan::Filter)
}

/// Whether the subquery stands alone, and is sure to give the same rows if it runs twice.
fn can_be_split(join: &Join) -> Result<bool> {
    let ([(value, listed)], None) = (&join.on[..], &join.filter) else { return Ok(false) };
    let found = join.right.apply_with_subqueries(|node| {
        let is_unfit = match node {
            LogicalPlan::Limit(_) | LogicalPlan::Window(_) => true,
            // It may be one that was added here, and copies of copies would grow without bound.
            LogicalPlan::Subquery(_) => true,
            LogicalPlan::Sort(sort) => sort.fetch.is_some(),
            // Such as the rows of a recursive query so far.
            LogicalPlan::TableScan(scan) => Provider::input_of(scan).is_none(),
            _ => false,
        };
        let stops = is_unfit || node.expressions().iter().any(Expr::is_volatile);
        Ok(if stops { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    })?;
    Ok(found != TreeNodeRecursion::Stop && !value.is_volatile() && !listed.is_volatile())
}
