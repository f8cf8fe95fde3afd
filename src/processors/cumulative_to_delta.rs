//! `cumulative_to_delta`: turns running totals into what each interval added.

mod point;
mod tracker;

use std::time::Duration;

use sha2::{Digest, Sha256};

use self::point::Cumulative;
use self::tracker::{InitialValue, MAX_SERIES, PointOutcome, Tracker};
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::config::{ConfigError, Node, Position};
use crate::otlp::{Batch, Data, Item, Metric, Points, Temporality};
use crate::report::Counters;
use crate::selection::{Names, uses_patterns};
use crate::wording::{counted, quoted};
use crate::{Signal, Warning};

pub const FACTORY: Factory = Factory {
    names: &["cumulative_to_delta", "cumulativetodelta"],
    signals: &[Signal::Metrics],
    samples: false,
    build,
};

struct CumulativeToDelta {
    id: String,
    position: Position,
    include: Choice,
    exclude: Choice,
    tracker: Tracker,
}

#[derive(Default)]
struct Choice {
    names: Option<Names>,
    types: Vec<DeltaType>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DeltaType {
    Sum,
    Histogram,
    Exponential,
}

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    if !setup.options.can_hold {
        return Err(node.error(
            "this host spreads a series over its workers and lets senders retry, and either gives wrong deltas; \
             convert to deltas in an OpenTelemetry Collector",
        ));
    }
    Ok(Box::new(node.table(|table| {
        let choices =
            [("auto", InitialValue::Auto), ("keep", InitialValue::Keep), ("drop", InitialValue::Drop)];
        let initial = table
            .node("initial_value")
            .map_or(Ok(InitialValue::Auto), |node| node.choice("initial_value", &choices))?;
        if initial != InitialValue::Drop {
            let note = Warning::note(
                "collector_differs",
                setup.id,
                "after a counter's reset, the Collector sends less",
            )
            .evidence("spansieve sends what was counted since the reset; the Collector drops that point");
            setup.advise(node, note);
        }
        let staleness = table.or("max_staleness", Duration::from_secs(3600))?;
        Ok(CumulativeToDelta {
            id: setup.id.to_owned(),
            position: node.position,
            include: table.node("include").map(Choice::read).transpose()?.unwrap_or_default(),
            exclude: table.node("exclude").map(Choice::read).transpose()?.unwrap_or_default(),
            tracker: Tracker::new(initial, staleness, setup.options.seed),
        })
    })?))
}

impl Choice {
    fn read(node: &Node) -> Result<Self, ConfigError> {
        node.table(|table| {
            let are_patterns = uses_patterns(table)?;
            let names = table.node("metrics").map_or(Ok(&[][..]), Node::items)?;
            let known = [
                ("sum", DeltaType::Sum),
                ("histogram", DeltaType::Histogram),
                ("exponentialhistogram", DeltaType::Exponential),
            ];
            let types = table.node("metric_types").map_or(Ok(&[][..]), Node::items)?.iter();
            Ok(Self {
                names: (!names.is_empty()).then(|| Names::read(names, are_patterns)).transpose()?,
                types: types.map(|node| node.choice("metric type", &known)).collect::<Result<_, _>>()?,
            })
        })
    }
}

/// Adds `parts` to a series' identity, each with its length, so that none can pass for two.
fn identified(mut identity: Sha256, parts: &[&[u8]]) -> Sha256 {
    for part in parts {
        identity.update((part.len() as u64).to_le_bytes());
        identity.update(part);
    }
    identity
}

impl CumulativeToDelta {
    /// The type of a metric that is to be converted.
    fn chosen(&self, metric: &Metric<'_>) -> Option<DeltaType> {
        let (own, temporality) = match &metric.data {
            Data::Sum(data) if data.is_monotonic => (DeltaType::Sum, data.temporality),
            Data::Histogram(data) => (DeltaType::Histogram, data.temporality),
            Data::ExponentialHistogram(data) => (DeltaType::Exponential, data.temporality),
            _ => return None,
        };
        let Self { include, exclude, .. } = self;
        let is_chosen = temporality == Temporality::CUMULATIVE
            && include.names.as_ref().is_none_or(|names| names.contain(metric.name))
            && (include.types.is_empty() || include.types.contains(&own))
            && !exclude.names.as_ref().is_some_and(|names| names.contain(metric.name))
            && !exclude.types.contains(&own);
        is_chosen.then_some(own)
    }

    /// Leaves the deltas in `data`, and returns the points that stay cumulative.
    fn convert<'a, P: Cumulative + Default>(
        &mut self,
        data: &mut Points<'a, P>,
        metric: &Sha256,
    ) -> Points<'a, P> {
        let points = std::mem::take(&mut data.points);
        let mut unconverted =
            Points { temporality: data.temporality, is_monotonic: data.is_monotonic, ..Points::default() };
        data.temporality = Temporality::DELTA;
        for mut point in points {
            let series = identified(metric.clone(), &[&point.identity()]).finalize().into();
            match self.tracker.convert(series, &mut point) {
                PointOutcome::Delta | PointOutcome::Reset => data.points.push(point),
                PointOutcome::Untracked => unconverted.points.push(point),
                PointOutcome::First
                | PointOutcome::NoValue
                | PointOutcome::OutOfOrder
                | PointOutcome::NewBuckets => {}
            }
        }
        unconverted
    }
}

impl Processor for CumulativeToDelta {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let Batch::Metrics(groups) = batch else { return Ok(()) };
        self.tracker.advance(cx.now, cx.wall_time);
        for outer in &mut groups.resources {
            let resource = identified(Sha256::new(), &[&outer.resource.attributes.identity()]);
            for inner in &mut outer.scopes {
                let scope = identified(resource.clone(), &[inner.scope.name, inner.scope.version]);
                let mut cumulative = Vec::new();
                inner.items.retain_mut(|metric| {
                    let Some(own) = self.chosen(metric) else { return true };
                    let identity = identified(scope.clone(), &[metric.name, metric.unit, &[own as u8]]);
                    let data = match &mut metric.data {
                        Data::Sum(data) => Data::Sum(self.convert(data, &identity)),
                        Data::Histogram(data) => Data::Histogram(self.convert(data, &identity)),
                        Data::ExponentialHistogram(data) => {
                            Data::ExponentialHistogram(self.convert(data, &identity))
                        }
                        _ => Data::None,
                    };
                    let rest = Metric {
                        data,
                        metadata: metric.metadata.clone(),
                        rest: metric.rest.clone(),
                        ..*metric
                    };
                    cumulative.extend((rest.count() > 0).then_some(rest));
                    metric.count() > 0
                });
                inner.items.extend(cumulative);
            }
        }
        groups.remove_empty_groups();
        Ok(())
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        let mut tell =
            |outcome, new: fn(&str, &str, String) -> Warning, code, verb, why: &str, help: &str| {
                if let count @ 1.. = self.tracker.tally(outcome) {
                    let message = format!("{} {verb} {}", quoted(&self.id), counted(count, "data point"));
                    diagnosis
                        .warnings
                        .push(new(code, &self.id, message).evidence(why).help(help).at(self.position));
                }
            };
        let note = |code: &str, id: &str, message| Warning::note(code, id, message);
        let warning = |code: &str, id: &str, message| Warning::new(code, id, message);
        let nothing_came_out = diagnosis.at_end
            && self.tracker.tally(PointOutcome::Delta) + self.tracker.tally(PointOutcome::Reset) == 0;
        tell(
            PointOutcome::First,
            if nothing_came_out { warning } else { note },
            "first_points",
            "held back",
            "the first point of a series only sets the total from which its deltas are taken",
            "initial_value: keep sends it too",
        );
        tell(
            PointOutcome::OutOfOrder,
            warning,
            "points_out_of_order",
            "dropped",
            "each was lower than the series' last point, and no later",
            "send a series in order, and give each of its senders attributes of its own",
        );
        tell(
            PointOutcome::NewBuckets,
            warning,
            "buckets_changed",
            "dropped",
            "their histograms' buckets had changed, so no delta could be taken",
            "deltas go on from the next point",
        );
        tell(
            PointOutcome::Untracked,
            warning,
            "too_many_series",
            "did not convert",
            &format!(
                "they are past the limit of {MAX_SERIES} series, or of 1024 buckets, and stay cumulative"
            ),
            "narrow include, lower max_staleness, or remove attributes with many values",
        );
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add(
            "deltas_total",
            &[],
            self.tracker.tally(PointOutcome::Delta) + self.tracker.tally(PointOutcome::Reset),
        );
        counters.add("resets_total", &[], self.tracker.tally(PointOutcome::Reset));
        counters.add("series_tracked", &[], self.tracker.series() as u64);
    }
}
