//! The telemetry that the page has open.

use std::collections::BTreeSet;
use std::io::Read;

use serde::Serialize;

use crate::inspect::protobuf_of;
use crate::otlp::{Batch, Groups, Resource, Scope, Span, SpanId, TraceId};
use crate::{BatchError, Encoding, Request, Signal, Timestamp, Warning, files};

/// A file of the wrong kind can have a bad record on each of a million lines.
const MAX_PROBLEMS_SHOWN: usize = 8;

#[derive(Default)]
pub struct KeptInput {
    /// As protobuf, and known to decode.
    pub requests: Vec<Request>,
    contents: Contents,
    trace_ids: BTreeSet<TraceId>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Contents {
    pub spans: u64,
    traces: usize,
    data_points: u64,
    log_records: u64,
}

/// What could not be read.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReadProblems {
    first: Vec<String>,
    count: usize,
    /// What was skipped or guessed.
    notes: Vec<Warning>,
}

impl KeptInput {
    pub fn add(&mut self, request: &Request) -> Result<(), BatchError> {
        let (signal, mut payload) = (request.signal, protobuf_of(request)?.into_owned());
        let batch =
            Batch::decode(signal, &payload).map_err(|error| BatchError::unreadable(signal, &error))?;
        *match signal {
            Signal::Traces => &mut self.contents.spans,
            Signal::Metrics => &mut self.contents.data_points,
            Signal::Logs => &mut self.contents.log_records,
        } += batch.count();
        if let Batch::Traces(groups) = &batch {
            self.trace_ids.extend(groups.items().map(|span| span.trace_id));
        }
        drop(batch);
        payload.shrink_to_fit();
        self.requests.push(Request { signal, encoding: Encoding::Protobuf, payload });
        Ok(())
    }

    pub fn read(&mut self, files: Vec<(String, impl Read)>) -> ReadProblems {
        let mut problems = ReadProblems::default();
        let mut records = files::read(files);
        for record in &mut records {
            let added = record.map_err(|error| error.to_string()).and_then(|record| {
                self.add(&record.request).map_err(|error| format!("{}: {error}", record.place))
            });
            if let Err(problem) = added {
                problems.count += 1;
                problems.first.extend((problems.count <= MAX_PROBLEMS_SHOWN).then_some(problem));
            }
        }
        ReadProblems { notes: records.notes(), ..problems }
    }

    pub fn contents(&self) -> Contents {
        Contents { traces: self.trace_ids.len(), ..self.contents }
    }
}

/// A span, with what it inherits.
#[derive(Clone, Copy)]
pub struct SpanInGroup<'g, 'a> {
    pub span: &'g Span<'a>,
    pub scope: &'g Scope<'a>,
    pub resource: &'g Resource<'a>,
}

/// Finds a span of a trace again after it was edited. The start tells apart those that have no id.
pub type SpanKey = (SpanId, Timestamp);

impl SpanInGroup<'_, '_> {
    pub fn key(self) -> SpanKey {
        (self.span.span_id, self.span.start_time)
    }
}

/// Visits the spans of one trace, or with no `trace` all spans.
pub fn for_each_span(
    requests: &[Request],
    trace: Option<TraceId>,
    mut visit: impl FnMut(SpanInGroup<'_, '_>),
) {
    // Looking for the id's bytes is much quicker than decoding. An id of zeros may not be written.
    let id_bytes = trace.as_ref().filter(|id| !id.is_none()).map(|id| memchr::memmem::Finder::new(&id.0));
    let may_hold_it =
        |request: &&Request| id_bytes.as_ref().is_none_or(|id| id.find(&request.payload).is_some());
    for group in requests.iter().filter(may_hold_it).filter_map(spans_in).flat_map(|groups| groups.resources)
    {
        for scope in &group.scopes {
            for span in scope.items.iter().filter(|span| trace.is_none_or(|id| id == span.trace_id)) {
                visit(SpanInGroup { span, scope: &scope.scope, resource: &group.resource });
            }
        }
    }
}

fn spans_in(request: &Request) -> Option<Groups<'_, Span<'_>>> {
    match (request.signal == Signal::Traces).then(|| Batch::decode(request.signal, &request.payload))? {
        Ok(Batch::Traces(groups)) => Some(groups),
        _ => None,
    }
}

/// Requests that the workbench holds always decode.
pub fn batches(requests: &[Request]) -> impl Iterator<Item = Batch<'_>> {
    requests.iter().filter_map(|request| Batch::decode(request.signal, &request.payload).ok())
}
