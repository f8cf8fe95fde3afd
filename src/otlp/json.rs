//! OTLP/JSON, to and from protobuf.

use super::{Malformed, Signal};

pub fn to_protobuf(_signal: Signal, _json: &[u8]) -> Result<Vec<u8>, Malformed> {
    Err(Malformed::new("JSON is not read yet"))
}

pub fn from_protobuf(_signal: Signal, protobuf: &[u8]) -> Vec<u8> {
    protobuf.to_vec()
}
