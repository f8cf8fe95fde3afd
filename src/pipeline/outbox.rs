use std::collections::VecDeque;

use super::Request;
use super::counts::PipelineCounts;
use crate::otlp::{Batch, json};
use crate::{Encoding, Options, Signal};

/// About how much one call returns.
const MAX_BYTES_A_CALL: usize = 16 << 20;

/// Encoded requests that wait for the host to take them. Until it does, their items count as held.
pub struct Outbox {
    requests: VecDeque<Outgoing>,
    bytes: usize,
    max_batch_bytes: usize,
    encoding: Encoding,
    follows_input: bool,
}

struct Outgoing {
    request: Request,
    items: u64,
    protobuf_bytes: usize,
}

impl Outbox {
    pub fn new(options: &Options) -> Self {
        Self {
            requests: VecDeque::new(),
            bytes: 0,
            max_batch_bytes: options.max_batch_bytes,
            encoding: options.output_encoding.unwrap_or(Encoding::Protobuf),
            follows_input: options.output_encoding.is_none(),
        }
    }

    pub fn follow(&mut self, input: Encoding) {
        if self.follows_input {
            self.encoding = input;
        }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES_A_CALL
    }

    pub fn held(&self, signal: Signal) -> u64 {
        self.requests.iter().filter(|own| own.request.signal == signal).map(|own| own.items).sum()
    }

    /// `source_bytes` is the size that the batch was read from, if it was.
    pub fn push(&mut self, batch: Batch<'_>, source_bytes: usize) {
        let (signal, encoding) = (batch.signal(), self.encoding);
        for encoded in batch.encode(source_bytes + source_bytes / 8, self.max_batch_bytes) {
            let (items, protobuf_bytes) = (encoded.count, encoded.bytes.len());
            let payload = match encoding {
                Encoding::Protobuf => encoded.bytes,
                Encoding::Json => json::from_protobuf(signal, &encoded.bytes),
            };
            self.bytes += payload.len();
            self.requests.push_back(Outgoing {
                request: Request { signal, encoding, payload },
                items,
                protobuf_bytes,
            });
        }
    }

    pub fn take(&mut self, counts: &mut PipelineCounts) -> Vec<Request> {
        let (mut taken, mut bytes) = (Vec::new(), 0);
        while bytes < MAX_BYTES_A_CALL
            && let Some(Outgoing { request, items, protobuf_bytes }) = self.requests.pop_front()
        {
            let counts = counts.of(request.signal);
            counts.emitted += items;
            counts.emitted_bytes += protobuf_bytes as u64;
            bytes += request.payload.len();
            taken.push(request);
        }
        self.bytes -= bytes;
        taken
    }
}
