//! How OTLP says no. None of these statuses is one that a sender retries.

use proxy_wasm::hostcalls;
use proxy_wasm::types::GrpcStatusCode;
use spansieve::{BatchError, Encoding};

use crate::transport::Transport;

pub struct Refusal {
    http_status: u32,
    grpc_status: GrpcStatusCode,
    pub message: String,
}

impl Refusal {
    pub fn malformed(message: impl Into<String>) -> Self {
        Self { http_status: 400, grpc_status: GrpcStatusCode::InvalidArgument, message: message.into() }
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self { http_status: 413, grpc_status: GrpcStatusCode::ResourceExhausted, message: message.into() }
    }

    pub fn unsupported_format(message: impl Into<String>) -> Self {
        Self { http_status: 415, grpc_status: GrpcStatusCode::Unimplemented, message: message.into() }
    }

    pub fn unsupported_service(message: impl Into<String>) -> Self {
        Self { http_status: 404, grpc_status: GrpcStatusCode::Unimplemented, message: message.into() }
    }

    /// Answers the current request, which then goes no further.
    pub fn send(&self, transport: Transport) {
        let message = format!("spansieve: {}", self.message);
        let sent = match transport {
            Transport::Grpc => hostcalls::send_grpc_response(self.grpc_status, Some(&message), Vec::new()),
            Transport::Http(encoding) => {
                let (content_type, body) = status_message(self.grpc_status, &message, encoding);
                hostcalls::send_http_response(
                    self.http_status,
                    vec![("content-type", content_type)],
                    Some(&body),
                )
            }
        };
        if let Err(status) = sent {
            log::error!("could not answer a refused request: {status:?}");
        }
    }
}

impl From<BatchError> for Refusal {
    fn from(error: BatchError) -> Self {
        match error.code {
            "too_large" => Self::too_large(error.message),
            "no_pipeline" => Self::unsupported_service(error.message),
            _ => Self::malformed(error.message),
        }
    }
}

/// The body of an OTLP/HTTP error is a `google.rpc.Status`, in the encoding of the request.
fn status_message(code: GrpcStatusCode, message: &str, encoding: Encoding) -> (&'static str, Vec<u8>) {
    const CODE_TAG: u8 = 1 << 3;
    const MESSAGE_TAG: u8 = 2 << 3 | 2;

    if encoding == Encoding::Json {
        let status = serde_json::json!({"code": code as u32, "message": message});
        return ("application/json", status.to_string().into_bytes());
    }
    let mut status = vec![CODE_TAG, code as u8, MESSAGE_TAG];
    let mut length = message.len();
    while length >= 0x80 {
        status.push(length as u8 | 0x80);
        length >>= 7;
    }
    status.push(length as u8);
    status.extend_from_slice(message.as_bytes());
    ("application/x-protobuf", status)
}
