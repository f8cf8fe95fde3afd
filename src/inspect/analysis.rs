//! Hands each batch, and each trace once it is whole, to the parts that answer the questions.

use super::answers::{Answers, Input};
use super::first_token::Waits;
use super::headlines;
use super::histograms::{Histograms, MAX_SERIES};
use super::loops::Loops;
use super::names::{Sender, name};
use super::outline::{OUTLINE_BYTES, Outline};
use super::soundness::Flaws;
use super::spend::Spend;
use super::startup::{MAX_STARTUPS, Startup};
use super::traces::{OpenTrace, Summary, Top};
use super::tree::Place;
use super::usage::UsageTotals;
use crate::genai::content;
use crate::genai::{CallAttributes, CallItem};
use crate::hash::HashMap;
use crate::otlp::{Batch, Role, TraceId};
use crate::pipeline::plan::Plan;
use crate::processors::Shared;
use crate::trace_table::CallId;
use crate::wording::{counted, quoted};
use crate::{ConfigError, Options, Pipeline, Signal, Timestamp, Warning};

type OpenTraces = HashMap<TraceId, OpenTrace>;

/// A key that cannot be grouped by, because a report would show its values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} can hold content, which a report must not show", quoted(.0))]
pub struct ContentKeyError(String);

pub struct Analysis {
    pipeline: Pipeline,
    open: OpenTraces,
    input: Input,
    waits: Waits,
    startups: Top<Startup, MAX_STARTUPS>,
    histograms: Histograms,
    spending: UsageTotals,
    loops: Loops,
    flaws: Flaws,
}

impl Analysis {
    pub fn new(config: &str, options: &Options, slow_seconds: f64) -> Result<Self, ConfigError> {
        let plan = Plan::new(config, options)?.for_analysis(options)?;
        let mut pipeline = Pipeline::with_plan(plan, options);
        pipeline.shared.traces.keep_departed();
        Ok(Self {
            pipeline,
            open: options.seed.hash_map(),
            input: Input::default(),
            waits: Waits::new(slow_seconds),
            startups: Top::default(),
            histograms: Histograms::default(),
            spending: UsageTotals::default(),
            loops: Loops::default(),
            flaws: Flaws::default(),
        })
    }

    /// Groups the usage of the batches to come by one more attribute.
    pub fn group_by(&mut self, key: &str) -> Result<(), ContentKeyError> {
        if content::is_private(key.as_bytes()) {
            return Err(ContentKeyError(key.to_owned()));
        }
        self.spending.group_by(key, self.pipeline.shared.traces.dimension(key));
        Ok(())
    }

    /// Shows `closed` the traces that have been idle for long enough to be whole.
    pub fn add(&mut self, batch: Batch<'_>, closed: impl FnMut(Summary)) {
        *match batch.signal() {
            Signal::Traces => &mut self.input.spans,
            Signal::Metrics => &mut self.input.data_points,
            Signal::Logs => &mut self.input.log_records,
        } += batch.count();
        self.flaws.add_batch(&batch);
        // `genai` would give each of an engine's histograms a twin under the standard name.
        if let Batch::Metrics(metrics) = &batch {
            return self.histograms.add(metrics);
        }

        self.pipeline.process_in_place(batch, |batch, shared, now| {
            add_outlines(batch, &mut self.open, shared, now);
            add_spends(batch, &mut self.open, &mut self.spending, shared, now);
        });
        self.close_traces(false, closed);
    }

    fn close_traces(&mut self, at_end: bool, mut closed: impl FnMut(Summary)) {
        self.pipeline.shared.traces.read_departed(at_end, |id, record, table| {
            let Some(trace) = self.open.remove(&id).map(|open| open.close(id)) else { return };
            let summary = trace.summary();
            self.spending.add_trace(&trace, summary.as_ref(), record, table);
            let Some(summary) = summary else { return };
            self.input.traces += 1;
            self.waits.add(&trace);
            if let Some(startup) = Startup::of(&trace) {
                self.startups.offer(startup, |startup| startup.seconds);
            }
            self.loops.add(record, &summary);
            self.flaws.add_trace(&trace);
            closed(summary);
        });
    }

    pub fn finish(mut self, closed: impl FnMut(Summary)) -> Answers {
        self.pipeline.drain(None);
        let report = self.pipeline.report();
        self.close_traces(true, closed);
        let soundness = self.flaws.finish(&report);
        let price_table = report.price_table();
        let mut warnings = report.warnings;
        warnings.extend(self.spending.warnings().chain(self.loops.note()));
        if self.histograms.left_out > 0 {
            let points = counted(self.histograms.left_out, "point");
            let message =
                format!("only the first {MAX_SERIES} histogram series are shown, without {points} of others");
            warnings.push(Warning::new("series_limit", "histograms", message));
        }
        let mut answers = Answers {
            input: self.input,
            headlines: Vec::new(),
            first_token: self.waits.finish(),
            startup: self.startups.into_vec(),
            histograms: self.histograms.finish(),
            usage: self.spending.finish(),
            price_table,
            tool_loops: self.loops.longest.into_vec(),
            tool_loop_count: self.loops.count,
            tool_calls: self.loops.tool_calls,
            soundness,
            warnings,
        };
        answers.headlines = headlines::of(&answers);
        answers
    }
}

fn add_outlines(batch: &Batch<'_>, open: &mut OpenTraces, shared: &mut Shared, now: Timestamp) {
    let Batch::Traces(groups) = batch else { return };
    for group in &groups.resources {
        let sender = Sender::of(&group.resource.attributes);
        for (scope, span) in
            group.scopes.iter().flat_map(|own| own.items.iter().map(|span| (&own.scope, span)))
        {
            let spans = &mut open.entry(span.trace_id).or_default().spans;
            spans.reserve_exact(usize::from(spans.is_empty()));
            spans.push((Place::of(span), Outline::of(span, scope, &sender, &mut shared.keys)));
            shared.traces.charge(span.trace_id, OUTLINE_BYTES, now);
        }
    }
}

fn add_spends(
    batch: &mut Batch<'_>,
    open: &mut OpenTraces,
    spending: &mut UsageTotals,
    shared: &mut Shared,
    now: Timestamp,
) {
    let keys: Vec<_> = spending.attributes.iter().map(|own| own.key.clone()).collect();
    let table = &mut shared.traces;
    table.record_dimensions(batch, &keys, now);
    CallItem::each(batch, |notes| notes.role == Role::Call, &mut |item| {
        let (call, trace_id) = (CallAttributes::of(&item, &mut shared.keys), item.place.trace_id);
        if let Some((id, model)) = CallId::of(item.notes).zip(call.model()) {
            spending.note_model(id, || name(model), table);
        }
        let Some(mut spend) = Spend::of(&item, &call) else { return };
        spend.dimensions = keys.iter().map(|key| table.own_label(&item, key)).collect();
        if item.source.is_log && trace_id.is_none() {
            return spending.add(&spend, None, None, table);
        }
        let spends = &mut open.entry(trace_id).or_default().spends;
        spends.reserve_exact(usize::from(spends.is_empty()));
        spends.push(spend);
        table.charge(trace_id, OUTLINE_BYTES, now);
    });
}
