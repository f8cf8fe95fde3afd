//! `probabilistic_sampler`: keeps a share of spans and log records by their trace id, with the
//! Collector's hashes and thresholds, so that a mixed fleet keeps the same traces.

mod watch;

pub use self::watch::ENOUGH_EXPECTED;

use self::watch::{Problem, Watch};
use super::{Access, Context, Diagnosis, Discarded, Factory, Failure, Key, Processor, Setup};
use crate::config::Node;
use crate::otlp::{Arena, Batch, Groups, Item, LogRecord, Message, Span, Value};
use crate::probability::{Carried, Randomness, Threshold, TraceState};
use crate::report::Counters;
use crate::{ConfigError, Signal};

pub const FACTORY: Factory = Factory {
    names: &["probabilistic_sampler", "probabilisticsampler"],
    signals: &[Signal::Traces, Signal::Logs],
    samples: true,
    build,
};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    HashSeed,
    Proportional,
    Equalizing,
}

struct Sampler {
    /// The Collector reads it as a 32-bit float, and thresholds depend on the last digit.
    percent: f32,
    mode: Mode,
    hash_seed: u32,
    precision: u32,
    fail_closed: bool,
    /// For logs: whether to hash the trace id, what to hash otherwise, and what overrides the percentage.
    logs_by_trace_id: bool,
    from_attribute: Option<String>,
    priority_attribute: Option<String>,
    spans: Watch,
    logs: Watch,
}

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    node.table(|table| {
        let percent = match table.node("sampling_percentage") {
            Some(node) => Some(node.read::<f64>()?)
                .filter(|percent| *percent >= 0.0)
                .ok_or_else(|| node.expected("0 or more"))?,
            None => 0.0,
        };
        let precision = match table.node("sampling_precision") {
            Some(node) => Some(node.read()?)
                .filter(|digits| (1..=14).contains(digits))
                .ok_or_else(|| node.expected("1 to 14"))?,
            None => 4,
        };
        let modes = [
            ("hash_seed", Mode::HashSeed),
            ("proportional", Mode::Proportional),
            ("equalizing", Mode::Equalizing),
        ];
        let source = |node: &Node| node.choice("source", &[("traceID", true), ("record", false)]);
        let mut attribute = |key| -> Result<_, ConfigError> {
            let Some(node) = table.node(key) else { return Ok(None) };
            setup.uses(node, Access::Reads, Key::Named(node.read()?));
            node.read().map(Some)
        };
        let (from_attribute, priority_attribute) =
            (attribute("from_attribute")?, attribute("sampling_priority")?);
        let percent = percent.min(100.0) as f32;
        Ok(Box::new(Sampler {
            percent,
            mode: table.node("mode").map_or(Ok(Mode::HashSeed), |node| node.choice("mode", &modes))?,
            hash_seed: table.or_default("hash_seed")?,
            precision,
            fail_closed: table.or("fail_closed", true)?,
            logs_by_trace_id: table.node("attribute_source").map_or(Ok(true), source)?,
            from_attribute,
            priority_attribute,
            spans: Watch::new(setup.id, Signal::Traces, percent),
            logs: Watch::new(setup.id, Signal::Logs, percent),
        }) as _)
    })
}

impl Processor for Sampler {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        match batch {
            Batch::Traces(groups) => cx.sampled_out = sample(groups, |span| self.keeps_span(span, cx.arena)),
            Batch::Logs(groups) => cx.sampled_out = sample(groups, |log| self.keeps_log(log, cx.arena)),
            Batch::Metrics(_) => {}
        }
        Ok(())
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        self.spans.diagnose(self.fail_closed, diagnosis.warnings);
        self.logs.diagnose(self.fail_closed, diagnosis.warnings);
    }

    fn count(&self, counters: &mut Counters<'_>) {
        Watch::count([&self.spans, &self.logs], counters);
    }
}

/// Removes the items that are not kept, and counts them with their share of their resource and scope.
fn sample<'a, T: Item<'a>>(groups: &mut Groups<'a, T>, mut keeps: impl FnMut(&mut T) -> bool) -> Discarded {
    let (mut discarded, mut encoded) = (Discarded::default(), Vec::new());
    groups.for_each_scope(|resource, scope, items| {
        let count = items.len() as u64;
        items.retain_mut(|item| {
            let is_kept = keeps(item);
            if !is_kept {
                encoded.clear();
                item.put(1, &mut encoded);
                discarded.add(1, encoded.len() as u64);
            }
            is_kept
        });
        encoded.clear();
        resource.put(1, &mut encoded);
        scope.put(1, &mut encoded);
        discarded.add(0, encoded.len() as u64 * (count - items.len() as u64) / count.max(1));
    });
    discarded
}

/// What the sampler makes of one span or log record.
struct Outcome {
    randomness: Option<Randomness>,
    problem: Option<Problem>,
    kept: bool,
    /// What a kept item now carries, unless it is to be left as it is.
    carried: Option<Carried>,
}

impl Sampler {
    fn keeps_span<'a>(&mut self, span: &mut Span<'a>, arena: &'a Arena) -> bool {
        let state = TraceState::parse(span.trace_state);
        let id = (!span.trace_id.is_none()).then_some(&span.trace_id.0[..]);
        let outcome = self.decide(state.and_then(Carried::of_span), id, span_priority(span));
        if let (Some(carried), Some(state)) = (outcome.carried, state) {
            span.trace_state = arena.text(carried.write_into(state));
        }
        self.spans.note(outcome.randomness, outcome.problem, outcome.kept)
    }

    fn keeps_log<'a>(&mut self, log: &mut LogRecord<'a>, arena: &'a Arena) -> bool {
        let hashes = self.mode == Mode::HashSeed;
        let id =
            (!log.trace_id.is_none() && (self.logs_by_trace_id || !hashes)).then_some(&log.trace_id.0[..]);
        let attribute = |key: &Option<String>| log.attributes.get(key.as_ref()?);
        let source = id.or_else(|| {
            Some(hashed_bytes(attribute(&self.from_attribute)?, arena))
                .filter(|bytes| hashes && !bytes.is_empty())
        });
        let priority = attribute(&self.priority_attribute).and_then(Value::as_number);
        let priority =
            priority.and_then(|percent| Threshold::of_probability(percent / 100.0, self.precision));
        let outcome = self.decide(Carried::of_log(&log.attributes), source, priority);
        if let Some(carried) = outcome.carried {
            carried.write_to_log(&mut log.attributes, arena);
        }
        self.logs.note(outcome.randomness, outcome.problem, outcome.kept)
    }

    /// `carried` is none if it cannot be read, and `source` is the trace id or what stands in for it.
    fn decide(
        &self,
        mut carried: Option<Carried>,
        source: Option<&[u8]>,
        priority: Option<Threshold>,
    ) -> Outcome {
        let own = self.threshold(None);
        let hashes = self.mode == Mode::HashSeed && own != Threshold::NEVER;
        let randomness = match source {
            _ if own == Threshold::NEVER => Some(Randomness::HIGHEST),
            Some(source) if hashes => Some(Randomness::of_hash(source, self.hash_seed)),
            _ if hashes => None,
            _ => carried.and_then(|carried| carried.randomness).or(source.map(Randomness::of_trace_id)),
        };
        let problem = match (&mut carried, randomness) {
            (None, _) => Some(Problem::Unreadable),
            (Some(sampled), _) if hashes && *sampled != Carried::default() => {
                carried = None;
                Some(Problem::SampledBefore)
            }
            (Some(_), None) => Some(Problem::NoTraceId),
            (Some(carried), Some(randomness)) => {
                carried.randomness = carried.randomness.or(hashes.then_some(randomness));
                carried
                    .threshold
                    .take_if(|incoming| !incoming.keeps(randomness))
                    .map(|_| Problem::Inconsistent)
            }
        };
        let incoming = carried.and_then(|carried| carried.threshold);
        let threshold = priority.unwrap_or_else(|| match problem {
            Some(_) if self.fail_closed => Threshold::NEVER,
            Some(_) => Threshold::ALWAYS,
            None => self.threshold(incoming),
        });
        let kept = threshold.keeps(randomness.unwrap_or(Randomness::HIGHEST));
        // No sampler can make an item more likely than an earlier one has.
        let carried = carried
            .filter(|_| kept)
            .map(|carried| Carried { threshold: incoming.max(Some(threshold)), ..carried });
        Outcome { randomness, problem: problem.filter(|_| priority.is_none()), kept, carried }
    }

    fn threshold(&self, incoming: Option<Threshold>) -> Threshold {
        let of =
            |probability| Threshold::of_probability(probability, self.precision).unwrap_or(Threshold::NEVER);
        let (share, incoming) = (f64::from(self.percent) / 100.0, incoming.unwrap_or(Threshold::ALWAYS));
        match self.mode {
            Mode::HashSeed => Threshold::of_hash_buckets(self.percent),
            Mode::Proportional => of(share * incoming.probability()),
            Mode::Equalizing => of(share).max(incoming),
        }
    }
}

/// OpenTracing's `sampling.priority`: 0 drops the span, and more keeps it.
fn span_priority(span: &Span<'_>) -> Option<Threshold> {
    let value = span.attributes.get("sampling.priority")?;
    match value.as_number().or_else(|| value.as_str()?.parse().ok())? {
        0.0 => Some(Threshold::NEVER),
        0.0.. => Some(Threshold::ALWAYS),
        _ => None,
    }
}

fn hashed_bytes<'a>(value: Value<'a>, arena: &'a Arena) -> &'a [u8] {
    match value {
        Value::Bytes(bytes) => bytes,
        other => arena.bytes(&crate::ottl::stringify(other)),
    }
}
