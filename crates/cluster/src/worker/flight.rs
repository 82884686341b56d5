//! The Arrow Flight service: `DoAction` takes or confirms a seat, and `DoExchange` answers one request.

use std::sync::Arc;

use arrow_flight::flight_service_server::FlightService;
use arrow_flight::{
    Action, ActionType, Criteria, Empty, FlightData, FlightDescriptor, FlightInfo, HandshakeRequest, HandshakeResponse,
    PollInfo, PutResult, SchemaResult, Ticket,
};
use futures::stream::{self, BoxStream, StreamExt};
use maser_actions::nodes::transport::{Decoder, Node};
use serde::{Deserialize, Serialize};
use tonic::{Request, Response, Status, Streaming};
use uuid::Uuid;

use super::Seats;
use crate::dial::NODE_HEADER;
use crate::frames::json;

/// The action that takes a seat. Its body is the worker's address, and its stream stays open while the seat is kept.
pub(crate) const JOIN: &str = "join";

/// The action that fails unless the seat is still kept. Its body is the [`Node`].
pub(crate) const CONFIRM: &str = "confirm";

/// The one result of [`JOIN`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub node: Node,
    /// The same for all seats of a worker, by whatever address it is reached.
    pub worker: u128,
}

pub(super) struct Service {
    seats: Arc<Seats>,
    identity: Uuid,
}

type Answer<T> = Result<Response<T>, Status>;
type Results<T> = BoxStream<'static, Result<T, Status>>;

impl Service {
    pub fn new(seats: Arc<Seats>) -> Self {
        Self { seats, identity: Uuid::new_v4() }
    }

    fn join(&self, address: &str, coordinator: String) -> Answer<Results<arrow_flight::Result>> {
        let ticket = self.seats.take(address, coordinator).map_err(|cause| Status::internal(cause.to_string()))?;
        let welcome = json(&Welcome { node: ticket.node.clone(), worker: self.identity.as_u128() });
        let held = stream::once(async move {
            let _ticket = ticket;
            std::future::pending().await
        });
        Ok(Response::new(stream::iter([Ok(arrow_flight::Result::new(welcome))]).chain(held).boxed()))
    }
}

fn unserved<T>() -> Answer<T> {
    Err(Status::unimplemented("a maser worker serves only its coordinators"))
}

fn invalid(cause: impl ToString) -> Status {
    Status::invalid_argument(cause.to_string())
}

#[async_trait::async_trait]
impl FlightService for Service {
    type DoActionStream = Results<arrow_flight::Result>;
    type DoExchangeStream = Results<FlightData>;
    type DoGetStream = Results<FlightData>;
    type DoPutStream = Results<PutResult>;
    type HandshakeStream = Results<HandshakeResponse>;
    type ListActionsStream = Results<ActionType>;
    type ListFlightsStream = Results<FlightInfo>;

    async fn do_action(&self, call: Request<Action>) -> Answer<Self::DoActionStream> {
        let coordinator = call.remote_addr().map_or_else(|| "an unknown address".to_owned(), |from| from.to_string());
        let action = call.into_inner();
        match action.r#type.as_str() {
            JOIN => self.join(str::from_utf8(&action.body).map_err(invalid)?, coordinator),
            CONFIRM if self.seats.has(&serde_json::from_slice(&action.body).map_err(invalid)?) => {
                Ok(Response::new(stream::empty().boxed()))
            }
            CONFIRM => Err(Status::not_found("no such seat")),
            _ => unserved(),
        }
    }

    async fn do_exchange(&self, call: Request<Streaming<FlightData>>) -> Answer<Self::DoExchangeStream> {
        let node = call.metadata().get_bin(NODE_HEADER).ok_or_else(|| invalid("no node is named"))?;
        let node = serde_json::from_slice(&node.to_bytes().map_err(invalid)?).map_err(invalid)?;
        let (mut chunks, mut decoder, mut requests) = (call.into_inner(), Decoder::default(), Vec::new());
        while let Some(chunk) = chunks.message().await? {
            requests.extend(decoder.feed(&chunk.data_body).map_err(invalid)?);
        }
        let request = requests.pop().ok_or_else(|| invalid("the request is cut short"))?;
        Ok(Response::new(self.seats.answer(node, request).map(|frame| Ok(frame.into())).boxed()))
    }

    async fn do_get(&self, _: Request<Ticket>) -> Answer<Self::DoGetStream> {
        unserved()
    }

    async fn do_put(&self, _: Request<Streaming<FlightData>>) -> Answer<Self::DoPutStream> {
        unserved()
    }

    async fn get_flight_info(&self, _: Request<FlightDescriptor>) -> Answer<FlightInfo> {
        unserved()
    }

    async fn get_schema(&self, _: Request<FlightDescriptor>) -> Answer<SchemaResult> {
        unserved()
    }

    async fn handshake(&self, _: Request<Streaming<HandshakeRequest>>) -> Answer<Self::HandshakeStream> {
        unserved()
    }

    async fn list_actions(&self, _: Request<Empty>) -> Answer<Self::ListActionsStream> {
        unserved()
    }

    async fn list_flights(&self, _: Request<Criteria>) -> Answer<Self::ListFlightsStream> {
        unserved()
    }

    async fn poll_flight_info(&self, _: Request<FlightDescriptor>) -> Answer<PollInfo> {
        unserved()
    }
}
