use std::time::Duration;

use super::field::{message, scalar};
use super::{Attributes, Flags, Item, Notes, SpanId, Text, Timestamp, TraceId};

message! {
    pub struct Span<'a> {
        1 => trace_id: TraceId,
        2 => span_id: SpanId,
        3 => trace_state: Text<'a>,
        4 => parent_span_id: SpanId,
        5 => name: Text<'a>,
        6 => kind: SpanKind,
        7 => start_time: Timestamp,
        8 => end_time: Timestamp,
        9 => attributes: Attributes<'a>,
        10 => dropped_attributes_count: u32,
        11 => events: Vec<Event<'a>>,
        12 => dropped_events_count: u32,
        13 => links: Vec<Link<'a>>,
        14 => dropped_links_count: u32,
        15 => status: Status<'a>,
        16 => flags: Flags,
    }
    unsent {
        notes: Notes,
    }
    LENGTH_BYTES = 2
}

message! {
    pub struct Event<'a> {
        1 => time: Timestamp,
        2 => name: Text<'a>,
        3 => attributes: Attributes<'a>,
        4 => dropped_attributes_count: u32,
    }
    LENGTH_BYTES = 2
}

message! {
    pub struct Link<'a> {
        1 => trace_id: TraceId,
        2 => span_id: SpanId,
        3 => trace_state: Text<'a>,
        4 => attributes: Attributes<'a>,
        5 => dropped_attributes_count: u32,
        6 => flags: Flags,
    }
    LENGTH_BYTES = 1
}

message! {
    pub struct Status<'a> {
        2 => message: Text<'a>,
        3 => code: StatusCode,
    }
    LENGTH_BYTES = 1
}

impl Span<'_> {
    pub fn duration(&self) -> Duration {
        self.end_time.since(self.start_time)
    }
}

impl<'a> Item<'a> for Span<'a> {
    fn breadth(&self) -> (usize, usize) {
        (self.attributes.len(), self.events.len())
    }

    fn times(&self, each: &mut impl FnMut(Timestamp)) {
        each(self.end_time);
    }
}

/// Open, as protobuf's enums are: a number that we do not know passes through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpanKind(pub i32);

impl SpanKind {
    pub const SERVER: Self = Self(2);
    pub const CLIENT: Self = Self(3);
    pub const CONSUMER: Self = Self(5);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatusCode(pub i32);

impl StatusCode {
    pub const UNSET: Self = Self(0);
    pub const OK: Self = Self(1);
    pub const ERROR: Self = Self(2);
}

scalar!(SpanKind, varint => |n| SpanKind(n as i32), put_varint => |kind: SpanKind| i64::from(kind.0) as u64);
scalar!(StatusCode, varint => |n| StatusCode(n as i32), put_varint => |code: StatusCode| i64::from(code.0) as u64);
