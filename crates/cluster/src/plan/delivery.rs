//! The plan node that hands the workers' answers to the caller.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::TryStreamExt;

use super::request::{properties, to_frame};
use crate::coordinator::Addressee;
use crate::error::root_cause;

/// Reads each partition of its input into the inlet of one addressee, and yields no rows.
///
/// Merging the partitions would let a worker whose replies must wait hold up the one that the caller wants.
pub(super) struct DeliveryExec {
    input: Arc<dyn ExecutionPlan>,
    addressees: Arc<[Addressee]>,
    properties: Arc<PlanProperties>,
}

impl DeliveryExec {
    pub fn new(input: Arc<dyn ExecutionPlan>, addressees: Arc<[Addressee]>) -> Self {
        Self { input, addressees, properties: properties() }
    }
}

impl ExecutionPlan for DeliveryExec {
    fn name(&self) -> &str {
        "DeliveryExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(inputs.swap_remove(0), self.addressees.clone())))
    }

    fn execute(&self, _: usize, ctx: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let mut deliveries = RecordBatchReceiverStreamBuilder::new(self.schema(), 1);
        for task in 0..self.addressees.len() {
            let (batches, addressees) = (self.input.execute(task, ctx.clone())?, self.addressees.clone());
            let frames = batches.map_ok(to_frame).map_err(|cause: DataFusionError| root_cause(&cause));
            deliveries.spawn(async move {
                addressees[task].receive(frames).await;
                Ok(())
            });
        }
        Ok(deliveries.build())
    }
}

impl DisplayAs for DeliveryExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Debug for DeliveryExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
