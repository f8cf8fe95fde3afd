//! The list of traces.

use serde::{Deserialize, Serialize};

use super::query::Query;
use super::trial::{ConfigRun, SampledTrace};
use crate::inspect::traces::Summary;

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Search {
    text: String,
    only: TraceFilter,
    order: TraceOrder,
    limit: usize,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
enum TraceFilter {
    All,
    Kept,
    Lost,
    Errors,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
enum TraceOrder {
    Start,
    Seconds,
    FirstToken,
    Tokens,
    CostUsd,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FoundTraces<'a> {
    count: usize,
    /// The first of them, up to the search's limit.
    traces: Vec<SampledTrace<'a>>,
}

impl Search {
    pub fn find<'a>(&self, run: ConfigRun<'a>) -> FoundTraces<'a> {
        let mut traces: Vec<_> = match Query::parse(&self.text) {
            Some(query) => query.find(run, None).into_keys().filter_map(|id| run.trace(id)).collect(),
            None => run.all_traces().collect(),
        };
        traces.retain(|trace| match self.only {
            TraceFilter::All => true,
            TraceFilter::Kept => trace.kept_spans > 0,
            TraceFilter::Lost => trace.kept_spans == 0,
            TraceFilter::Errors => trace.summary.error,
        });
        traces.sort_by(|a, b| self.rank(b.summary).total_cmp(&self.rank(a.summary)));
        let count = traces.len();
        traces.truncate(self.limit);
        FoundTraces { count, traces }
    }

    /// The highest comes first.
    fn rank(&self, trace: &Summary) -> f64 {
        match self.order {
            TraceOrder::Start => -trace.start,
            TraceOrder::Seconds => trace.seconds,
            TraceOrder::FirstToken => trace.first_token.unwrap_or(-1.0),
            TraceOrder::Tokens => trace.tokens as f64,
            TraceOrder::CostUsd => trace.cost_usd.unwrap_or(-1.0),
        }
    }
}
