//! Takes each charge to its series: at once, or when what it waits for has come.

use super::charge::Charge;
use super::instruments::Measure;
use super::labels::LabelSet;
use super::missing_dimensions::MissingDimensions;
use super::saved_charge;
use super::series::{Measurement, SeriesStore};
use super::settings::MetricsSettings;
use super::waiting::WaitingCharges;
use crate::Timestamp;
use crate::hash::Seed;
use crate::otlp::Batch;
use crate::processors::{Context, Shared};
use crate::trace_table::{DimensionId, Provisional, USUAL_DELAY};

pub struct PendingUsage {
    /// The config's dimensions, as the table of traces knows them.
    pub dimensions: Vec<DimensionId>,
    pub waiting: WaitingCharges,
    pub missing: MissingDimensions,
    /// Those of a log record or a span whose partner may bring the same tokens with the model's name.
    without_model: Provisional<Charge>,
    /// With their weights.
    unpriced: Provisional<(LabelSet, f64)>,
    next_journal_key: u128,
    record: Vec<u8>,
}

/// What a charge needs on its way.
pub struct UsageContext<'c> {
    pub store: &'c mut SeriesStore,
    pub settings: &'c MetricsSettings,
    pub shared: &'c mut Shared,
    pub now: Timestamp,
}

impl<'c> UsageContext<'c> {
    pub fn new(
        store: &'c mut SeriesStore,
        settings: &'c MetricsSettings,
        cx: &'c mut Context<'_, '_>,
    ) -> Self {
        Self { store, settings, shared: cx.shared, now: cx.now }
    }
}

impl PendingUsage {
    pub fn new(settings: &MetricsSettings, seed: Seed) -> Self {
        Self {
            dimensions: Vec::new(),
            waiting: WaitingCharges::new(settings.dimension_wait, seed),
            missing: MissingDimensions::default(),
            without_model: Provisional::new(USUAL_DELAY),
            unpriced: Provisional::new(USUAL_DELAY),
            next_journal_key: 0,
            record: Vec::new(),
        }
    }

    /// Remembers the batch's values of the dimensions, and hands them to the charges that wait.
    pub fn take_dimensions(&mut self, batch: &mut Batch<'_>, cx: &mut UsageContext<'_>) {
        self.register_dimensions(cx);
        cx.shared.traces.record_dimensions(batch, &cx.settings.dimensions, cx.now);
        self.missing.note_keys(batch);
        if let (Batch::Traces(groups), 1..) = (batch, self.waiting.len()) {
            let mut trace_ids: Vec<_> = groups.items().map(|span| span.trace_id).collect();
            trace_ids.dedup();
            let mut done = Vec::new();
            for id in trace_ids {
                self.waiting.update(id, &self.dimensions, &cx.shared.traces, cx.now, &mut done);
            }
            done.into_iter().for_each(|charge| self.leave_trace(charge, cx));
        }
    }

    fn register_dimensions(&mut self, cx: &mut UsageContext<'_>) {
        if self.dimensions.is_empty() {
            self.dimensions =
                cx.settings.dimensions.iter().map(|key| cx.shared.traces.dimension(key)).collect();
            cx.shared.traces.keep_for(cx.settings.dimension_wait);
        }
    }

    /// Adds a charge to the series, or has it wait for its dimensions.
    pub fn add(&mut self, mut charge: Charge, cx: &mut UsageContext<'_>) {
        if !charge.is_complete()
            && !charge.is_empty()
            && (charge.look_up(&self.dimensions, &cx.shared.traces) || charge.may_be_alone)
        {
            self.save(&mut charge, cx);
            self.waiting.add(charge, cx.now);
        } else {
            self.leave_trace(charge, cx);
        }
    }

    /// Its own trace will bring no more values, but that of the application that made the call still may.
    fn leave_trace(&mut self, mut charge: Charge, cx: &mut UsageContext<'_>) {
        if !charge.is_complete() {
            charge.finish(&self.dimensions, &cx.shared.traces);
            if !charge.is_complete() && charge.move_to_other_trace(&cx.shared.traces) {
                charge.journal_key.take().into_iter().for_each(|key| cx.shared.saved_state.remove(key));
                return self.add(charge, cx);
            }
        }
        self.finish(charge, cx);
    }

    pub fn add_without_model(&mut self, mut charge: Charge, cx: &mut UsageContext<'_>) {
        self.save(&mut charge, cx);
        self.without_model.push(charge.call, charge, cx.now);
    }

    /// Takes back a charge that waited in an earlier pipeline.
    pub fn restore(&mut self, mut charge: Charge, key: u128, cx: &mut UsageContext<'_>) {
        self.register_dimensions(cx);
        self.next_journal_key = self.next_journal_key.max(key.saturating_add(1));
        charge.journal_key = Some(key);
        self.add(charge, cx);
    }

    fn save(&mut self, charge: &mut Charge, cx: &mut UsageContext<'_>) {
        if cx.shared.saved_state.is_on() && charge.journal_key.is_none() {
            self.record.clear();
            saved_charge::save(charge, &cx.settings.dimensions, &mut self.record);
            cx.shared.saved_state.put(*charge.journal_key.insert(self.next_journal_key), &self.record);
            self.next_journal_key = self.next_journal_key.saturating_add(1);
        }
    }

    /// Adds what has waited long enough to the series. At a stop, only what the journal holds goes on waiting.
    pub fn settle(&mut self, draining: bool, stopping: bool, cx: &mut UsageContext<'_>) {
        let ends_waits = draining || (stopping && !cx.shared.saved_state.is_on());
        while let Some((call, mut charge)) = self.without_model.pop_due(cx.now, draining || stopping) {
            if call.and_then(|call| cx.shared.traces.calls.get(call)).is_some_and(|call| call.is_measured) {
                charge.keep_only_cost();
                charge.journal_key.take().into_iter().for_each(|key| cx.shared.saved_state.remove(key));
            }
            self.add(charge, cx);
        }
        while let Some(done) = self.waiting.take_due(cx.now, ends_waits) {
            done.into_iter().for_each(|charge| self.leave_trace(charge, cx));
        }
        while let Some((call, (labels, weight))) = self.unpriced.pop_due(cx.now, draining || stopping) {
            if !call.is_some_and(|call| cx.shared.traces.calls.is_priced(call)) {
                cx.store.record(
                    &labels,
                    Measurement::of(Measure::UnpricedCalls, Some(1.0)).as_slice(),
                    weight,
                    cx.settings,
                );
            }
        }
    }

    fn finish(&mut self, charge: Charge, cx: &mut UsageContext<'_>) {
        charge.journal_key.into_iter().for_each(|key| cx.shared.saved_state.remove(key));
        if charge.is_empty() {
            return;
        }
        if !self.dimensions.is_empty() {
            self.missing.add(&charge);
        }
        cx.store.record(&charge.labels, &charge.measurements, charge.weight, cx.settings);
        if charge.lacks_cost {
            self.unpriced.push(charge.call, (charge.labels, charge.weight), cx.now);
        }
    }
}
