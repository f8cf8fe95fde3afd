//! What each span or log record adds to which metric.

use std::time::Duration;

use super::charge::Charge;
use super::instruments::Measure;
use super::labels::{LabelCache, LabelSet, OWN_KEYS};
use super::series::Measurement;
use super::settings::MetricsSettings;
use super::usage::{PendingUsage, UsageContext};
use crate::genai::{CallAttributes, CallItem, Conventions, Side, ToolAttributes, Usage, keys};
use crate::hash::Seed;
use crate::otlp::{Batch, Notes, Role, Text, Value, text};
use crate::trace_table::{CallId, Label};

const FINISH_REASON: &str = "gen_ai.response.finish_reason";

/// A longer span has a wrong timestamp, which would spoil a sum for good.
const MAX_DURATION: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct Meter {
    pub usage: PendingUsage,
    pub labels: LabelCache,
    pub tool_loops: u64,
}

impl Meter {
    pub fn new(settings: &MetricsSettings, seed: Seed) -> Self {
        Self { usage: PendingUsage::new(settings, seed), labels: LabelCache::new(seed), tool_loops: 0 }
    }

    pub fn measure(&mut self, batch: &mut Batch<'_>, cx: &mut UsageContext<'_>) {
        if !cx.settings.dimensions.is_empty() {
            self.usage.take_dimensions(batch, cx);
        }
        let is_measured =
            |notes: &Notes| matches!(notes.role, Role::Call | Role::Tool | Role::Agent) && !notes.resent;
        CallItem::each(batch, is_measured, &mut |item| {
            let call = CallAttributes::of(&item, &mut cx.shared.keys);
            let is_loop =
                item.notes.tool_repeats == cx.settings.tool_loop_repeats && !item.notes.is_repeat_known;
            let mut measured = MeasuredItem { meter: self, item: &item, call: &call, cx };
            if item.notes.role == Role::Call {
                measured.call();
            }
            if item.notes.role == Role::Tool && item.notes.share.gives_duration {
                measured.tool();
            } else if call.is_agent() {
                measured.agent();
            }
            if is_loop {
                measured.tool_loop();
            }
        });
    }
}

/// One item while it is measured.
struct MeasuredItem<'s, 'i, 'a, 'c> {
    meter: &'s mut Meter,
    item: &'s CallItem<'i, 'a>,
    call: &'s CallAttributes<'a>,
    cx: &'s mut UsageContext<'c>,
}

impl MeasuredItem<'_, '_, '_, '_> {
    /// With the dimensions that are known by now.
    fn labels(&mut self, own: [Option<Text<'_>>; OWN_KEYS.len()]) -> LabelSet {
        let (item, table) = (self.item, &mut self.cx.shared.traces);
        let dimensions =
            self.cx.settings.dimensions.iter().zip(&self.meter.usage.dimensions).map(|(key, dimension)| {
                table.own_label(item, key).or_else(|| {
                    table.get(item.place.trace_id)?.nearest(item.place.parent_id, *dimension).found()
                })
            });
        LabelSet { dimensions: dimensions.collect(), own: self.meter.labels.get(own, table), extra: None }
    }

    fn record(&mut self, labels: &LabelSet, measure: Measure, value: Option<f64>) {
        if let Some(measurement) = Measurement::of(measure, value) {
            self.cx.store.record(labels, &[measurement], self.item.weight, self.cx.settings);
        }
    }

    fn error_type(&mut self) -> Option<Label> {
        let stated = self.call.error_type.and_then(|own| self.cx.shared.traces.label(own));
        self.call.failed.then(|| stated.unwrap_or_else(|| "_OTHER".into()))
    }

    /// A failure's duration has the label `error.type`, and so counts the errors.
    fn record_duration(&mut self, labels: &LabelSet, measure: Measure) {
        match self.error_type() {
            Some(error) => self.record(&labels.with(keys::ERROR_TYPE, error), measure, self.duration()),
            None => self.record(labels, measure, self.duration()),
        }
    }

    /// None for a span that lacks a time.
    fn duration(&self) -> Option<f64> {
        let (start, end) = (self.item.place.start, self.item.place.end);
        (start.is_known() && end >= start && end.since(start) <= MAX_DURATION)
            .then(|| end.since(start).as_secs_f64())
    }

    fn call(&mut self) {
        let (call, share) = (self.call, self.item.notes.share);
        // Some libraries name only the model that answered. This way one label groups all calls.
        let models = (call.request_model.or(call.response_model), call.response_model);
        let labels = self.labels([
            Some(self.item.source.service),
            call.operation,
            call.provider,
            models.0,
            models.1,
            None,
            None,
        ]);
        match call.side {
            Side::Client => self.client_times(&labels),
            Side::Server | Side::Engine => self.server_times(&labels),
        }
        let usage = self.usage();
        if usage.is_some() || (share.is_call && !call.has_usage()) {
            self.finish_reasons(&labels);
        }
        let awaited = CallId::of(self.item.notes)
            .filter(|_| share.repeats_log)
            .and_then(|id| self.cx.shared.traces.calls.get(id));
        let stands_in_for_log = usage.is_some() && awaited.is_some_and(|call| !call.awaits_model);
        let cost = self.item.cost().or(self.item.notes.cost.filter(|_| stands_in_for_log));
        let mut charge = Charge::of(
            self.item,
            call,
            (usage.unwrap_or_default(), cost),
            labels,
            self.cx.settings.conventions,
        );
        if self.cx.settings.conventions == Conventions::Genai0_1 && usage.is_none() {
            charge.labels.extra = self.error_type().map(|error| (keys::ERROR_TYPE, error));
        }
        charge.may_be_alone =
            charge.above.is_none() && (call.side == Side::Engine || self.item.source.is_log);
        if self.leaves_model_to_partner() {
            self.meter.usage.add_without_model(charge, self.cx);
        } else {
            self.meter.usage.add(charge, self.cx);
        }
    }

    /// Of a log record and a span, often only one names the model, and the tokens should have that label.
    fn leaves_model_to_partner(&self) -> bool {
        self.item.notes.share.is_counted && self.call.model().is_none() && self.has_partner()
    }

    fn has_partner(&self) -> bool {
        self.item.source.is_log
            || self.item.notes.share.repeats_log
            || self.call.identity.pairing_id.is_some()
    }

    /// What the item adds to totals. Of a log record and a span it is the first that names the model and comes
    /// here: the logs' pipeline may have no metrics.
    fn usage(&mut self) -> Option<Usage> {
        let share = self.item.notes.share;
        let takes_over =
            self.has_partner() && self.call.model().is_some() && !share.tokens.is_zero() && !share.was_marked;
        let call = CallId::of(self.item.notes).and_then(|id| self.cx.shared.traces.calls.get_mut(id));
        let is_first = call.is_some_and(|call| {
            let was_left = share.repeats_log || call.awaits_model;
            call.awaits_model |= share.is_counted && self.call.model().is_none();
            let measures = if share.is_counted { !call.awaits_model } else { takes_over && was_left };
            measures && !std::mem::replace(&mut call.is_measured, true)
        });
        (share.is_counted || is_first).then(|| self.call.usage.share(share))
    }

    fn finish_reasons(&mut self, labels: &LabelSet) {
        let reasons = match self.call.finish_reasons {
            Some(Value::Array(reasons)) => reasons.iter().collect(),
            reason => Vec::from_iter(reason),
        };
        for reason in reasons {
            if let Some(reason) = self.cx.shared.traces.label(reason) {
                self.record(&labels.with(FINISH_REASON, reason), Measure::FinishReasons, Some(1.0));
            }
        }
    }

    fn client_times(&mut self, labels: &LabelSet) {
        let share = self.item.notes.share;
        // Only the newer conventions give embeddings metrics of their own.
        let is_embeddings =
            self.cx.settings.conventions == Conventions::Genai0_1 && self.call.is_embeddings();
        if share.gives_duration {
            self.record_duration(
                labels,
                if is_embeddings { Measure::EmbeddingsDuration } else { Measure::Duration },
            );
        }
        self.record(
            labels,
            Measure::TimeToFirstChunk,
            plausible(self.call.first_chunk).filter(|_| share.gives_first_token),
        );
    }

    fn server_times(&mut self, labels: &LabelSet) {
        let (call, share) = (self.call, self.item.notes.share);
        if share.gives_duration {
            self.record_duration(labels, Measure::ServerDuration);
        }
        let Some(first_token) =
            plausible(call.first_token).filter(|_| share.gives_first_token && !call.failed)
        else {
            return;
        };
        // An answer of one token has no such time. vLLM reports 0 for it, which drags the mean down.
        let later_tokens = call.usage.output.filter(|tokens| *tokens > 1).map(|tokens| (tokens - 1) as f64);
        let per_token = self.duration().zip(later_tokens).map(|(time, tokens)| (time - first_token) / tokens);
        let measurements = [
            Measurement::of(Measure::TimeToFirstToken, Some(first_token)),
            Measurement::of(Measure::TimeInQueue, plausible(call.time_in_queue)),
            Measurement::of(Measure::TimePerOutputToken, per_token),
        ];
        self.cx.store.record(labels, measurements.iter().flatten(), self.item.weight, self.cx.settings);
    }

    fn tool(&mut self) {
        let tool = ToolAttributes::read(self.item.attributes, self.item.name, &mut self.cx.shared.keys).name;
        let labels = self.labels([
            Some(self.item.source.service),
            Some(text("execute_tool")),
            None,
            None,
            None,
            Some(tool),
            None,
        ]);
        self.record_duration(&labels, Measure::ToolDuration);
    }

    fn agent(&mut self) {
        let name = [keys::AGENT_NAME, keys::WORKFLOW_NAME]
            .iter()
            .find_map(|key| self.item.attributes.get(key)?.as_text());
        let labels = self.labels([
            Some(self.item.source.service),
            self.call.operation,
            None,
            self.call.request_model,
            None,
            None,
            name,
        ]);
        self.record_duration(&labels, Measure::AgentDuration);
    }

    fn tool_loop(&mut self) {
        let tools = self.cx.shared.traces.get(self.item.place.trace_id).and_then(|trace| trace.tools());
        let tool = tools
            .zip(self.item.notes.tool_call)
            .and_then(|(tools, call)| tools.tool_of(call))
            .map(str::to_owned);
        let labels = self.labels([
            Some(self.item.source.service),
            None,
            None,
            None,
            None,
            tool.as_ref().map(text),
            None,
        ]);
        self.record(&labels, Measure::ToolLoops, Some(1.0));
        self.meter.tool_loops += 1;
    }
}

fn plausible(seconds: Option<f64>) -> Option<f64> {
    seconds.filter(|seconds| *seconds <= MAX_DURATION.as_secs_f64())
}
