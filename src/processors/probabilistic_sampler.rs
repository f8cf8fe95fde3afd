//! `probabilistic_sampler`: keeps a share of spans and log records by their trace id, with the
//! Collector's hashes and thresholds, so that a mixed fleet keeps the same traces.

mod stats;

pub use self::stats::ENOUGH_EXPECTED;

use self::stats::{SamplingError, SignalStats};
use super::{Access, Context, Diagnosis, Discarded, Factory, Failure, Key, Processor, Setup};
use crate::config::Node;
use crate::otlp::{Arena, Batch, Groups, Item, LogRecord, Message, Span, Value};
use crate::probability::{Carried, Draw, Randomness, Threshold, TraceState, Weight};
use crate::report::Counters;
use crate::{ConfigError, Signal};

pub const FACTORY: Factory = Factory {
    names: &["probabilistic_sampler", "probabilisticsampler"],
    signals: &[Signal::Traces, Signal::Logs],
    samples: true,
    build,
};

#[derive(Clone, Copy, PartialEq)]
enum SamplerMode {
    HashSeed,
    Proportional,
    Equalizing,
}

struct ProbabilisticSampler {
    /// The Collector reads it as a 32-bit float, and thresholds depend on the last digit.
    percent: f32,
    mode: SamplerMode,
    hash_seed: u32,
    precision: u32,
    /// Whether to drop or to keep items that cannot be sampled consistently. If unset, they are sampled anyway.
    fail_closed: Option<bool>,
    /// Counts the items that have had nothing to hash, which gives each a randomness of its own.
    unidentified: u64,
    /// For logs: whether to hash the trace id, what to hash otherwise, and what overrides the percentage.
    logs_by_trace_id: bool,
    from_attribute: Option<String>,
    priority_attribute: Option<String>,
    spans: SignalStats,
    logs: SignalStats,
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
            ("hash_seed", SamplerMode::HashSeed),
            ("proportional", SamplerMode::Proportional),
            ("equalizing", SamplerMode::Equalizing),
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
        Ok(Box::new(ProbabilisticSampler {
            percent,
            mode: table.node("mode").map_or(Ok(SamplerMode::HashSeed), |node| node.choice("mode", &modes))?,
            hash_seed: table.or_default("hash_seed")?,
            precision,
            fail_closed: table.optional("fail_closed")?,
            unidentified: 0,
            logs_by_trace_id: table.node("attribute_source").map_or(Ok(true), source)?,
            from_attribute,
            priority_attribute,
            spans: SignalStats::new(setup.id, Signal::Traces, percent),
            logs: SignalStats::new(setup.id, Signal::Logs, percent),
        }) as _)
    })
}

impl Processor for ProbabilisticSampler {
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
        SignalStats::count([&self.spans, &self.logs], counters);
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
struct ItemDecision {
    randomness: Option<Randomness>,
    problem: Option<SamplingError>,
    kept: bool,
    /// What a kept item now carries, unless it is to be left as it is.
    carried: Option<Carried>,
}

impl ProbabilisticSampler {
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
        let carried = Carried::of_log(&log.attributes);
        let hashes = self.mode_for(carried) == SamplerMode::HashSeed;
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
        let outcome = self.decide(carried, source, priority);
        if let Some(carried) = outcome.carried {
            carried.write_to_log(&mut log.attributes, arena);
        }
        self.logs.note(outcome.randomness, outcome.problem, outcome.kept)
    }

    /// A hash would undo what an earlier sampler has done, so its items are sampled in proportion.
    fn mode_for(&self, carried: Option<Carried>) -> SamplerMode {
        let was_sampled = carried.is_some_and(|carried| carried != Carried::default());
        if self.mode == SamplerMode::HashSeed && was_sampled { SamplerMode::Proportional } else { self.mode }
    }

    /// `sent` is none if it cannot be read, and `source` is the trace id or what stands in for it.
    fn decide(
        &mut self,
        sent: Option<Carried>,
        source: Option<&[u8]>,
        priority: Option<Threshold>,
    ) -> ItemDecision {
        let (mode, mut carried) = (self.mode_for(sent), sent);
        let own = self.threshold(self.mode, None);
        let hashes = mode == SamplerMode::HashSeed && own != Threshold::NEVER;
        let randomness = match source {
            _ if own == Threshold::NEVER => Some(Randomness::HIGHEST),
            Some(source) if hashes => Some(Randomness::of_hash(source, self.hash_seed)),
            _ if hashes => None,
            _ => carried.and_then(|carried| carried.randomness).or(source.map(Randomness::of_trace_id)),
        };
        let problem = match (&mut carried, randomness) {
            (None, _) => Some(SamplingError::Unreadable),
            (Some(_), None) => Some(SamplingError::NoTraceId),
            (Some(carried), Some(randomness)) => {
                carried.randomness = carried.randomness.or(hashes.then_some(randomness));
                carried
                    .threshold
                    .take_if(|incoming| !incoming.keeps(randomness))
                    .map(|_| SamplingError::Inconsistent)
            }
        };
        let incoming = carried.and_then(|carried| carried.threshold);
        let threshold = match (priority, problem, self.fail_closed) {
            (Some(priority), ..) => priority,
            (_, None, _) => self.threshold(mode, incoming),
            (_, _, Some(true)) => Threshold::NEVER,
            (_, _, Some(false)) => Threshold::ALWAYS,
            (_, Some(problem), None) => return self.decide_anyway(sent, source, problem),
        };
        let kept = threshold.keeps(randomness.unwrap_or(Randomness::HIGHEST));
        // No sampler can make an item more likely than an earlier one has.
        let carried = carried
            .filter(|_| kept)
            .map(|carried| Carried { threshold: incoming.max(Some(threshold)), ..carried });
        ItemDecision { randomness, problem: problem.filter(|_| priority.is_none()), kept, carried }
    }

    /// Keeps the percentage of items that have no randomness to go by, by making some.
    fn decide_anyway(
        &mut self,
        sent: Option<Carried>,
        source: Option<&[u8]>,
        problem: SamplingError,
    ) -> ItemDecision {
        self.unidentified += u64::from(source.is_none());
        let luck = source
            .map_or(Randomness::scattered(self.unidentified), |id| Randomness::of_hash(id, self.hash_seed));
        let earlier = sent.unwrap_or_default();
        let relative_to = if self.mode == SamplerMode::Equalizing { earlier.adjusted_count() } else { 1.0 };
        let probability = (f64::from(self.percent) / 100.0 * relative_to).min(1.0);
        let share = Threshold::of_probability(probability, self.precision).unwrap_or(Threshold::NEVER);
        let draw = Draw::of_hash(earlier, luck);
        let kept = draw.is_within(share);
        let carried = match draw.weight(share) {
            Weight::Chance { threshold, randomness, .. } if kept && sent.is_some() => {
                Some(Carried { randomness: Some(randomness), threshold: Some(threshold) })
            }
            _ => None,
        };
        // It is usual for a log record to be in no trace.
        ItemDecision {
            randomness: Some(luck),
            problem: Some(problem).filter(|own| *own != SamplingError::NoTraceId),
            kept,
            carried,
        }
    }

    fn threshold(&self, mode: SamplerMode, incoming: Option<Threshold>) -> Threshold {
        let of =
            |probability| Threshold::of_probability(probability, self.precision).unwrap_or(Threshold::NEVER);
        let (share, incoming) = (f64::from(self.percent) / 100.0, incoming.unwrap_or(Threshold::ALWAYS));
        match mode {
            SamplerMode::HashSeed => Threshold::of_hash_buckets(self.percent),
            SamplerMode::Proportional => of(share * incoming.probability()),
            SamplerMode::Equalizing => of(share).max(incoming),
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
