//! INTERSECT ALL and EXCEPT ALL, in which a row on the right accounts for only one like it on the left.

use std::sync::Arc;

use datafusion::common::{NullEquality, Result};
use datafusion::logical_expr::{Distinct, Join, LogicalPlan};

use super::build::Names;

/// Only INTERSECT and EXCEPT are planned as joins in which nulls are equal, and without ALL the left is distinct.
pub(super) fn keeps_duplicates(join: &Join) -> bool {
    join.null_equality == NullEquality::NullEqualsNull && !matches!(*join.left, LogicalPlan::Distinct(Distinct::All(_)))
}

/// Numbers the copies of a row on each side, and joins on that too.
pub(super) fn numbered(mut join: Join, names: &Names) -> Result<LogicalPlan> {
    let (left_keys, right_keys) = join.on.iter().cloned().unzip();
    let left = names.number(Arc::make_mut(&mut join.left), left_keys, Vec::new())?;
    let right = names.number(Arc::make_mut(&mut join.right), right_keys, Vec::new())?;
    join.on.push((left, right));
    LogicalPlan::Join(join).recompute_schema()
}
