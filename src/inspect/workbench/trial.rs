//! One run of a config through the real pipeline, and what became of each trace in it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::config::PageConfig;
use super::input::{KeptInput, for_each_span};
use crate::inspect::replay::{DropPoint, Replay};
use crate::inspect::traces::Summary;
use crate::otlp::{TraceId, json};
use crate::{ConfigError, Options, Report, Request, Warning};

/// What a pipeline says where it skips or guesses a part of the config.
const OMISSIONS: [&str; 4] = ["not_run", "env_unset", "value_unknown", "file_unread"];

pub struct ConfigTrial {
    config: PageConfig,
    /// As protobuf.
    pub output: Vec<Request>,
    /// In the pipeline's order.
    pub drop_points: Vec<DropPoint>,
    pub report: Report,
    /// Counted in the output, since filters and samplers of every kind have a say.
    kept_spans: BTreeMap<TraceId, usize>,
    matched: BTreeMap<TraceId, Vec<String>>,
}

impl ConfigTrial {
    /// Leaves the result in `latest`. An error leaves `latest` as it was.
    pub fn reuse_or_run<'l>(
        latest: &'l mut Option<Self>,
        config: &PageConfig,
        host: &Options,
        input: &KeptInput,
    ) -> Result<&'l Self, ConfigError> {
        let trial = match latest.take_if(|latest| latest.config == *config) {
            Some(same) => same,
            None => {
                let replay = Replay::new(&config.text, &config.options(host))?;
                // Two outputs may not fit in a tab's memory.
                *latest = None;
                Self::run(config.clone(), replay, input)
            }
        };
        Ok(latest.insert(trial))
    }

    fn run(config: PageConfig, mut replay: Replay, input: &KeptInput) -> Self {
        replay.decisions().clear();
        replay.keep_drop_points();
        let mut output = Vec::new();
        for request in &input.requests {
            replay.process(request.signal, &request.payload, |batch| output.push(batch));
        }
        let report = replay.finish(|batch| output.push(batch));

        // A span that was sent twice counts once, as it does in a trace's summary.
        let (mut kept_spans, mut seen) = (BTreeMap::new(), BTreeSet::new());
        for_each_span(&output, None, |found| {
            let is_new = found.span.span_id.is_none() || seen.insert((found.span.trace_id, found.key()));
            *kept_spans.entry(found.span.trace_id).or_default() += usize::from(is_new);
        });
        let mut matched = BTreeMap::<_, Vec<_>>::new();
        for decision in replay.decisions().drain(..).filter(|decision| !decision.matched.is_empty()) {
            let policies = matched.entry(decision.trace_id).or_default();
            for policy in decision.matched {
                policies.extend(Some(policy).filter(|policy| !policies.contains(policy)));
            }
        }
        let drop_points = replay.take_drop_points();
        Self { config, output, drop_points, report, kept_spans, matched }
    }

    /// Why the output is not what the config asks for, if it is not.
    pub fn omission(&self) -> Option<&Warning> {
        self.report.warnings.iter().find(|warning| OMISSIONS.contains(&warning.code.as_str()))
    }

    /// Refused where work was left out, since that work may have been to remove something.
    pub fn output_lines(&self) -> Result<Vec<u8>, &Warning> {
        if let Some(omission) = self.omission() {
            return Err(omission);
        }
        let mut lines = Vec::new();
        for request in &self.output {
            lines.extend(json::from_protobuf(request.signal, &request.payload));
            lines.push(b'\n');
        }
        Ok(lines)
    }
}

/// The input, its traces and its trial, all under one config.
#[derive(Clone, Copy)]
pub struct ConfigRun<'a> {
    pub input: &'a KeptInput,
    pub traces: &'a BTreeMap<TraceId, Summary>,
    pub trial: &'a ConfigTrial,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SampledTrace<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    pub kept_spans: usize,
    /// The names of the policies.
    matched: &'a [String],
}

impl<'a> ConfigRun<'a> {
    pub fn trace(self, id: TraceId) -> Option<SampledTrace<'a>> {
        Some(SampledTrace {
            summary: self.traces.get(&id)?,
            kept_spans: self.trial.kept_spans.get(&id).copied().unwrap_or(0),
            matched: self.trial.matched.get(&id).map_or(&[], Vec::as_slice),
        })
    }

    pub fn all_traces(self) -> impl Iterator<Item = SampledTrace<'a>> {
        self.traces.keys().filter_map(move |&id| self.trace(id))
    }

    /// Each form in which the page may show a span: as it came, as it was dropped, and as it leaves.
    pub fn versions(self) -> impl Iterator<Item = &'a [Request]> {
        let dropped = self.trial.drop_points.iter().map(|drop_point| &drop_point.spans);
        [&self.input.requests].into_iter().chain(dropped).chain([&self.trial.output]).map(Vec::as_slice)
    }
}
