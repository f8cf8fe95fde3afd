//! The body of an OTLP export as HTTP and gRPC carry it: compression and framing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use serde_json::value::RawValue;
use spansieve::{Encoding, Signal};

use crate::refusal::Refusal;
use crate::transport::Transport;

/// The core's limit on one batch. Inflating stops there, so that a small body cannot fill the memory.
const MAX_INFLATED_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub enum Compression {
    Identity,
    Gzip,
    Deflate,
}

/// What the headers say of the body.
#[derive(Clone, Copy)]
pub struct Export {
    pub signal: Signal,
    pub transport: Transport,
    pub compression: Compression,
}

impl Export {
    /// The OTLP request in a body.
    pub fn unwrap(self, body: &[u8]) -> Result<Cow<'_, [u8]>, Refusal> {
        let (compression, bytes) = match self.transport {
            Transport::Http(_) => (self.compression, body),
            Transport::Grpc => match grpc_message(body)? {
                (true, message) => (self.compression, message),
                (false, message) => (Compression::Identity, message),
            },
        };
        match compression {
            Compression::Identity => Ok(Cow::Borrowed(bytes)),
            Compression::Gzip => inflate(MultiGzDecoder::new(bytes)).map(Cow::Owned),
            Compression::Deflate => inflate(ZlibDecoder::new(bytes)).map(Cow::Owned),
        }
    }

    /// One uncompressed body that holds all of `requests`, of which there may be none.
    pub fn wrap(self, mut requests: Vec<Vec<u8>>) -> Result<Vec<u8>, Refusal> {
        match self.transport {
            Transport::Http(_) if requests.len() == 1 => Ok(requests.remove(0)),
            Transport::Http(Encoding::Json) => {
                merge_json(&requests).map_err(|error| Refusal::malformed(error.to_string()))
            }
            // Protobuf messages that follow each other read as one.
            Transport::Http(Encoding::Protobuf) => Ok(requests.concat()),
            Transport::Grpc => {
                let length = requests.iter().map(Vec::len).sum::<usize>() as u32;
                requests.insert(0, [&[0][..], &length.to_be_bytes()].concat());
                Ok(requests.concat())
            }
        }
    }
}

/// Whether the one message of a unary call is compressed, and its bytes.
fn grpc_message(body: &[u8]) -> Result<(bool, &[u8]), Refusal> {
    match body.split_first_chunk() {
        Some((&[flag @ (0 | 1), a, b, c, d], message))
            if u32::from_be_bytes([a, b, c, d]) as usize == message.len() =>
        {
            Ok((flag == 1, message))
        }
        _ => Err(Refusal::malformed("the body is not exactly one gRPC message")),
    }
}

fn inflate(decoder: impl Read) -> Result<Vec<u8>, Refusal> {
    let mut inflated = Vec::new();
    let length = (decoder.take(MAX_INFLATED_BYTES + 1).read_to_end(&mut inflated))
        .map_err(|error| Refusal::malformed(format!("the body does not decompress: {error}")))?;
    if length as u64 > MAX_INFLATED_BYTES {
        return Err(Refusal::too_large("the batch is over the limit of 64 MiB, once decompressed"));
    }
    Ok(inflated)
}

/// A JSON request is an object of one list, such as `resourceSpans`.
fn merge_json(requests: &[Vec<u8>]) -> serde_json::Result<Vec<u8>> {
    let mut merged: BTreeMap<&str, Vec<&RawValue>> = BTreeMap::new();
    for request in requests {
        for (key, resources) in serde_json::from_slice::<BTreeMap<&str, Vec<&RawValue>>>(request)? {
            merged.entry(key).or_default().extend(resources);
        }
    }
    serde_json::to_vec(&merged)
}
