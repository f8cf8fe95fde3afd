use super::field::{Field, Limits, message};
use super::wire::{Malformed, Reader, Tag, Writer};
use super::{Attributes, Flags, Item, Notes, SpanId, Text, Timestamp, TraceId, Value};

message! {
    pub struct LogRecord<'a> {
        1 => time: Timestamp,
        2 => severity_number: i32,
        3 => severity_text: Text<'a>,
        5 => body: Body<'a>,
        6 => attributes: Attributes<'a>,
        7 => dropped_attributes_count: u32,
        8 => flags: Flags,
        9 => trace_id: TraceId as TraceId::read_or_none,
        10 => span_id: SpanId as SpanId::read_or_none,
        11 => observed_time: Timestamp,
        12 => event_name: Text<'a>,
    }
    unsent {
        notes: Notes,
    }
    LENGTH_BYTES = 2
}

impl<'a> Item<'a> for LogRecord<'a> {
    fn times(&self, each: &mut impl FnMut(Timestamp)) {
        each(if self.time.is_known() { self.time } else { self.observed_time });
    }
}

/// A log record's body. Until it is replaced, it is written as it came.
#[derive(Clone, Copy, Debug, Default)]
pub struct Body<'a> {
    value: Value<'a>,
    source: Option<&'a [u8]>,
}

impl<'a> Body<'a> {
    pub fn get(self) -> Value<'a> {
        self.value
    }

    pub fn set(&mut self, value: Value<'a>) {
        *self = Self { value, source: None };
    }
}

impl<'a> Field<'a> for Body<'a> {
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, limits: &mut Limits) -> Result<(), Malformed> {
        let source = reader.bytes(tag)?;
        *self = Self { value: Value::decode(source, limits.depth)?, source: Some(source) };
        Ok(())
    }

    fn write(&self, number: u32, out: &mut Vec<u8>) {
        match (self.source, self.value) {
            (Some(source), _) => out.put_bytes(number, source),
            (None, Value::Empty) => {}
            (None, value) => value.put(number, out),
        }
    }
}
