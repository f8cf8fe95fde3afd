//! Records the values of dimensions, and finds the nearest one above a call.

use super::TraceTable;
use super::call::CallId;
use super::dimensions::{DimensionId, Label, Lookup};
use super::trace::{DETAIL_BYTES, TraceRecord};
use crate::Timestamp;
use crate::genai::CallItem;
use crate::otlp::{Batch, Role, SpanId, SpanKind, Value};

impl TraceTable {
    pub fn dimension(&mut self, key: &str) -> DimensionId {
        self.dimensions.id(key)
    }

    pub fn label(&mut self, value: Value<'_>) -> Option<Label> {
        self.dimensions.label(value)
    }

    /// The value that an item has itself, or else that its resource has.
    pub fn own_label(&mut self, item: &CallItem<'_, '_>, key: &str) -> Option<Label> {
        let own = item.attributes.get(key).and_then(|value| self.label(value));
        own.or_else(|| self.label(item.source.resource.get(key)?))
    }

    /// Remembers the values that the classified spans of a batch have for these keys.
    pub fn record_dimensions(&mut self, batch: &mut Batch<'_>, keys: &[String], now: Timestamp) {
        for key in keys {
            let dimension = self.dimension(key);
            CallItem::each(batch, |_| true, &mut |item| {
                // A resource's value matters only to other services, which are called from the top of its
                // part of a trace. Keeping it for each of its spans would cost too much.
                let is_entry = item.place.parent_id.is_none()
                    || matches!(item.kind, SpanKind::SERVER | SpanKind::CONSUMER);
                let is_worth_it = is_entry || item.notes.role == Role::Call || item.attributes.contains(key);
                let has_place = !item.place.span_id.is_none() && !item.place.trace_id.is_none();
                if let Some(label) = (is_worth_it && has_place).then(|| self.own_label(&item, key)).flatten()
                {
                    self.traces.update(item.place.trace_id, now, |trace| {
                        let bytes = DETAIL_BYTES / 2 + label.len();
                        if trace.details_mut().dimensions.insert((item.place.span_id, dimension), label) {
                            trace.bytes += bytes;
                        }
                    });
                }
            });
        }
    }

    /// A value for a call whose own ancestors have none, or did not all come. Another span of the call may
    /// have better ones, as when an engine's span is in a trace of its own. And the root is above every span.
    pub fn last_resort(
        &self,
        own: Option<&TraceRecord>,
        call: Option<CallId>,
        dimension: DimensionId,
    ) -> Option<Label> {
        let at_root = |trace: &TraceRecord| trace.value(trace.root, dimension);
        let beside = || {
            let (trace_id, span_id) = **self.calls.get(call?)?.other_span.as_ref()?;
            let trace = self.get(trace_id)?;
            trace.nearest(span_id, dimension).found().or_else(|| at_root(trace))
        };
        beside().or_else(|| at_root(own?))
    }
}

impl TraceRecord {
    /// The value of `first`, or of the nearest span above it that has one.
    pub fn nearest(&self, first: SpanId, dimension: DimensionId) -> Lookup {
        let mut top = None;
        for span in self.path_up(first) {
            if let Some(label) = self.value(span, dimension) {
                return Lookup::Found(label);
            }
            top = Some(span);
        }
        top.filter(|top| self.parent_of(*top).is_none()).map_or(Lookup::Absent, Lookup::Waiting)
    }

    fn value(&self, span: SpanId, dimension: DimensionId) -> Option<Label> {
        self.details()?.dimensions.get(&(span, dimension)).cloned()
    }
}
