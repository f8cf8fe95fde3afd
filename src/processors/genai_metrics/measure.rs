//! What each span adds to which metric.

use super::instruments::Measure;
use super::series::{Labels, Store};
use super::settings::{LABELS, Settings};
use crate::genai::{self, CallAttributes, Conventions, Recent, Side, ToolCalls, Usage, keys};
use crate::hash::Seed;
use crate::otlp::{Call, Resource, Span, Text, Value};

const FINISH_REASON: &str = "gen_ai.response.finish_reason";

pub struct Meter {
    pub store: Store,
    pub tool_loops: u64,
    hasher: ahash::RandomState,
    /// How often each trace has made each tool call.
    tool_calls: Recent<u32>,
    tool_spans: ToolCalls,
    /// For each trace, the calls that were counted on an engine's span and still lack a client's duration.
    untimed: Recent<u32>,
}

impl Meter {
    pub fn new(seed: Seed) -> Self {
        Self {
            store: Store::new(seed),
            tool_loops: 0,
            hasher: seed.hasher(),
            tool_calls: Recent::new(seed),
            tool_spans: ToolCalls::new(seed),
            untimed: Recent::new(seed),
        }
    }

    pub fn measure<'a>(&mut self, span: &mut Span<'a>, resource: &Resource<'a>, settings: &Settings) {
        if span.notes.call == Call::None {
            self.tool(span, resource, settings);
        } else if !span.notes.resent {
            self.call(span, resource, settings);
        }
    }

    fn call<'a>(&mut self, span: &Span<'a>, resource: &Resource<'a>, settings: &Settings) {
        let facts = CallAttributes::of(span);
        let named = [facts.operation, facts.provider, facts.request_model, facts.response_model];
        let labels = self.labels(&named, span, resource, settings);
        let mut outcome = labels.clone();
        if genai::failed(span) {
            let error = span.attributes.get(keys::ERROR_TYPE).unwrap_or("_OTHER".into());
            self.store.label(&mut outcome, keys::ERROR_TYPE, Some(error));
        }
        let is_timed = facts.is_model_call() && self.is_first_timing(span, facts.side);
        let mut call = Measured { span, facts, labels, outcome, store: &mut self.store, settings };
        if let Some(usage) = facts.counted(span) {
            call.tokens(usage);
            call.cost(usage);
            call.finish_reasons();
        }
        match facts.side {
            _ if !is_timed => {}
            Side::Client => call.client_times(),
            Side::Server | Side::Engine => call.server_times(),
        }
    }

    /// A call has a duration on each side, whichever span its tokens were counted on.
    fn is_first_timing(&mut self, span: &Span<'_>, side: Side) -> bool {
        let trace = self.hasher.hash_one(span.trace_id);
        let untimed = self.untimed.get(trace).unwrap_or(0);
        match (side, span.notes.call) {
            (Side::Client, Call::Repeat) if untimed == 0 => return false,
            (Side::Client, Call::Repeat) => self.untimed.insert(trace, untimed - 1),
            (Side::Server | Side::Engine, Call::Counted) => {
                self.untimed.insert(trace, untimed.saturating_add(1))
            }
            _ => None,
        };
        true
    }

    fn tool<'a>(&mut self, span: &mut Span<'a>, resource: &Resource<'a>, settings: &Settings) {
        let Some(fingerprint) = self.tool_spans.further(span) else { return };
        let call = self.hasher.hash_one((span.trace_id, fingerprint));
        let repeats = self.tool_calls.get(call).unwrap_or(0).saturating_add(1);
        self.tool_calls.insert(call, repeats);
        if repeats == settings.tool_loop_repeats {
            let mut labels = self.labels(&[None; 4], span, resource, settings);
            self.store.label(&mut labels, keys::TOOL_NAME, genai::tool_name(span).map(Value::Str));
            self.store.record(Measure::ToolLoops, &labels, Some(1.0), settings);
            self.tool_loops += 1;
        }
    }

    /// `named` are the values of [`LABELS`] after the service.
    fn labels<'a>(
        &self,
        named: &[Option<Text<'a>>; 4],
        span: &Span<'a>,
        resource: &Resource<'a>,
        settings: &'a Settings,
    ) -> Labels<'a> {
        let mut labels = Labels::default();
        let service = resource.attributes.get(keys::SERVICE_NAME);
        let values = [service].into_iter().chain(named.map(|name| name.map(Value::Str)));
        for (key, value) in LABELS.into_iter().zip(values) {
            self.store.label(&mut labels, key, value);
        }
        for key in &settings.dimensions {
            self.store.label(
                &mut labels,
                key,
                span.attributes.get(key).or_else(|| resource.attributes.get(key)),
            );
        }
        labels
    }
}

/// A span that is a call, or that sums calls up.
struct Measured<'m> {
    span: &'m Span<'m>,
    facts: CallAttributes<'m>,
    labels: Labels<'m>,
    /// The labels, and the type of the error if there was one.
    outcome: Labels<'m>,
    store: &'m mut Store,
    settings: &'m Settings,
}

impl Measured<'_> {
    fn record(&mut self, measure: Measure, value: Option<f64>) {
        self.store.record(measure, &self.labels, value, self.settings);
    }

    fn record_outcome(&mut self, measure: Measure, value: Option<f64>) {
        self.store.record(measure, &self.outcome, value, self.settings);
    }

    /// Only the newer conventions give embeddings metrics of their own.
    fn is_embeddings(&self) -> bool {
        self.settings.conventions == Conventions::Genai0_1
            && self.facts.operation.is_some_and(|operation| operation == "embeddings")
    }

    fn seconds(&self, key: &str) -> Option<f64> {
        self.span.attributes.get(key)?.as_number().filter(|seconds| *seconds >= 0.0)
    }

    /// None for a span that lacks a time.
    fn duration(&self) -> Option<f64> {
        let Span { start_time, end_time, .. } = self.span;
        (start_time.is_known() && end_time >= start_time).then(|| self.span.duration().as_secs_f64())
    }

    fn tokens(&mut self, usage: Usage) {
        let number = |count: Option<u64>| count.map(|count| count as f64);
        let is_new = self.settings.conventions == Conventions::Genai0_1;
        // The newer conventions want a point for every call, failed ones too.
        let missing = (is_new && self.span.notes.call == Call::Counted).then_some(0.0);
        let record = if is_new { Self::record_outcome } else { Self::record };
        if self.is_embeddings() {
            return record(self, Measure::EmbeddingsInputTokens, number(usage.input).or(missing));
        }
        record(self, Measure::InputTokens, number(usage.input).or(missing));
        record(self, Measure::OutputTokens, number(usage.output).or(missing));
        for (measure, count) in [
            (Measure::InputCount, usage.input),
            (Measure::OutputCount, usage.output),
            (Measure::ReasoningCount, usage.reasoning),
            (Measure::CacheReadCount, usage.cache_read),
            (Measure::CacheWriteCount, usage.cache_write),
            (Measure::CacheReads, usage.cache_read),
            (Measure::CacheWrites, usage.cache_write),
        ] {
            self.record(measure, number(count));
        }
    }

    fn cost(&mut self, usage: Usage) {
        match genai::cost_of(self.span) {
            None if usage.total() > 0 && self.span.notes.call == Call::Counted => {
                self.record(Measure::UnpricedCalls, Some(1.0));
            }
            cost => self.record(Measure::Cost, cost),
        }
    }

    fn finish_reasons(&mut self) {
        let reasons = match self.span.attributes.get(keys::FINISH_REASONS) {
            Some(Value::Array(reasons)) => reasons.iter().collect(),
            reason => Vec::from_iter(reason),
        };
        for reason in reasons {
            let mut labels = self.labels.clone();
            self.store.label(&mut labels, FINISH_REASON, Some(reason));
            self.store.record(Measure::FinishReasons, &labels, Some(1.0), self.settings);
        }
    }

    fn client_times(&mut self) {
        let measure = if self.is_embeddings() { Measure::EmbeddingsDuration } else { Measure::Duration };
        self.record_outcome(measure, self.duration());
        self.record(Measure::TimeToFirstChunk, self.seconds(keys::TIME_TO_FIRST_CHUNK));
    }

    fn server_times(&mut self) {
        self.record_outcome(Measure::ServerDuration, self.duration());
        let Some(first_token) = self.seconds(keys::TIME_TO_FIRST_TOKEN).filter(|_| !genai::failed(self.span))
        else {
            return;
        };
        self.record(Measure::TimeToFirstToken, Some(first_token));
        self.record(Measure::TimeInQueue, self.seconds(keys::TIME_IN_QUEUE));
        // An answer of one token has no such time. vLLM reports 0 for it, which drags the mean down.
        if let (Some(duration), Some(tokens @ 2..)) = (self.duration(), self.facts.usage.output) {
            self.record(Measure::TimePerOutputToken, Some((duration - first_token) / (tokens - 1) as f64));
        }
    }
}
