//! The plan node that carries a request to a worker, and yields its answer.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, BinaryArray, BooleanArray, RecordBatch};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use bytes::Bytes;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use futures::StreamExt;
use maser_actions::nodes::transport::{Decoder, Node};

use crate::frames::{Chunks, Frame, json, shared};
use crate::worker::Seats;

/// Each of its batches is one [`Frame`].
pub(super) struct RequestExec {
    node: Node,
    request: Chunks,
    properties: Arc<PlanProperties>,
}

/// Writes a [`RequestExec`] as its node, a line break, and its request.
#[derive(Debug)]
pub(super) struct Codec;

/// Those of one partition of frames.
pub(super) fn properties() -> Arc<PlanProperties> {
    let fields = vec![Field::new("bytes", DataType::Binary, false), Field::new("ends", DataType::Boolean, false)];
    let (schema, partitioning) = (Arc::new(Schema::new(fields)), Partitioning::UnknownPartitioning(1));
    let equivalences = EquivalenceProperties::new(schema);
    Arc::new(PlanProperties::new(equivalences, partitioning, EmissionType::Incremental, Boundedness::Bounded))
}

fn to_batch(frame: Frame, schema: SchemaRef) -> Result<RecordBatch> {
    let ends = BooleanArray::from(vec![matches!(frame, Frame::End(_))]);
    let (Frame::Bytes(bytes) | Frame::End(bytes)) = frame;
    let bytes = BinaryArray::try_new(OffsetBuffer::from_lengths([bytes.len()]), bytes.into(), None)?;
    Ok(RecordBatch::try_new(schema, vec![Arc::new(bytes), Arc::new(ends)])?)
}

pub(super) fn to_frame(batch: RecordBatch) -> Frame {
    let column = batch.column(0).as_binary::<i32>();
    let bytes = shared(column.values().clone()).slice_ref(column.value(0));
    if batch.column(1).as_boolean().value(0) { Frame::End(bytes) } else { Frame::Bytes(bytes) }
}

fn external(cause: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(cause))
}

impl RequestExec {
    pub fn new(node: Node, request: Chunks) -> Self {
        Self { node, request, properties: properties() }
    }
}

impl ExecutionPlan for RequestExec {
    fn name(&self) -> &str {
        "RequestExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn execute(&self, _: usize, ctx: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let seats = ctx.session_config().get_extension::<Seats>();
        let seats = seats.ok_or_else(|| internal_datafusion_err!("a request runs only on a worker"))?;
        let (mut decoder, mut requests) = (Decoder::default(), Vec::new());
        for chunk in &self.request {
            requests.extend(decoder.feed(chunk).map_err(external)?);
        }
        let request = requests.pop().ok_or_else(|| internal_datafusion_err!("the request is cut short"))?;
        let schema = self.schema();
        let batches = seats.answer(self.node.clone(), request).map(move |frame| to_batch(frame, schema.clone()));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

impl DisplayAs for RequestExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Debug for RequestExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RequestExec: {}", self.node)
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        out: &mut Vec<u8>,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let exec = plan.downcast_ref::<RequestExec>().ok_or_else(|| internal_datafusion_err!("not a request"))?;
        out.extend(json(&exec.node));
        out.push(b'\n');
        exec.request.iter().for_each(|chunk| out.extend_from_slice(chunk));
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        _: &[Arc<dyn ExecutionPlan>],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let node = serde_json::from_slice(parts.next().unwrap_or_default()).map_err(external)?;
        Ok(Arc::new(RequestExec::new(node, parts.map(Bytes::copy_from_slice).collect())))
    }
}
