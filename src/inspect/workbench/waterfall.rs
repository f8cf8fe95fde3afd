//! One trace in full: its spans as they came, and what the pipeline made of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::input::{SpanInGroup, SpanKey, for_each_span};
use super::query::Query;
use super::sheet::{Sheet, SpanComparison};
use super::trial::{ConfigRun, SampledTrace};
use crate::Request;
use crate::genai::{self, keys};
use crate::hash::Seed;
use crate::inspect::names::{Name, Sender, name};
use crate::inspect::outline::{Wait, wait_of};
use crate::inspect::tree::{self, Place};
use crate::otlp::{Span, TraceId};

const MAX_SPANS: usize = 2000;

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TraceRequest {
    id: String,
    /// The spans that this search finds are marked.
    search: String,
    /// The row to compare. By default it is one that is marked, and if possible times a first token.
    span: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Waterfall<'a> {
    trace: SampledTrace<'a>,
    rows: Vec<SpanRow<'a>>,
    /// The row that `comparison` is of.
    chosen: usize,
    comparison: SpanComparison,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct SpanRow<'a> {
    #[serde(skip)]
    key: SpanKey,
    name: Name,
    service: Name,
    error: bool,
    wait: Option<Wait>,
    decode: Option<f64>,
    depth: usize,
    offset: f64,
    seconds: f64,
    parent_missing: bool,
    is_found: bool,
    kept: bool,
    /// The last sampler or filter that a span reached, if it is not kept.
    dropped_by: Option<&'a str>,
}

impl TraceRequest {
    /// None if there is no such trace.
    pub fn waterfall<'a>(&self, run: ConfigRun<'a>, seed: Seed) -> Option<Waterfall<'a>> {
        let id = TraceId(hex::FromHex::from_hex(&self.id).ok()?);
        let trace = run.trace(id)?;
        let rows = self.rows(run, id);
        let chosen = (self.span.filter(|&index| index < rows.len()))
            .or_else(|| rows.iter().position(|row| row.is_found && row.wait.is_some()))
            .or_else(|| rows.iter().position(|row| row.is_found))
            .or_else(|| rows.iter().position(|row| row.wait.is_some()))
            .unwrap_or(0);
        let key = rows.get(chosen)?.key;
        let mut sheets = run.versions().filter_map(|requests| sheet_in(requests, id, key, seed));
        let comparison = sheets.next()?.beside(sheets.last());
        Some(Waterfall { trace, rows, chosen, comparison })
    }

    fn rows<'a>(&self, run: ConfigRun<'a>, id: TraceId) -> Vec<SpanRow<'a>> {
        let found = Query::parse(&self.search).and_then(|query| query.find(run, Some(id)).remove(&id));
        let found = found.unwrap_or_default();
        let mut rows = BTreeMap::new();
        for_each_span(&run.input.requests, Some(id), |span| {
            let is_found = found.contains(&span.key());
            // What a search has found is shown even in a trace that is cut short.
            if rows.len() < if is_found { 2 * MAX_SPANS } else { MAX_SPANS } {
                rows.entry(span.key()).or_insert_with(|| (Place::of(span.span), SpanRow::of(span, is_found)));
            }
        });
        let drop_points = run.trial.drop_points.iter().map(|at| (&at.spans, Some(at.processor.as_str())));
        for (requests, processor) in drop_points.chain([(&run.trial.output, None)]) {
            for_each_span(requests, Some(id), |span| {
                if let Some((_, row)) = rows.get_mut(&span.key()) {
                    row.add_times(span.span);
                    (row.kept, row.dropped_by) = (processor.is_none(), processor);
                }
            });
        }

        let nodes = tree::arrange(rows.into_values().collect());
        let (start, _) = tree::extent(&nodes);
        let rows = nodes.into_iter().map(|node| SpanRow {
            depth: node.depth,
            offset: node.place.start.since(start).as_secs_f64(),
            parent_missing: node.is_orphan,
            ..node.span
        });
        rows.collect()
    }
}

impl SpanRow<'_> {
    /// The span as it came, before its place in the tree and its fate are known.
    fn of(found: SpanInGroup<'_, '_>, is_found: bool) -> Self {
        let mut row = Self {
            key: found.key(),
            name: name(found.span.name),
            service: Sender::of(&found.resource.attributes).service,
            error: genai::failed(found.span),
            wait: None,
            decode: None,
            depth: 0,
            offset: 0.0,
            seconds: found.span.duration().as_secs_f64(),
            parent_missing: false,
            is_found,
            kept: false,
            dropped_by: None,
        };
        row.add_times(found.span);
        row
    }

    /// Some libraries' times have the standard names and units only after `genai`.
    fn add_times(&mut self, span: &Span<'_>) {
        let decode = span.attributes.get(keys::TIME_IN_DECODE).and_then(|value| value.as_number());
        self.wait = wait_of(span).or(self.wait);
        self.decode = decode.filter(|seconds| seconds.is_finite() && *seconds >= 0.0).or(self.decode);
    }
}

fn sheet_in(requests: &[Request], trace: TraceId, key: SpanKey, seed: Seed) -> Option<Sheet> {
    let mut sheet = None;
    for_each_span(requests, Some(trace), |found| {
        if found.key() == key {
            sheet.get_or_insert_with(|| Sheet::of(found, seed));
        }
    });
    sheet
}
