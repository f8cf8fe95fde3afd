//! One run of a config, and the fate of each trace in it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::spans_in;
use crate::inspect::replay::Replay;
use crate::inspect::traces::Summary;
use crate::otlp::TraceId;
use crate::{ConfigError, Options, Report, Request};

/// As many as a plot can show, and draw again at each key press.
const MAX_POINTS: usize = 2000;

#[derive(Default)]
pub struct Trial {
    pub config: String,
    /// As protobuf.
    pub output: Vec<Request>,
    report: Report,
    /// Counted in the output, since filters and samplers of every kind have a say.
    kept_spans: BTreeMap<TraceId, usize>,
    matched: BTreeMap<TraceId, Vec<String>>,
}

#[derive(Serialize)]
pub struct Judged<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    pub kept_spans: usize,
    matched: &'a [String],
}

impl Trial {
    pub fn run(config: &str, options: &Options, input: &[Request]) -> Result<Self, ConfigError> {
        let mut replay = Replay::new(config, options)?;
        replay.decisions().clear();
        let mut output = Vec::new();
        for request in input {
            replay.process(request.signal, &request.payload, |batch| output.push(batch));
        }
        let report = replay.finish(|batch| output.push(batch));

        let mut kept_spans = BTreeMap::new();
        for groups in output.iter().filter_map(spans_in) {
            groups.items().for_each(|span| *kept_spans.entry(span.trace_id).or_default() += 1);
        }
        let mut matched = BTreeMap::<_, Vec<_>>::new();
        for decision in replay.decisions().drain(..).filter(|decision| !decision.matched.is_empty()) {
            let policies = matched.entry(decision.trace_id).or_default();
            for policy in decision.matched {
                policies.extend(Some(policy).filter(|policy| !policies.contains(policy)));
            }
        }
        Ok(Self { config: config.to_owned(), output, report, kept_spans, matched })
    }

    pub fn judge<'a>(&'a self, summary: &'a Summary) -> Judged<'a> {
        let kept_spans = self.kept_spans.get(&summary.trace_id).copied().unwrap_or(0);
        Judged {
            summary,
            kept_spans,
            matched: self.matched.get(&summary.trace_id).map_or(&[], Vec::as_slice),
        }
    }

    pub fn overview(&self, mut traces: Vec<&Summary>, slow_seconds: f64) -> Value {
        traces.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let share = |belongs: &dyn Fn(&Summary) -> bool| {
            let all = traces.iter().filter(|trace| belongs(trace));
            let kept = all.clone().filter(|trace| self.kept_spans.contains_key(&trace.trace_id));
            json!({"all": all.count(), "kept": kept.count()})
        };
        // Evenly by duration, from the longest, so that the tail stays in the picture.
        let drawn = traces.iter().step_by(traces.len().div_ceil(MAX_POINTS).max(1));
        json!({
            "report": self.report.to_value(),
            "shares": {
                "traces": share(&|_| true),
                "slow_first_token": share(&|trace| trace.first_token > Some(slow_seconds)),
                "errors": share(&|trace| trace.error),
            },
            "points": drawn.map(|trace| self.judge(trace)).collect::<Vec<_>>(),
        })
    }
}
