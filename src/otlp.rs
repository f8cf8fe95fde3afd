//! OTLP as bytes, and the one model that every processor works on.
//!
//! The model borrows: names, values and attribute lists point into the request, and an edit points
//! into the config or an [`Arena`]. Runs of untouched attributes, which are most of any request, are
//! copied to the output as they came. So are fields that we do not know.

mod arena;
mod attributes;
mod batch;
mod field;
mod ids;
pub mod json;
mod logs;
mod metrics;
mod notes;
mod reshape;
mod split;
mod time;
mod traces;
mod value;
pub mod wire;

pub use arena::{Arena, MAX_GROWTH_BYTES};
pub use attributes::{Attribute, Attributes, KeyTag, Revision, same_key};
pub(crate) use batch::with_groups;
pub use batch::{Batch, Encoded, Groups, Item, Resource, ResourceGroup, Scope, ScopeGroup};
pub use field::{Flags, Limits, Message};
pub use ids::{SpanId, TraceId};
pub use logs::LogRecord;
pub use metrics::*;
pub use notes::{Notes, Role, Share, TokenCounts};
pub use reshape::Aggregation;
pub use time::Timestamp;
pub use traces::{Event, Span, SpanKind, StatusCode};
pub use value::{Array, Map, Text, Value, text};
pub use wire::Malformed;

/// The most that one request may hold, after decompression.
pub const MAX_BATCH_BYTES: usize = 64 << 20;

/// How deep values, OTTL expressions and policies may nest.
pub const MAX_DEPTH: usize = 32;

/// A kind of telemetry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Signal {
    Traces,
    Metrics,
    Logs,
}

impl Signal {
    pub(crate) const ALL: [Self; 3] = [Self::Traces, Self::Metrics, Self::Logs];

    /// `traces`, `metrics` or `logs`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Traces => "traces",
            Self::Metrics => "metrics",
            Self::Logs => "logs",
        }
    }

    /// What the counts count.
    pub(crate) fn item(self) -> &'static str {
        match self {
            Self::Traces => "span",
            Self::Metrics => "data point",
            Self::Logs => "log record",
        }
    }
}

/// How a request is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Encoding {
    Protobuf,
    Json,
}
