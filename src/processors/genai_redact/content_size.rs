//! The size of all that redaction can change in a batch, without encoding it. The difference before and
//! after is what redaction saved.

use crate::otlp::{Attributes, Batch, Groups, LogRecord, Metric, Span, with_points};

/// The tags and lengths around a key and its value, an event or a link.
const FRAMING_BYTES: usize = 12;

pub fn content_size(batch: &Batch<'_>) -> usize {
    match batch {
        Batch::Traces(groups) => of_groups(groups, of_span),
        Batch::Metrics(groups) => of_groups(groups, of_metric),
        Batch::Logs(groups) => of_groups(groups, of_log),
    }
}

fn of_groups<T>(groups: &Groups<'_, T>, of_item: impl Fn(&T) -> usize) -> usize {
    let mut size = 0;
    for group in &groups.resources {
        size += of_attributes(&group.resource.attributes);
        for scoped in &group.scopes {
            size +=
                of_attributes(&scoped.scope.attributes) + scoped.items.iter().map(&of_item).sum::<usize>();
        }
    }
    size
}

fn of_span(span: &Span<'_>) -> usize {
    let events = span.events.iter().map(|event| event.name.len() + of_attributes(&event.attributes));
    let links = span.links.iter().map(|link| of_attributes(&link.attributes));
    let parts: usize = events.chain(links).map(|size| FRAMING_BYTES + size).sum();
    span.name.len() + span.status.message.len() + of_attributes(&span.attributes) + parts
}

fn of_metric(metric: &Metric<'_>) -> usize {
    with_points!(&metric.data, data => data.points.iter().map(|point| of_attributes(&point.attributes)).sum(), 0)
}

fn of_log(record: &LogRecord<'_>) -> usize {
    record.body.get().size() + of_attributes(&record.attributes)
}

#[inline]
fn of_attributes(attributes: &Attributes<'_>) -> usize {
    attributes.iter().map(|(key, value)| key.len() + value.size()).sum()
}
