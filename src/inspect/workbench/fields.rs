//! All that a span says, as keys and values. The page shows these and searches these, so that whatever
//! it shows can be found.

use std::borrow::Cow;

use super::input::SpanInGroup;
use crate::inspect::values::shown;
use crate::otlp::{Attributes, Event, SpanId, Value, text};

const KINDS: [&str; 6] = ["unspecified", "internal", "server", "client", "producer", "consumer"];
const STATUSES: [&str; 3] = ["unset", "ok", "error"];

/// A part of a span. Its fields follow it.
pub enum SpanPart<'g, 'a> {
    Attributes,
    Span,
    Event(&'g Event<'a>),
    /// To the span with this id.
    Link(SpanId),
    Scope,
    Resource,
}

pub trait FieldVisitor {
    fn part(&mut self, _part: SpanPart<'_, '_>) {}

    fn attribute(&mut self, key: &[u8], value: Value<'_>);

    /// A field that is no attribute, such as the name. It is never empty.
    fn property(&mut self, name: &str, value: &[u8]);
}

pub fn visit(SpanInGroup { span, scope, resource }: SpanInGroup<'_, '_>, visitor: &mut impl FieldVisitor) {
    let mut part = |part, properties: &[(&str, &[u8])], attributes: &Attributes<'_>| {
        visitor.part(part);
        for (name, value) in properties.iter().filter(|(_, value)| !value.is_empty()) {
            visitor.property(name, value);
        }
        attributes.iter().for_each(|(key, value)| visitor.attribute(key, value));
    };
    part(SpanPart::Attributes, &[], &span.attributes);
    part(
        SpanPart::Span,
        &[
            ("name", span.name),
            ("trace id", span.trace_id.to_string().as_bytes()),
            ("span id", span.span_id.to_string().as_bytes()),
            ("kind", word(&KINDS, span.kind.0).as_bytes()),
            ("status", word(&STATUSES, span.status.code.0).as_bytes()),
            ("status message", span.status.message),
            ("trace state", span.trace_state),
        ],
        &Attributes::default(),
    );
    for event in &span.events {
        part(SpanPart::Event(event), &[("(name)", event.name)], &event.attributes);
    }
    for link in &span.links {
        let (trace_id, span_id) = (link.trace_id.to_string(), link.span_id.to_string());
        let properties: [(_, &[u8]); 3] = [
            ("(trace id)", text(&trace_id)),
            ("(span id)", text(&span_id)),
            ("(trace state)", link.trace_state),
        ];
        part(SpanPart::Link(link.span_id), &properties, &link.attributes);
    }
    part(SpanPart::Scope, &[("(name)", scope.name), ("(version)", scope.version)], &scope.attributes);
    part(SpanPart::Resource, &[], &resource.attributes);
}

fn word(words: &[&'static str], number: i32) -> Cow<'static, str> {
    words.get(number as usize).map_or_else(|| number.to_string().into(), |word| (*word).into())
}

/// A value as the page writes it. A small number has no exponent, since most are seconds.
pub fn written(value: Value<'_>) -> String {
    match value {
        Value::Double(double) if (1e-12..1e-3).contains(&double.abs()) => double.to_string(),
        other => shown(other),
    }
}
