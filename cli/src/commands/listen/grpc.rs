//! OTLP over gRPC. Messages stay bytes, since the core reads protobuf itself.

use std::future::{Ready, ready};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request as HttpRequest, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Buf;
use spansieve::{Encoding, Request, Signal};
use tonic::Status;
use tonic::codec::{Codec, CompressionEncoding, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::server::{Grpc, UnaryService};

use super::intake::{Intake, MAX_REQUEST_BYTES, Refusal};

const METHODS: [(Signal, &str); 3] = [
    (Signal::Traces, "/opentelemetry.proto.collector.trace.v1.TraceService/Export"),
    (Signal::Metrics, "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export"),
    (Signal::Logs, "/opentelemetry.proto.collector.logs.v1.LogsService/Export"),
];

pub fn routes() -> Router<Intake> {
    METHODS.into_iter().fold(Router::new(), |routes, (signal, path)| {
        routes.route(path, post(move |State(intake), request| export(intake, signal, request)))
    })
}

async fn export(intake: Intake, signal: Signal, request: HttpRequest) -> Response {
    take(&intake, signal, request).await.unwrap_or_else(|status| {
        intake.report_refusal(&format!("{} over gRPC", signal.name()), status.message());
        status.into_http()
    })
}

/// tonic unpacks the message and makes the answer, which is sent only if the session takes the request.
async fn take(intake: &Intake, signal: Signal, request: HttpRequest) -> Result<Response, Status> {
    let (head, body) = request.into_parts();
    let (body, reservation) = intake.receive(body).await?;
    let mut grpc = Grpc::new(Unparsed)
        .accept_compressed(CompressionEncoding::Gzip)
        .accept_compressed(CompressionEncoding::Deflate)
        .max_decoding_message_size(MAX_REQUEST_BYTES);
    let mut message = None;
    let answer = grpc.unary(Keep(&mut message), HttpRequest::from_parts(head, Body::from(body))).await;
    drop(reservation);
    let refusal =
        || Status::from_header_map(answer.headers()).unwrap_or_else(|| Status::internal("no message"));
    let payload = message.ok_or_else(refusal)?;
    intake.deliver(Request { signal, encoding: Encoding::Protobuf, payload }).await?;
    Ok(answer.into_response())
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let message = refusal.to_string();
        match refusal {
            Refusal::Malformed(_) => Self::invalid_argument(message),
            Refusal::Unsupported(_) | Refusal::NotFound(_) => Self::unimplemented(message),
            Refusal::TooLarge => Self::resource_exhausted(message),
            Refusal::Busy => Self::unavailable(message),
        }
    }
}

struct Keep<'m>(&'m mut Option<Vec<u8>>);

impl UnaryService<Vec<u8>> for Keep<'_> {
    type Response = ();
    type Future = Ready<Result<tonic::Response<()>, Status>>;

    fn call(&mut self, request: tonic::Request<Vec<u8>>) -> Self::Future {
        *self.0 = Some(request.into_inner());
        ready(Ok(tonic::Response::new(())))
    }
}

/// Reads a message as its bytes, and writes the empty message, which in OTLP means full success.
struct Unparsed;

impl Codec for Unparsed {
    type Encode = ();
    type Decode = Vec<u8>;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Unparsed {
    type Item = ();
    type Error = Status;

    fn encode(&mut self, (): (), _: &mut EncodeBuf<'_>) -> Result<(), Status> {
        Ok(())
    }
}

impl Decoder for Unparsed {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<Vec<u8>>, Status> {
        Ok(Some(message.copy_to_bytes(message.remaining()).to_vec()))
    }
}
