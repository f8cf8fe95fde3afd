//! What it costs: calls, tokens and money, with each call counted once.

use serde::Serialize;

use super::names::{ByName, Count, Name, Named};
use super::traces::{Summary, Top, Trace};

const UNKNOWN_MODEL: &str = "(not named)";

/// What one span adds to the totals.
pub struct Spend {
    /// False for a further choice of a request, which adds only its output.
    pub is_new: bool,
    pub model: Option<Name>,
    pub input_tokens: u64,
    pub cache_read_tokens: Option<u64>,
    pub output_tokens: u64,
    pub cost: Option<f64>,
    pub finish_reasons: Vec<Name>,
}

#[derive(Default)]
struct Sums {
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

impl Sums {
    fn add(&mut self, spend: &Spend, failed: bool) {
        let totals = &mut self.totals;
        totals.input_tokens = totals.input_tokens.saturating_add(spend.input_tokens);
        totals.output_tokens = totals.output_tokens.saturating_add(spend.output_tokens);
        if let Some(read) = spend.cache_read_tokens {
            totals.cache_read_tokens = Some(read.saturating_add(totals.cache_read_tokens.unwrap_or(0)));
        }
        if let Some(cost) = spend.cost {
            *totals.cost_usd.get_or_insert(0.0) += cost;
        }
        if spend.is_new {
            let used_tokens = spend.input_tokens > 0 || spend.output_tokens > 0;
            totals.calls += 1;
            totals.errors += u64::from(failed);
            totals.unpriced_calls += u64::from(used_tokens && spend.cost.is_none());
        }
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
pub struct Spending {
    all: Sums,
    models: ByName<Sums>,
    services: ByName<Sums>,
    agents: ByName<Sums>,
    dearest: Top<Summary, 10>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Usage {
    #[serde(flatten)]
    pub all: Figures,
    pub by_model: Vec<Named<Figures>>,
    by_service: Vec<Named<Figures>>,
    by_agent: Vec<Named<Figures>>,
    /// By cost, and then by tokens.
    dearest_traces: Vec<Summary>,
}

impl Spending {
    pub fn add(&mut self, trace: &Trace, summary: &Summary) {
        // A call belongs to the nearest agent above it.
        let mut agents: Vec<Option<&Name>> = Vec::with_capacity(trace.nodes.len());
        for node in &trace.nodes {
            let span = &node.span;
            let agent = span.agent.as_ref().or_else(|| *agents.get(node.parent?)?);
            agents.push(agent);
            let Some(spend) = &span.call else { continue };
            let model = spend.model.clone().unwrap_or_else(|| UNKNOWN_MODEL.into());
            let groups = [&mut self.all, self.models.of(&model), self.services.of(&span.sender.service)];
            for sums in groups.into_iter().chain(agent.map(|agent| self.agents.of(agent))) {
                sums.add(spend, span.failed);
            }
        }
        if summary.tokens > 0 || summary.cost_usd.is_some() {
            self.dearest.offer(summary.clone(), |trace| (trace.cost_usd, trace.tokens));
        }
    }

    pub fn finish(self) -> Usage {
        let mut all = self.all.figures();
        all.totals.cost_usd.get_or_insert(0.0);
        Usage {
            all,
            by_model: dearest_first(&self.models),
            by_service: dearest_first(&self.services),
            by_agent: dearest_first(&self.agents),
            dearest_traces: self.dearest.into_vec(),
        }
    }
}

fn dearest_first(groups: &ByName<Sums>) -> Vec<Named<Figures>> {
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
