//! The findings, as `spansieve inspect` has them, and a summary of each trace.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::config::{PageConfig, ShownError};
use super::input::{KeptInput, batches};
use crate::inspect::analysis::Analysis;
use crate::inspect::answers::Answers;
use crate::inspect::traces::Summary;
use crate::otlp::TraceId;
use crate::{ConfigError, Options};

#[derive(Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingsRequest {
    pub config: PageConfig,
    pub slow_seconds: f64,
    /// The attribute by which to group the cost.
    pub by: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingsAnswer<'a> {
    findings: Option<&'a Answers>,
    /// With an error in the config, the findings are those of no config.
    error: Option<ShownError>,
    /// Why the cost cannot be grouped by the attribute.
    key_refusal: Option<&'a str>,
}

impl<'a> FindingsAnswer<'a> {
    pub fn new(inspected: Option<&'a Inspected>, error: Option<ConfigError>) -> Self {
        Self {
            findings: inspected.map(|inspected| &inspected.answers),
            error: error.map(Into::into),
            key_refusal: inspected.and_then(|inspected| inspected.key_refusal.as_deref()),
        }
    }
}

pub struct Inspected {
    pub request: FindingsRequest,
    pub traces: BTreeMap<TraceId, Summary>,
    answers: Answers,
    key_refusal: Option<String>,
}

impl Inspected {
    /// Leaves the result in `latest`. An error leaves `latest` as it was.
    pub fn reuse_or_run<'l>(
        latest: &'l mut Option<Self>,
        request: FindingsRequest,
        host: &Options,
        input: &KeptInput,
    ) -> Result<&'l Self, ConfigError> {
        let inspected = match latest.take_if(|latest| latest.request == request) {
            Some(same) => same,
            None => Self::run(request, host, input)?,
        };
        Ok(latest.insert(inspected))
    }

    fn run(request: FindingsRequest, host: &Options, input: &KeptInput) -> Result<Self, ConfigError> {
        let options = request.config.options(host);
        let mut analysis = Analysis::new(&request.config.text, &options, request.slow_seconds)?;
        let mut traces = BTreeMap::new();
        let mut keep = |part: Summary| {
            traces.entry(part.trace_id).and_modify(|whole| add_part(whole, &part)).or_insert(part);
        };
        let refusal = request.by.as_ref().and_then(|key| analysis.group_by(key).err());
        batches(&input.requests).for_each(|batch| analysis.add(batch, &mut keep));
        let answers = analysis.finish(keep);
        Ok(Self { request, traces, answers, key_refusal: refusal.map(|refusal| refusal.to_string()) })
    }
}

/// A trace that falls idle is taken as whole. If it goes on, it comes again, and the page lists it once.
fn add_part(whole: &mut Summary, part: &Summary) {
    let end = (whole.start + whole.seconds).max(part.start + part.seconds);
    // The root ends last and starts first.
    if part.start <= whole.start {
        (whole.name, whole.service, whole.start) = (part.name.clone(), part.service.clone(), part.start);
    }
    whole.seconds = end - whole.start;
    whole.spans += part.spans;
    whole.error |= part.error;
    whole.calls += part.calls;
    whole.tokens = whole.tokens.saturating_add(part.tokens);
    whole.first_token = whole.first_token.into_iter().chain(part.first_token).reduce(f64::max);
    whole.cost_usd = whole.cost_usd.into_iter().chain(part.cost_usd).reduce(|sum, cost| sum + cost);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_trace_add_up() {
        let part = |name: &str, start, seconds, cost_usd| Summary {
            trace_id: TraceId([1; 16]),
            name: name.into(),
            service: "app".into(),
            start,
            seconds,
            spans: 2,
            error: false,
            first_token: None,
            calls: 1,
            tokens: 10,
            cost_usd,
        };
        let mut whole = part("step", 110.0, 5.0, Some(0.25));
        add_part(&mut whole, &part("step", 3000.0, 5.0, None));
        add_part(&mut whole, &part("root", 100.0, 4000.0, Some(0.5)));
        assert_eq!((&*whole.name, whole.start, whole.seconds), ("root", 100.0, 4000.0));
        assert_eq!((whole.spans, whole.tokens, whole.cost_usd), (6, 30, Some(0.75)));
    }
}
