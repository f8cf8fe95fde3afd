//! Series as an OTLP request, with one resource for each service.

use super::instruments::{Instrument, Shape};
use super::series::Series;
use super::settings::Settings;
use crate::Timestamp;
use crate::genai::keys;
use crate::otlp::{
    Attributes, Batch, Data, Groups, HistogramPoint, Metric, Number, NumberPoint, Points, Resource,
    ResourceGroup, Scope, ScopeGroup, Text, Value, text,
};

struct Row<'a> {
    service: Option<Text<'a>>,
    instrument: &'a Instrument,
    series: &'a Series,
}

pub fn batch<'a>(series: Vec<&'a Series>, settings: &'a Settings, time: Timestamp) -> Batch<'a> {
    let row = |series: &'a Series| {
        let service = series.labels.iter().find(|(key, _)| key == keys::SERVICE_NAME);
        let service = service.and_then(|(_, name)| name.value().as_text());
        Some(Row { service, instrument: settings.instrument(series.measure)?, series })
    };
    let mut rows: Vec<_> = series.into_iter().filter_map(row).collect();
    rows.sort_by_key(|row| (row.service, row.instrument.name));
    let resources = rows.chunk_by(|a, b| a.service == b.service).map(|rows| {
        let metrics = rows.chunk_by(|a, b| a.instrument.name == b.instrument.name);
        let items = metrics.filter_map(|rows| metric(rows, settings, time)).collect();
        let scope =
            Scope { name: text("spansieve"), version: text(env!("CARGO_PKG_VERSION")), ..Scope::default() };
        let identity = [
            (keys::SERVICE_NAME, rows.first().and_then(|row| row.service)),
            ("service.instance.id", settings.instance_id.as_ref().map(text)),
        ];
        let attributes =
            identity.into_iter().filter_map(|(key, name)| Some((text(key), Value::Str(name?)))).collect();
        ResourceGroup {
            resource: Resource { attributes, ..Resource::default() },
            scopes: vec![ScopeGroup { scope, items, ..ScopeGroup::default() }],
            ..ResourceGroup::default()
        }
    });
    Batch::Metrics(Groups { resources: resources.collect(), ..Groups::default() })
}

fn metric<'a>(rows: &[Row<'a>], settings: &Settings, time: Timestamp) -> Option<Metric<'a>> {
    let (instrument, temporality) = (rows.first()?.instrument, settings.temporality);
    let counter = |number: fn(f64) -> Number| {
        let points = rows.iter().map(|row| NumberPoint {
            start_time: row.series.start_time,
            time,
            value: Some(number(row.series.sum)),
            attributes: labels(row),
            ..NumberPoint::default()
        });
        Data::Sum(Points { points: points.collect(), temporality, is_monotonic: true, ..Points::default() })
    };
    let data = match instrument.shape {
        Shape::Count => counter(|sum| Number::Int(sum as i64)),
        Shape::Amount => counter(Number::Double),
        Shape::Histogram(buckets) => {
            let points = rows.iter().map(|row @ Row { series, .. }| HistogramPoint {
                start_time: series.start_time,
                time,
                count: series.count,
                sum: Some(series.sum),
                bucket_counts: series.bucket_counts.clone(),
                explicit_bounds: settings.boundaries(buckets).to_vec(),
                attributes: labels(row),
                min: Some(series.min),
                max: Some(series.max),
                ..HistogramPoint::default()
            });
            Data::Histogram(Points { points: points.collect(), temporality, ..Points::default() })
        }
    };
    let (name, description, unit) =
        (text(instrument.name), text(instrument.description), text(instrument.unit));
    Some(Metric { name, description, unit, data, ..Metric::default() })
}

fn labels<'a>(row: &Row<'a>) -> Attributes<'a> {
    let mut labels: Attributes<'a> =
        row.series.labels.iter().map(|(key, value)| (text(key), value.value())).collect();
    if let Some((key, value)) = row.instrument.label {
        labels.set(key, value.into());
    }
    labels
}
