//! The tokens and the cost that one item adds, which may have to wait for their dimensions.

use smallvec::SmallVec;

use super::instruments::{Measure, Modality};
use super::labels::LabelSet;
use super::series::Measurement;
use crate::genai::{CallAttributes, CallItem, Conventions, Usage, token_count};
use crate::otlp::{SpanId, TraceId};
use crate::trace_table::{CallId, DimensionId, Lookup, TraceTable};

pub struct Charge {
    pub labels: LabelSet,
    pub measurements: SmallVec<[Measurement; 4]>,
    pub weight: f64,
    pub tokens: u64,
    pub is_call: bool,
    /// It has tokens and no cost, unless another of its call's spans brings one.
    pub lacks_cost: bool,
    /// Nothing is above it, though an application may have made the call in a trace of its own.
    pub may_be_alone: bool,
    pub call: Option<CallId>,
    pub trace_id: TraceId,
    /// Where the search for dimensions goes on: at first its parent, then the span that is still missing.
    pub above: SpanId,
    /// Set once the journal has it.
    pub journal_key: Option<u128>,
}

impl Charge {
    pub fn new(labels: LabelSet) -> Self {
        Self {
            labels,
            measurements: SmallVec::new(),
            weight: 1.0,
            tokens: 0,
            is_call: false,
            lacks_cost: false,
            may_be_alone: false,
            call: None,
            trace_id: TraceId::default(),
            above: SpanId::default(),
            journal_key: None,
        }
    }

    /// `usage` and `cost` are what the item adds to totals.
    pub fn of(
        item: &CallItem<'_, '_>,
        call: &CallAttributes<'_>,
        (usage, cost): (Usage, Option<f64>),
        labels: LabelSet,
        conventions: Conventions,
    ) -> Self {
        let share = item.notes.share;
        let mut charge = Self {
            weight: item.weight,
            tokens: usage.total(),
            is_call: share.is_call,
            lacks_cost: cost.is_none() && share.is_counted && !share.is_repeat,
            call: CallId::of(item.notes),
            trace_id: item.place.trace_id,
            above: item.place.parent_id,
            ..Self::new(labels)
        };
        let number = |count: Option<u64>| count.map(|count| count as f64);
        let is_new = conventions == Conventions::Genai0_1;
        // The newer conventions want a point for a failed call too.
        let missing = (is_new && share.is_call && call.failed).then_some(0.0);
        charge.add(Measure::Cost, cost);
        if is_new && call.is_embeddings() {
            charge.add(Measure::EmbeddingsInputTokens, number(usage.input).or(missing));
            return charge;
        }
        charge.add(Measure::InputTokens, number(usage.input).or(missing));
        charge.add(Measure::OutputTokens, number(usage.output).or(missing));
        charge.add(Measure::CacheReads, number(usage.cache_read));
        charge.add(Measure::CacheWrites, number(usage.cache_write));
        if is_new {
            charge.add(Measure::ReasoningCount, number(usage.reasoning));
            charge.add(Measure::CacheWriteCount, number(usage.cache_write));
            charge.add_by_modality(Measure::InputCount, usage.input, "input_tokens", item);
            charge.add_by_modality(Measure::OutputCount, usage.output, "output_tokens", item);
            charge.add_by_modality(
                Measure::CacheReadCount,
                usage.cache_read,
                "cache_read.input_tokens",
                item,
            );
        }
        charge
    }

    #[inline]
    fn add(&mut self, measure: Measure, value: Option<f64>) {
        if let Some(measurement) = Measurement::of(measure, value) {
            self.measurements.push(measurement);
        }
    }

    /// What no modality claims stays unknown, so that they add up to the total.
    fn add_by_modality(
        &mut self,
        measure: Measure,
        total: Option<u64>,
        suffix: &str,
        item: &CallItem<'_, '_>,
    ) {
        let Some(mut rest) = total else { return };
        for modality in [Modality::Audio, Modality::Image, Modality::Text] {
            let stated = item.attributes.get(format!("gen_ai.usage.{}.{suffix}", modality.name()));
            if let Some(count) = stated.and_then(token_count).map(|count| count.min(rest)) {
                self.measurements.push(Measurement { measure, modality, value: count as f64 });
                rest -= count;
            }
        }
        self.add(measure, Some(rest as f64));
    }

    /// For when another item of the call has brought its tokens.
    pub fn keep_only_cost(&mut self) {
        self.measurements.retain(|own| own.measure == Measure::Cost);
        (self.tokens, self.is_call) = (0, false);
    }

    pub fn cost(&self) -> f64 {
        self.measurements.iter().filter(|own| own.measure == Measure::Cost).map(|own| own.value).sum()
    }

    /// Fills in the dimensions that its ancestors have, and says whether one that may have more is missing.
    pub fn look_up(&mut self, dimensions: &[DimensionId], table: &TraceTable) -> bool {
        let mut missing = None;
        let trace =
            self.labels.dimensions.iter().any(Option::is_none).then(|| table.get(self.trace_id)).flatten();
        for (value, dimension) in
            self.labels.dimensions.iter_mut().zip(dimensions).filter(|(value, _)| value.is_none())
        {
            match trace.map_or(Lookup::Waiting(self.above), |trace| trace.nearest(self.above, *dimension)) {
                Lookup::Found(label) => *value = Some(label),
                Lookup::Waiting(span) => missing = Some(span).filter(|span| !span.is_none()),
                Lookup::Absent => {}
            }
        }
        self.above = missing.unwrap_or_default();
        missing.is_some()
    }

    /// Fills in what is still missing from wherever else it may be.
    pub fn finish(&mut self, dimensions: &[DimensionId], table: &TraceTable) {
        for (value, dimension) in
            self.labels.dimensions.iter_mut().zip(dimensions).filter(|(value, _)| value.is_none())
        {
            *value = table.last_resort(table.get(self.trace_id), self.call, *dimension);
        }
    }

    /// Goes on with the search from the call's span in another trace. Says whether there is one.
    pub fn move_to_other_trace(&mut self, table: &TraceTable) -> bool {
        let other = self.call.and_then(|call| table.calls.get(call)?.other_span.as_deref());
        let Some(&other) = other.filter(|(trace_id, _)| *trace_id != self.trace_id) else { return false };
        ((self.trace_id, self.above), self.may_be_alone) = (other, false);
        true
    }

    pub fn is_empty(&self) -> bool {
        self.measurements.is_empty() && !self.lacks_cost
    }

    pub fn is_complete(&self) -> bool {
        self.labels.dimensions.iter().all(Option::is_some)
    }
}
