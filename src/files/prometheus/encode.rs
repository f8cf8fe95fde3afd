//! A scrape as an OTLP request.

use super::line::{MetricType, SampleLabels};
use super::scrape::{Scrape, ScrapedMetric, ScrapedSeries};
use crate::Timestamp;
use crate::files::record::Damage;
use crate::genai::engine_of;
use crate::otlp::{
    Attributes, Data, Groups, HistogramPoint, Message, Metric, Number, NumberPoint, Points, Quantile,
    ResourceGroup, ScopeGroup, SummaryPoint, Temporality, Value, text,
};
use crate::wording::plain;

/// None if no series is complete.
pub fn request(
    scrape: &Scrape,
    instance: Option<&str>,
    start: Timestamp,
    time: Timestamp,
    report: &mut impl FnMut(Damage),
) -> Option<Vec<u8>> {
    let mut scope = ScopeGroup::<Metric>::default();
    scope.scope.name = text("spansieve");
    scope.items = scrape.metrics.iter().filter_map(|scraped| metric(scraped, start, time, report)).collect();
    scope.items.first()?;

    let mut group = ResourceGroup { scopes: vec![scope], ..ResourceGroup::default() };
    // A scrape has no job to name its service by.
    if let Some(engine) = scrape.metrics.iter().find_map(|metric| engine_of(&metric.name)) {
        group.resource.attributes.push("service.name", engine.into());
    }
    if let Some(instance) = instance {
        group.resource.attributes.push("service.instance.id", instance.into());
    }
    let mut bytes = Vec::new();
    Groups { resources: vec![group], ..Groups::default() }.encode(&mut bytes);
    Some(bytes)
}

/// What every kind of point has.
struct Stamp<'a> {
    attributes: Attributes<'a>,
    start_time: Timestamp,
    time: Timestamp,
}

fn metric<'a>(
    scraped: &'a ScrapedMetric,
    start: Timestamp,
    time: Timestamp,
    report: &mut impl FnMut(Damage),
) -> Option<Metric<'a>> {
    let kind = scraped.declaration.kind;
    let start_time =
        if matches!(kind, MetricType::Gauge | MetricType::Unknown) { Timestamp::default() } else { start };
    let mut data = match kind {
        MetricType::Counter => Data::Sum(Points { is_monotonic: true, ..cumulative() }),
        MetricType::Gauge | MetricType::Unknown => Data::Gauge(Points::default()),
        MetricType::Histogram => Data::Histogram(cumulative()),
        MetricType::Summary => Data::Summary(Points::default()),
    };
    let mut in_order: Vec<_> = scraped.series.iter().collect();
    in_order.sort_by_key(|(_, series)| series.rank);
    let mut has_points = false;
    for (labels, series) in in_order {
        let stamp = Stamp { attributes: attributes(labels), start_time, time: series.time.unwrap_or(time) };
        let added = match &mut data {
            Data::Gauge(data) | Data::Sum(data) => number(series, stamp).map(|point| data.points.push(point)),
            Data::Histogram(data) => histogram(series, stamp).map(|point| data.points.push(point)),
            Data::Summary(data) => summary(series, stamp).map(|point| data.points.push(point)),
            _ => None,
        };
        has_points |= added.is_some();
        if added.is_none() {
            let message = format!(
                "the counts of this series of {} are incomplete or do not add up",
                plain(&scraped.name)
            );
            report(series.offset.damage("malformed", message));
        }
    }
    let (name, description) = (text(&scraped.name), text(&scraped.declaration.help));
    let metadata = [(text("prometheus.type"), kind.name().into())].into_iter().collect();
    has_points.then(|| Metric { name, description, data, metadata, ..Metric::default() })
}

fn cumulative<'a, P: Default>() -> Points<'a, P> {
    Points { temporality: Temporality::CUMULATIVE, ..Points::default() }
}

fn attributes(labels: &SampleLabels) -> Attributes<'_> {
    labels.iter().map(|(name, value)| (text(name), Value::Str(text(value)))).collect()
}

fn number<'a>(
    series: &ScrapedSeries,
    Stamp { attributes, start_time, time }: Stamp<'a>,
) -> Option<NumberPoint<'a>> {
    let value = Some(Number::Double(series.value?));
    Some(NumberPoint { attributes, start_time, time, value, ..NumberPoint::default() })
}

fn histogram<'a>(
    series: &ScrapedSeries,
    Stamp { attributes, start_time, time }: Stamp<'a>,
) -> Option<HistogramPoint<'a>> {
    let mut buckets = steps(series);
    let last = buckets.pop_if(|(bound, _)| *bound == f64::INFINITY).map(|(_, count)| count);
    let count = whole(last.or(series.count)?)?;
    let mut point = HistogramPoint {
        attributes,
        start_time,
        time,
        count,
        sum: series.value,
        ..HistogramPoint::default()
    };
    let mut below = 0;
    for (bound, up_to) in buckets {
        point.explicit_bounds.push(bound);
        point.bucket_counts.push(whole(up_to)?.checked_sub(below)?);
        below = whole(up_to)?;
    }
    point.bucket_counts.push(count.checked_sub(below)?);
    Some(point)
}

fn summary<'a>(
    series: &ScrapedSeries,
    Stamp { attributes, start_time, time }: Stamp<'a>,
) -> Option<SummaryPoint<'a>> {
    let quantile = |(quantile, value)| Quantile { quantile, value, ..Quantile::default() };
    let quantile_values = steps(series).into_iter().map(quantile).collect();
    let (count, sum) = (whole(series.count.unwrap_or(0.0))?, series.value.unwrap_or(0.0));
    Some(SummaryPoint {
        attributes,
        start_time,
        time,
        count,
        sum,
        quantile_values,
        ..SummaryPoint::default()
    })
}

fn steps(series: &ScrapedSeries) -> Vec<(f64, f64)> {
    let mut steps: Vec<_> =
        series.steps.iter().map(|(&bits, &value)| (f64::from_bits(bits), value)).collect();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    steps
}

fn whole(count: f64) -> Option<u64> {
    (count >= 0.0).then_some(count as u64)
}
