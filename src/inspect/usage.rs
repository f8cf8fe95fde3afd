//! What it costs: calls, tokens and money, with each call counted once.

use std::collections::BTreeMap;

use serde::Serialize;
use slotmap::SecondaryMap;

use super::names::{ByName, Count, MAX_GROUPS, Name, Named};
use super::spend::Spend;
use super::traces::{OutlinedTrace, Summary, Top};
use crate::Warning;
use crate::trace_table::{CallId, DimensionId, TraceRecord, TraceTable};

const UNKNOWN_MODEL: &str = "(not named)";
const NO_VALUE: &str = "(none)";

#[derive(Default)]
struct UsageSums {
    totals: Totals,
    finish_reasons: ByName<u64>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Totals {
    pub calls: u64,
    pub errors: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// None if no call says.
    cache_read_tokens: Option<u64>,
    /// Of the input tokens.
    cache_share: Option<f64>,
    /// None in a group where no call has a price.
    pub cost_usd: Option<f64>,
    /// Calls that used tokens and have no cost.
    pub unpriced_calls: u64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Figures {
    #[serde(flatten)]
    pub totals: Totals,
    finish_reasons: Vec<Count>,
}

impl UsageSums {
    fn add(&mut self, spend: &Spend, is_unpriced: bool) {
        let totals = &mut self.totals;
        totals.input_tokens = totals.input_tokens.saturating_add(spend.input_tokens);
        totals.output_tokens = totals.output_tokens.saturating_add(spend.output_tokens);
        if let Some(read) = spend.cache_read_tokens {
            totals.cache_read_tokens = Some(read.saturating_add(totals.cache_read_tokens.unwrap_or(0)));
        }
        if let Some(cost) = spend.cost {
            *totals.cost_usd.get_or_insert(0.0) += cost;
        }
        totals.calls += u64::from(spend.is_call);
        totals.errors += u64::from(spend.failed);
        totals.unpriced_calls += u64::from(is_unpriced);
        for reason in &spend.finish_reasons {
            *self.finish_reasons.of(reason) += 1;
        }
    }

    fn figures(&self) -> Figures {
        let Totals { input_tokens, cache_read_tokens, .. } = self.totals;
        let cache_share =
            cache_read_tokens.filter(|_| input_tokens > 0).map(|read| read as f64 / input_tokens as f64);
        let finish_reasons = self.finish_reasons.commonest_first();
        Figures { totals: Totals { cache_share, ..self.totals }, finish_reasons }
    }
}

#[derive(Default)]
pub struct UsageTotals {
    all: UsageSums,
    models: ByName<UsageSums>,
    services: ByName<UsageSums>,
    agents: ByName<UsageSums>,
    /// The keys to group by, in the order of each [`Spend::dimensions`].
    pub attributes: Vec<AttributeSums>,
    /// The model of each call, which the item with its tokens may not name.
    models_of_calls: SecondaryMap<CallId, Name>,
    estimate: Estimate,
    has_weights: bool,
    most_expensive: Top<Summary, 10>,
}

pub struct AttributeSums {
    pub key: String,
    pub dimension: DimensionId,
    values: ByName<UsageSums>,
}

/// The totals before sampling, from the weights of the spans that were kept.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Estimate {
    calls: f64,
    input_tokens: f64,
    output_tokens: f64,
    cost_usd: f64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Usage {
    #[serde(flatten)]
    pub all: Figures,
    pub by_model: Vec<Named<Figures>>,
    by_service: Vec<Named<Figures>>,
    by_agent: Vec<Named<Figures>>,
    by_attribute: BTreeMap<String, Vec<Named<Figures>>>,
    /// None if no span has a weight.
    estimate: Option<Estimate>,
    /// By cost, and then by tokens.
    dearest_traces: Vec<Summary>,
}

impl UsageTotals {
    pub fn group_by(&mut self, key: &str, dimension: DimensionId) {
        if self.attributes.iter().all(|own| own.key != key) {
            self.attributes.push(AttributeSums { key: key.to_owned(), dimension, values: ByName::default() });
        }
    }

    pub fn note_model(&mut self, call: CallId, model: impl Fn() -> Name, table: &TraceTable) {
        let sum = table.calls.get(call).and_then(|call| call.sum());
        for id in [call].into_iter().chain(sum) {
            self.models_of_calls.entry(id).map(|entry| entry.or_insert_with(&model));
        }
    }

    pub fn add_trace(
        &mut self,
        trace: &OutlinedTrace,
        summary: Option<&Summary>,
        record: &TraceRecord,
        table: &TraceTable,
    ) {
        if trace.spends.is_empty() {
            return;
        }
        // A call belongs to the nearest agent above it.
        let mut agents: Vec<Option<&Name>> = Vec::with_capacity(trace.nodes.len());
        for node in &trace.nodes {
            agents.push(node.span.agent.as_ref().or_else(|| *agents.get(node.parent?)?));
        }
        let agents: BTreeMap<_, _> = trace.nodes.iter().map(|node| node.place.id).zip(agents).collect();
        for spend in &trace.spends {
            self.add(spend, Some(record), agents.get(&spend.span_id).copied().flatten(), table);
        }
        if let Some(summary) = summary.filter(|summary| summary.tokens > 0 || summary.cost_usd.is_some()) {
            self.most_expensive.offer(summary.clone(), |trace| (trace.cost_usd, trace.tokens));
        }
    }

    pub fn add(
        &mut self,
        spend: &Spend,
        record: Option<&TraceRecord>,
        agent: Option<&Name>,
        table: &TraceTable,
    ) {
        let is_unpriced = spend.lacks_cost && !spend.call.is_some_and(|call| table.calls.is_priced(call));
        let model = spend.model.as_ref().or_else(|| self.models_of_calls.get(spend.call?));
        let model = model.cloned().unwrap_or_else(|| UNKNOWN_MODEL.into());
        let groups = [&mut self.all, self.models.of(&model), self.services.of(&spend.service)];
        for sums in groups.into_iter().chain(agent.map(|agent| self.agents.of(agent))) {
            sums.add(spend, is_unpriced);
        }
        for (AttributeSums { dimension, values, .. }, own) in
            self.attributes.iter_mut().zip(&spend.dimensions)
        {
            let value = (own.clone())
                .or_else(|| record?.nearest(spend.span_id, *dimension).found())
                .or_else(|| table.last_resort(record, spend.call, *dimension));
            values.of(&value.map_or_else(|| NO_VALUE.into(), Name::from)).add(spend, is_unpriced);
        }
        let Spend { weight, .. } = spend;
        self.has_weights |= *weight != 1.0;
        self.estimate.calls += weight * f64::from(spend.is_call);
        self.estimate.input_tokens += weight * spend.input_tokens as f64;
        self.estimate.output_tokens += weight * spend.output_tokens as f64;
        self.estimate.cost_usd += weight * spend.cost.unwrap_or(0.0);
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let fixed = [("model", &self.models), ("service", &self.services), ("agent", &self.agents)];
        let tables =
            fixed.into_iter().chain(self.attributes.iter().map(|own| (own.key.as_str(), &own.values)));
        tables.filter(|(_, groups)| groups.has_overflowed()).map(|(key, _)| {
            let key = crate::wording::plain(key);
            let message =
                format!("usage by {key} has its first {MAX_GROUPS} values, and the rest in the row (others)");
            Warning::new("series_limit", key, message)
        })
    }

    pub fn finish(self) -> Usage {
        let mut all = self.all.figures();
        all.totals.cost_usd.get_or_insert(0.0);
        Usage {
            all,
            by_model: by_cost(&self.models),
            by_service: by_cost(&self.services),
            by_agent: by_cost(&self.agents),
            by_attribute: self.attributes.into_iter().map(|own| (own.key, by_cost(&own.values))).collect(),
            estimate: self.has_weights.then_some(self.estimate),
            dearest_traces: self.most_expensive.into_vec(),
        }
    }
}

fn by_cost(groups: &ByName<UsageSums>) -> Vec<Named<Figures>> {
    let rows = groups.iter().map(|(name, sums)| Named { name: name.clone(), figures: sums.figures() });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|a, b| {
        let (a, b) = (a.figures.totals, b.figures.totals);
        b.cost_usd
            .unwrap_or(0.0)
            .total_cmp(&a.cost_usd.unwrap_or(0.0))
            .then(b.input_tokens.cmp(&a.input_tokens))
    });
    rows
}
