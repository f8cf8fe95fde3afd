//! OTLP over HTTP: protobuf or JSON, compressed or not.

use std::io::Read;

use axum::Router;
use axum::extract::{Request as HttpRequest, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use serde_json::json;
use spansieve::{Encoding, Request, Signal};

use super::intake::{Intake, MAX_REQUEST_BYTES, Refusal};

const PROTOBUF: &str = "application/x-protobuf";
const JSON: &str = "application/json";

pub fn routes() -> Router<Intake> {
    let signals = [Signal::Traces, Signal::Metrics, Signal::Logs].into_iter();
    let routes = signals.fold(Router::new(), |routes, signal| {
        let export = move |State(intake), request| export(intake, signal, request);
        routes.route(&format!("/v1/{}", signal.name()), post(export))
    });
    routes.fallback(unknown_path)
}

async fn export(intake: Intake, signal: Signal, request: HttpRequest) -> Response {
    let encoding = encoding(request.headers());
    match (take(&intake, signal, request).await, encoding) {
        (Ok(()), Some(Encoding::Json)) => ([(CONTENT_TYPE, JSON)], "{}").into_response(),
        (Ok(()), _) => ([(CONTENT_TYPE, PROTOBUF)], "").into_response(),
        (Err(refusal), _) => {
            intake.report_refusal(&format!("{} over HTTP", signal.name()), &refusal);
            refuse(&refusal, encoding)
        }
    }
}

async fn unknown_path(State(intake): State<Intake>, request: HttpRequest) -> Response {
    let refusal = Refusal::NotFound("the paths for OTLP are /v1/traces, /v1/metrics and /v1/logs".to_owned());
    if request.method() == "POST" {
        intake.report_refusal(&format!("a POST to {:.100}", request.uri().path()), &refusal);
    }
    refuse(&refusal, encoding(request.headers()))
}

async fn take(intake: &Intake, signal: Signal, request: HttpRequest) -> Result<(), Refusal> {
    let (head, body) = request.into_parts();
    let (body, reservation) = intake.receive(body).await?;
    let encoding = encoding(&head.headers)
        .ok_or_else(|| Refusal::Unsupported(format!("the Content-Type must be {PROTOBUF} or {JSON}")))?;
    let payload = match header(&head.headers, CONTENT_ENCODING).as_str() {
        "" | "identity" => body,
        "gzip" => decompress(MultiGzDecoder::new(body.as_slice()))?,
        "deflate" => decompress(ZlibDecoder::new(body.as_slice()))?,
        _ => {
            return Err(Refusal::Unsupported(
                "the Content-Encoding must be gzip, deflate or none".to_owned(),
            ));
        }
    };
    drop(reservation);
    intake.deliver(Request { signal, encoding, payload }).await
}

fn encoding(headers: &HeaderMap) -> Option<Encoding> {
    match header(headers, CONTENT_TYPE).as_str() {
        PROTOBUF | "application/protobuf" => Some(Encoding::Protobuf),
        JSON => Some(Encoding::Json),
        _ => None,
    }
}

/// In lower case, and without parameters such as `charset`.
fn header(headers: &HeaderMap, name: HeaderName) -> String {
    let value = headers.get(name).and_then(|value| value.to_str().ok()?.split(';').next());
    value.unwrap_or_default().trim().to_ascii_lowercase()
}

fn decompress(decoder: impl Read) -> Result<Vec<u8>, Refusal> {
    let mut payload = Vec::new();
    match decoder.take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut payload) {
        Ok(..=MAX_REQUEST_BYTES) => Ok(payload),
        Ok(_) => Err(Refusal::TooLarge),
        Err(error) => Err(Refusal::Malformed(format!("the body cannot be decompressed: {error}"))),
    }
}

/// OTLP asks for a `google.rpc.Status`, in the encoding of the request.
fn refuse(refusal: &Refusal, encoding: Option<Encoding>) -> Response {
    let status = match refusal {
        Refusal::Malformed(_) => StatusCode::BAD_REQUEST,
        Refusal::Unsupported(_) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        Refusal::NotFound(_) => StatusCode::NOT_FOUND,
        Refusal::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Refusal::Busy => StatusCode::SERVICE_UNAVAILABLE,
    };
    let message = refusal.to_string();
    match encoding {
        Some(Encoding::Protobuf) => {
            (status, [(CONTENT_TYPE, PROTOBUF)], status_protobuf(&message)).into_response()
        }
        Some(Encoding::Json) => {
            (status, [(CONTENT_TYPE, JSON)], json!({"message": message}).to_string()).into_response()
        }
        None => (status, message + "\n").into_response(),
    }
}

fn status_protobuf(message: &str) -> Vec<u8> {
    /// Field 2, with a length.
    const MESSAGE_TAG: u8 = 0x12;
    let (mut bytes, mut length) = (vec![MESSAGE_TAG], message.len());
    while length >= 0x80 {
        bytes.push(length as u8 | 0x80);
        length >>= 7;
    }
    [&bytes, &[length as u8][..], message.as_bytes()].concat()
}
