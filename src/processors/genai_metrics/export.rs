//! Sends the series at each interval, as OTLP requests with one resource for each service.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::instruments::{Instrument, InstrumentKind};
use super::labels::{LabelSet, OWN_KEYS};
use super::series::{OVERFLOW, Series, SeriesGroup, SeriesStore};
use super::settings::MetricsSettings;
use crate::genai::keys;
use crate::otlp::{
    Attributes, Batch, Data, Groups, HistogramPoint, Metric, NO_RECORDED_VALUE, Number, NumberPoint, Points,
    Resource, ResourceGroup, Scope, ScopeGroup, Temporality, Text, Value, text,
};
use crate::processors::Context;
use crate::wording::quoted;
use crate::{Timestamp, Warning};

/// Prometheus refuses a second value for a series within one millisecond.
const MIN_STEP: Duration = Duration::from_millis(1);

const GROUPS_A_BATCH: usize = 1024;
const MAX_NAMED_SERVICES: usize = 5;

#[derive(Default)]
pub struct Exporter {
    /// None until the first span.
    due: Option<Timestamp>,
    last_sent: Timestamp,
    /// The first group that the export under way has not sent.
    next_group: Option<usize>,
    /// The services that have series, as of that export.
    services: BTreeSet<Vec<u8>>,
    /// The metrics that their source sends too, with some of those services.
    renamed: BTreeMap<&'static str, BTreeSet<String>>,
}

/// By service and name.
type Metrics<'a> = BTreeMap<(Option<&'a str>, Text<'a>), Metric<'a>>;

impl Exporter {
    pub fn start(&mut self, store: &mut SeriesStore, settings: &MetricsSettings, cx: &Context<'_, '_>) {
        self.due.get_or_insert(cx.now + settings.interval);
        self.set_time(store, cx);
    }

    pub fn set_time(&self, store: &mut SeriesStore, cx: &Context<'_, '_>) {
        (store.start_time, store.now) = (cx.wall_time.max(self.last_sent), cx.now);
    }

    pub fn next_batch<'a>(
        &mut self,
        store: &'a mut SeriesStore,
        settings: &'a MetricsSettings,
        cx: &mut Context<'a, '_>,
    ) -> Option<Batch<'a>> {
        let first = self.next_group.take().or_else(|| self.begin(store, settings, cx))?;
        let mut metrics = Metrics::new();
        for (place, group) in (first..).zip(store.groups.values_mut().skip(first)) {
            if place - first >= GROUPS_A_BATCH && !metrics.is_empty() {
                self.next_group = Some(place);
                break;
            }
            self.add_group(group, &mut metrics, settings, cx);
        }
        (!metrics.is_empty()).then(|| batch(metrics, settings))
    }

    /// Begins an export, if one is due.
    fn begin(
        &mut self,
        store: &mut SeriesStore,
        settings: &MetricsSettings,
        cx: &mut Context<'_, '_>,
    ) -> Option<usize> {
        if cx.now < self.due? && !((cx.draining || cx.stopping) && store.has_news) {
            return None;
        }
        // At the end of time there is no later, and this must not stay due for ever.
        self.due = Some(cx.now + settings.interval).filter(|&due| due > cx.now);
        let starts = store.groups.values().flat_map(|group| &group.series).map(|series| series.start_time);
        self.last_sent = cx.wall_time.max(starts.fold(self.last_sent, Timestamp::max) + MIN_STEP);
        store.has_news = false;
        store.remove_idle();
        cx.shared.source_metrics.forget_silent(cx.now);
        let services: BTreeSet<_> =
            store.groups.values().filter_map(|group| group.labels.own.service()).collect();
        self.services = services.into_iter().map(Vec::from).collect();
        self.renamed.clear();
        Some(0)
    }

    fn add_group<'a>(
        &mut self,
        group: &'a mut SeriesGroup,
        metrics: &mut Metrics<'a>,
        settings: &'a MetricsSettings,
        cx: &Context<'a, '_>,
    ) {
        let (labels, is_delta) = (&group.labels, settings.temporality == Temporality::DELTA);
        let service = labels.own.service();
        for series in group.series.iter_mut().filter(|series| series.count > 0.0) {
            let Some(instrument) = settings.instrument(series.measure) else { continue };
            let has_spans = |service: &[u8]| self.services.contains(service);
            let is_renamed = cx.shared.source_metrics.sends(
                instrument.name,
                service.unwrap_or_default(),
                labels.own.provider(),
                has_spans,
            );
            let mut add = |series: &Series, is_renamed: bool, flags| {
                let name = if is_renamed {
                    cx.arena.text(format!("spansieve.{}", instrument.name))
                } else {
                    text(instrument.name)
                };
                let metric = metrics
                    .entry((service, name))
                    .or_insert_with(|| empty_metric(name, instrument, settings));
                let attributes = attributes(labels, instrument, series, settings);
                add_point(metric, series, attributes, (self.last_sent, flags), instrument, settings);
            };
            // This ends the series under its former name, which a backend would go on adding to sums.
            if series.was_renamed.replace(is_renamed) == Some(!is_renamed) && !is_delta {
                add(series, !is_renamed, NO_RECORDED_VALUE);
            }
            add(series, is_renamed, 0);
            if is_renamed {
                let services = self.renamed.entry(instrument.name).or_default();
                services.extend(
                    (services.len() < MAX_NAMED_SERVICES).then(|| quoted(service.unwrap_or_default())),
                );
            }
            if is_delta {
                series.start_next_delta(self.last_sent);
            }
        }
    }

    pub fn renamed_note(&self, id: &str) -> Option<Warning> {
        let message = format!(
            "some services send metrics that {} derives too, so those are named spansieve.NAME",
            quoted(id)
        );
        let note = self.renamed.iter().fold(
            Warning::note("duplicate_metrics", id, message),
            |note, (name, services)| {
                note.evidence(format_args!(
                    "{name}, from {}",
                    Vec::from_iter(services.iter().cloned()).join(", ")
                ))
            },
        );
        let names = Vec::from_iter(self.renamed.keys().copied()).join(", ");
        (!names.is_empty()).then(|| {
            note.help(format_args!(
                "to have only one of each, turn them off at the source, or set exclude: [{names}]"
            ))
        })
    }
}

fn batch<'a>(metrics: Metrics<'a>, settings: &'a MetricsSettings) -> Batch<'a> {
    let mut by_service = BTreeMap::<_, Vec<_>>::new();
    metrics
        .into_iter()
        .for_each(|((service, _), metric)| by_service.entry(service).or_default().push(metric));
    let resources = by_service.into_iter().map(|(service, items)| {
        let scope =
            Scope { name: text("spansieve"), version: text(env!("CARGO_PKG_VERSION")), ..Scope::default() };
        let identity =
            [(keys::SERVICE_NAME, service), ("service.instance.id", settings.instance_id.as_deref())];
        let attributes =
            identity.into_iter().filter_map(|(key, name)| Some((text(key), name?.into()))).collect();
        ResourceGroup {
            resource: Resource { attributes, ..Resource::default() },
            scopes: vec![ScopeGroup { scope, items, ..ScopeGroup::default() }],
            ..ResourceGroup::default()
        }
    });
    Batch::Metrics(Groups { resources: resources.collect(), ..Groups::default() })
}

fn empty_metric<'a>(name: Text<'a>, instrument: &Instrument, settings: &MetricsSettings) -> Metric<'a> {
    let temporality = settings.temporality;
    let data = match instrument.kind {
        InstrumentKind::Histogram(_) => Data::Histogram(Points { temporality, ..Points::default() }),
        _ => Data::Sum(Points { temporality, is_monotonic: true, ..Points::default() }),
    };
    Metric {
        name,
        description: text(instrument.description),
        unit: text(instrument.unit),
        data,
        ..Metric::default()
    }
}

fn add_point<'a>(
    metric: &mut Metric<'a>,
    series: &Series,
    attributes: Attributes<'a>,
    (time, flags): (Timestamp, u32),
    instrument: &Instrument,
    settings: &MetricsSettings,
) {
    let start_time = series.start_time;
    match (&mut metric.data, instrument.kind) {
        (Data::Histogram(data), InstrumentKind::Histogram(buckets)) => {
            let point = HistogramPoint { start_time, time, attributes, flags, ..HistogramPoint::default() };
            let bucket_counts: Vec<_> =
                series.bucket_counts.iter().map(|count| count.round() as u64).collect();
            data.points.push(match flags {
                NO_RECORDED_VALUE => point,
                _ => HistogramPoint {
                    count: bucket_counts.iter().fold(0, |sum, count| count.saturating_add(sum)),
                    sum: Some(series.sum),
                    bucket_counts,
                    explicit_bounds: settings.boundaries(buckets).to_vec(),
                    min: Some(series.min),
                    max: Some(series.max),
                    ..point
                },
            });
        }
        (Data::Sum(data), kind) => {
            let value = if kind == InstrumentKind::Count {
                Number::Int(series.sum.round() as i64)
            } else {
                Number::Double(series.sum)
            };
            let value = Some(value).filter(|_| flags != NO_RECORDED_VALUE);
            data.points.push(NumberPoint {
                start_time,
                time,
                value,
                attributes,
                flags,
                ..NumberPoint::default()
            });
        }
        _ => {}
    }
}

fn attributes<'a>(
    labels: &'a LabelSet,
    instrument: &Instrument,
    series: &Series,
    settings: &'a MetricsSettings,
) -> Attributes<'a> {
    let own = OWN_KEYS.into_iter().zip(&labels.own.values);
    let dimensions = settings.dimensions.iter().map(String::as_str).zip(&labels.dimensions);
    let extra = labels.extra.iter().map(|(key, value)| (*key, &**value));
    let modality = instrument.has_modality.then_some(("gen_ai.token.modality", series.modality.name()));
    let mut attributes = Attributes::default();
    let named = own.chain(dimensions).filter_map(|(key, value)| Some((key, value.as_deref()?)));
    for (key, value) in named.chain(extra).chain(instrument.label).chain(modality) {
        attributes.insert(key, if key == OVERFLOW { Value::Bool(true) } else { value.into() });
    }
    attributes
}
