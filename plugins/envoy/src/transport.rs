//! The two protocols that carry OTLP.

use spansieve::Encoding;

#[derive(Clone, Copy)]
pub enum Transport {
    Http(Encoding),
    Grpc,
}

impl Transport {
    /// `None` if OTLP has no such content type.
    pub fn of(content_type: &str) -> Option<Self> {
        match content_type {
            "application/x-protobuf" | "application/protobuf" => Some(Self::Http(Encoding::Protobuf)),
            "application/json" => Some(Self::Http(Encoding::Json)),
            "application/grpc" | "application/grpc+proto" => Some(Self::Grpc),
            _ => None,
        }
    }

    /// How to answer a request of any content type, so that its sender can read the answer.
    pub fn of_reply(content_type: &str) -> Self {
        Self::of(content_type).unwrap_or(if content_type.starts_with("application/grpc") {
            Self::Grpc
        } else {
            Self::Http(Encoding::Json)
        })
    }

    pub fn encoding(self) -> Encoding {
        match self {
            Self::Http(encoding) => encoding,
            Self::Grpc => Encoding::Protobuf,
        }
    }

    pub fn compression_header(self) -> &'static str {
        match self {
            Self::Http(_) => "content-encoding",
            Self::Grpc => "grpc-encoding",
        }
    }
}
