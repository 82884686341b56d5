//! DataFusion's optimizer, with two rules kept from what they get wrong.

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::execution::SessionState;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{BinaryExpr, ColumnarValue, Expr, LogicalPlan, Operator, Volatility, create_udf};
use datafusion::optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion::optimizer::simplify_expressions::SimplifyExpressions;
use datafusion::optimizer::{ApplyOrder, Optimizer, OptimizerConfig, OptimizerRule};

use crate::not_in;

/// The function that hides a list. No query can call it, since its names are in lower case.
const HIDDEN: &str = "Hidden";

pub(crate) fn rules() -> Vec<Arc<dyn OptimizerRule + Send + Sync>> {
    let guarded = |rule: Arc<dyn OptimizerRule + Send + Sync>| match rule.name() {
        name if name == Simplify.name() => Arc::new(Simplify) as _,
        name if name == FindKeys.name() => Arc::new(FindKeys) as _,
        _ => rule,
    };
    Optimizer::new().rules.into_iter().map(guarded).collect()
}

/// Runs the session's rules, and then those that must come last.
pub(crate) fn optimize(state: &SessionState, plan: &LogicalPlan) -> Result<LogicalPlan> {
    let keyed =
        state.optimize(plan)?.transform_up_with_subqueries(|node| ExtractEquijoinPredicate.rewrite(node, state));
    not_in::rewrite(keyed?.data)
}

/// Makes keys of `=` alone. Those of IS NOT DISTINCT FROM wait, since reordering joins would take them for `=`.
#[derive(Debug)]
struct FindKeys;

impl OptimizerRule for FindKeys {
    fn name(&self) -> &str {
        ExtractEquijoinPredicate.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        ExtractEquijoinPredicate.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Join(join) = &plan else { return Ok(Transformed::no(plan)) };
        let keyed = ExtractEquijoinPredicate.rewrite(plan.clone(), config)?;
        let is_alike = matches!(&keyed.data, LogicalPlan::Join(new) if new.null_equality == join.null_equality);
        Ok(if is_alike { keyed } else { Transformed::no(plan) })
    }
}

/// Simplifies each IN list by itself. DataFusion would merge two as if all their items were distinct and none null.
#[derive(Debug)]
struct Simplify;

impl OptimizerRule for Simplify {
    fn name(&self) -> &str {
        SimplifyExpressions {}.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        SimplifyExpressions {}.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let hidden = map_expressions(plan, hide_lists)?;
        let simple = SimplifyExpressions {}.rewrite(hidden.data, config)?;
        if hidden.transformed {
            map_expressions(simple.data, show_lists).map(|shown| Transformed::yes(shown.data))
        } else {
            Ok(simple)
        }
    }
}

fn map_expressions(
    node: LogicalPlan,
    change: fn(Expr) -> Result<Transformed<Expr>>,
) -> Result<Transformed<LogicalPlan>> {
    let names = NamePreserver::new(&node);
    node.map_expressions(|expression| match expression {
        Expr::GroupingSet(_) => expression.map_children(|group| {
            let name = names.save(&group);
            Ok(change(group)?.update_data(|new| name.restore(new)))
        }),
        _ => {
            let name = names.save(&expression);
            Ok(change(expression)?.update_data(|new| name.restore(new)))
        }
    })
}

/// If an expression has several lists, puts each in a call that the simplifier cannot see through.
pub(crate) fn hide_lists(expression: Expr) -> Result<Transformed<Expr>> {
    let mut lists = 0;
    expression.apply(|part| {
        let is_list = is_list(part);
        lists += usize::from(is_list);
        Ok(if is_list { TreeNodeRecursion::Jump } else { TreeNodeRecursion::Continue })
    })?;
    if lists < 2 {
        return Ok(Transformed::no(expression));
    }
    let same = Arc::new(|values: &[ColumnarValue]| Ok(values[0].clone()));
    let hide = create_udf(HIDDEN, vec![DataType::Boolean], DataType::Boolean, Volatility::Immutable, same);
    expression.transform_down(|part| match is_list(&part) {
        true => Ok(Transformed::new(hide.call(vec![part]), true, TreeNodeRecursion::Jump)),
        false => Ok(Transformed::no(part)),
    })
}

/// Undoes [`hide_lists`].
pub(crate) fn show_lists(expression: Expr) -> Result<Transformed<Expr>> {
    expression.transform_up(|part| match part {
        Expr::ScalarFunction(mut call) if call.name() == HIDDEN => Ok(Transformed::yes(call.args.remove(0))),
        other => Ok(Transformed::no(other)),
    })
}

/// Whether it is an IN list, or an OR of equalities, of which the simplifier makes one.
fn is_list(part: &Expr) -> bool {
    let is_item = |side: &Expr| match side {
        Expr::BinaryExpr(BinaryExpr { op: Operator::Eq, .. }) => true,
        Expr::InList(list) => !list.negated,
        other => is_list(other),
    };
    match part {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => is_item(right) && is_item(left),
        other => matches!(other, Expr::InList(_)),
    }
}
