//! A span or a log record, as counting, pricing and metrics see both.

use super::keys;
use crate::Timestamp;
use crate::otlp::{
    Attributes, Batch, LogRecord, Map, Notes, Span, SpanId, SpanKind, StatusCode, Text, TraceId, Value,
};

pub struct CallItem<'i, 'a> {
    pub attributes: &'i mut Attributes<'a>,
    /// Of a log record whose body is a map, as structured loggers send.
    pub body: Option<Map<'a>>,
    pub notes: &'i mut Notes,
    pub source: &'i ItemSource<'i, 'a>,
    pub name: Text<'a>,
    pub place: TracePlace,
    pub kind: SpanKind,
    pub has_error_status: bool,
    pub has_dropped_attributes: bool,
    /// How many such items it stands for, after head sampling.
    pub weight: f64,
}

/// What the items of one scope have in common.
pub struct ItemSource<'i, 'a> {
    pub resource: &'i Attributes<'a>,
    pub service: Text<'a>,
    pub scope: Text<'a>,
    pub is_log: bool,
}

/// Where an item stands in its trace. A log record is a child of its span, without an id or a duration.
#[derive(Clone, Copy)]
pub struct TracePlace {
    pub trace_id: TraceId,
    pub span_id: SpanId,
    pub parent_id: SpanId,
    pub start: Timestamp,
    pub end: Timestamp,
}

impl<'i, 'a> ItemSource<'i, 'a> {
    fn new(resource: &'i Attributes<'a>, scope: Text<'a>, is_log: bool) -> Self {
        let service = resource.get(keys::SERVICE_NAME).and_then(Value::as_text).unwrap_or_default();
        Self { resource, service, scope, is_log }
    }
}

impl<'i, 'a> CallItem<'i, 'a> {
    /// Visits the spans or log records whose notes are `wanted`.
    pub fn each(
        batch: &mut Batch<'a>,
        wanted: impl Fn(&Notes) -> bool,
        visit: &mut dyn FnMut(CallItem<'_, 'a>),
    ) {
        match batch {
            Batch::Traces(groups) => groups.for_each_scope(|resource, scope, spans| {
                let mut spans = spans.iter_mut().filter(|span| wanted(&span.notes)).peekable();
                if spans.peek().is_some() {
                    let source = ItemSource::new(&resource.attributes, scope.name, false);
                    spans.for_each(|span| visit(CallItem::of_span(span, &source)));
                }
            }),
            Batch::Logs(groups) => groups.for_each_scope(|resource, scope, records| {
                let source = ItemSource::new(&resource.attributes, scope.name, true);
                let records = records.iter_mut().filter(|record| wanted(&record.notes));
                records.for_each(|record| visit(CallItem::of_log(record, &source)));
            }),
            Batch::Metrics(_) => {}
        }
    }

    fn of_span(span: &'i mut Span<'a>, source: &'i ItemSource<'i, 'a>) -> Self {
        let Span { trace_id, span_id, parent_span_id: parent_id, start_time: start, end_time: end, .. } =
            *span;
        Self {
            weight: crate::probability::adjusted_count(span),
            attributes: &mut span.attributes,
            body: None,
            notes: &mut span.notes,
            source,
            name: span.name,
            place: TracePlace { trace_id, span_id, parent_id, start, end },
            kind: span.kind,
            has_error_status: span.status.code == StatusCode::ERROR,
            has_dropped_attributes: span.dropped_attributes_count > 0,
        }
    }

    fn of_log(record: &'i mut LogRecord<'a>, source: &'i ItemSource<'i, 'a>) -> Self {
        let time = if record.time.is_known() { record.time } else { record.observed_time };
        let (trace_id, parent_id) = (record.trace_id, record.span_id);
        Self {
            weight: crate::probability::adjusted_count_of_log(record),
            attributes: &mut record.attributes,
            body: if let Value::Map(fields) = record.body.get() { Some(fields) } else { None },
            notes: &mut record.notes,
            source,
            name: record.event_name,
            place: TracePlace { trace_id, span_id: SpanId::default(), parent_id, start: time, end: time },
            kind: SpanKind::default(),
            has_error_status: false,
            has_dropped_attributes: record.dropped_attributes_count > 0,
        }
    }

    /// What it adds to a total in US dollars.
    pub fn cost(&self) -> Option<f64> {
        super::outcome::added_cost(self.notes, self.attributes).filter(|_| !self.notes.is_cost_repeated)
    }
}
