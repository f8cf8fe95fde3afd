//! One trace in full: its spans as they came, and as they leave.

use std::collections::BTreeMap;

use serde::Serialize;

use super::sheet::{Section, Sheet};
use super::trial::Judged;
use super::{Workbench, spans_in};
use crate::genai;
use crate::inspect::first_token::Wait;
use crate::inspect::lens::Lens;
use crate::inspect::names::{Name, Sender, name};
use crate::inspect::outline::wait_of;
use crate::inspect::traces::Summary;
use crate::inspect::tree::{self, Place};
use crate::otlp::{Arena, Batch, Groups, Resource, Scope, Span, SpanId, TraceId};
use crate::{Request, Timestamp};

const MAX_SPANS: usize = 2000;

#[derive(Serialize)]
pub struct Waterfall<'a> {
    #[serde(flatten)]
    trace: Judged<'a>,
    waterfall: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    heading: Heading,
    depth: usize,
    offset: f64,
    seconds: f64,
    parent_missing: bool,
    kept: bool,
    sections: Vec<Section>,
}

#[derive(Serialize)]
struct Heading {
    name: Name,
    service: Name,
    error: bool,
    wait: Option<Wait>,
}

/// Finds a span again after it was edited. The start tells apart those that have no id.
type Key = (SpanId, Timestamp);

pub fn of<'a>(summary: &'a Summary, workbench: &'a Workbench) -> Waterfall<'a> {
    let Workbench { input, trial, options, .. } = workbench;
    let id = summary.trace_id;
    let sheet =
        |span: &Span<'_>, scope: &Scope<'_>, resource: &Resource<'_>| Sheet::of(span, scope, resource);
    let mut before = gather(input, id, None, sheet);
    let mut emitted = gather(&trial.output, id, None, sheet);
    let mut previews = gather(input, id, Lens::for_preview(&trial.config, options).ok(), sheet);
    let headings = gather(input, id, Lens::for_analysis(&trial.config, options).ok(), |span, _, resource| {
        let service = Sender::of(&resource.attributes).service;
        (
            Place::of(span),
            Heading { name: name(span.name), service, error: genai::failed(span), wait: wait_of(span) },
        )
    });

    let nodes = tree::arrange(headings.into_values().collect());
    let (start, _) = tree::extent(&nodes);
    let rows = nodes.into_iter().map(|node| {
        let key = (node.place.id, node.place.start);
        let emitted = emitted.remove(&key);
        let kept = emitted.is_some();
        let after = emitted.or_else(|| previews.remove(&key)).unwrap_or_default();
        Row {
            heading: node.span,
            depth: node.depth,
            offset: node.place.start.since(start).as_secs_f64(),
            seconds: node.place.seconds(),
            parent_missing: node.is_orphan,
            kept,
            sections: before.remove(&key).unwrap_or_default().beside(after),
        }
    });
    Waterfall { trace: trial.judge(summary), waterfall: rows.collect() }
}

/// What `read` makes of each span of one trace, seen through `lens` if there is one.
fn gather<T>(
    requests: &[Request],
    id: TraceId,
    mut lens: Option<Lens>,
    read: impl Fn(&Span<'_>, &Scope<'_>, &Resource<'_>) -> T,
) -> BTreeMap<Key, T> {
    let mut found = BTreeMap::new();
    let finder = memchr::memmem::Finder::new(&id.0);
    let may_hold_it = |request: &&Request| id.is_none() || finder.find(&request.payload).is_some();
    for groups in requests.iter().filter(may_hold_it).filter_map(spans_in) {
        let arena = Arena::default();
        let mut batch = Batch::Traces(only(id, groups));
        if let Some(lens) = &mut lens {
            lens.apply(&mut batch, &arena);
        }
        let Batch::Traces(groups) = &mut batch else { continue };
        groups.for_each_scope(|resource, scope, spans| {
            for span in spans.iter().take(MAX_SPANS - found.len()) {
                found.entry((span.span_id, span.start_time)).or_insert_with(|| read(span, scope, resource));
            }
        });
    }
    found
}

fn only<'a>(id: TraceId, mut groups: Groups<'a, Span<'a>>) -> Groups<'a, Span<'a>> {
    groups.for_each_scope(|_, _, spans| spans.retain(|span| span.trace_id == id));
    groups
}
