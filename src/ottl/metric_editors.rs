//! The functions that change a whole metric, or make another from it.

use super::call::{Arguments, Edit, Function, Param, Takes, any, optional, param};
use super::datum::Datum;
use super::editors::{key_set, row};
use super::eval_context::EvalContext;
use super::fault::{Fault, Outcome};
use crate::otlp::{Aggregation, Data, Metric, Number, NumberPoint, Points, Temporality, text};

const EXTRACT: &[Param] = &[any("monotonic"), optional("suffix", Takes::Any)];

pub const METRIC_EDITORS: &[Function<Edit>] = &[
    row("convert_sum_to_gauge", &[], |_, s| {
        let Some(metric) = s.metric.get_mut() else { return Ok(false) };
        let Data::Sum(sum) = &mut metric.data else { return Ok(false) };
        metric.data = Data::Gauge(Points { points: std::mem::take(&mut sum.points), ..Points::default() });
        Ok(true)
    }),
    row(
        "convert_gauge_to_sum",
        &[param("string_agg_temp", Takes::OneOf(&["delta", "cumulative"])), any("monotonic")],
        |a, s| {
            let temporality =
                if a.text(0, s)? == "delta" { Temporality::DELTA } else { Temporality::CUMULATIVE };
            let is_monotonic = a.get(1, s)?.bool()?;
            let Some(metric) = s.metric.get_mut() else { return Ok(false) };
            let Data::Gauge(gauge) = &mut metric.data else { return Ok(false) };
            metric.data = Data::Sum(Points { temporality, is_monotonic, ..std::mem::take(gauge) });
            Ok(true)
        },
    ),
    row("scale_metric", &[any("multiplier"), optional("unit", Takes::Any)], |a, s| {
        let (factor, unit) = (a.get(0, s)?.number()?, a.given(1, s)?.map(Datum::text).transpose()?);
        let Some(metric) = s.metric.get_mut() else { return Ok(false) };
        if matches!(metric.data, Data::ExponentialHistogram(_)) {
            return Err(Fault::new("an exponential histogram cannot be scaled"));
        }
        metric.data.scale(factor);
        metric.unit = unit.unwrap_or(metric.unit);
        Ok(true)
    }),
    row(
        "copy_metric",
        &[optional("name", Takes::Any), optional("description", Takes::Any), optional("unit", Takes::Any)],
        |a, s| {
            let Some(mut copy) = s.metric.get().filter(|_| !s.is_new).cloned() else { return Ok(false) };
            for (index, field) in
                [&mut copy.name, &mut copy.description, &mut copy.unit].into_iter().enumerate()
            {
                *field = a.given(index, s)?.map_or(Ok(*field), Datum::text)?;
            }
            add(copy, s)
        },
    ),
    row(
        "aggregate_on_attributes",
        &[
            param("agg_type", Takes::OneOf(&["sum", "mean", "min", "max", "count", "median"])),
            optional("attributes", Takes::Any),
        ],
        aggregate_on_attributes,
    ),
    row("extract_count_metric", EXTRACT, |a, s| {
        extract(a, s, "_count", |count, _| Some(Number::Int(count as i64)))
    }),
    row("extract_sum_metric", EXTRACT, |a, s| extract(a, s, "_sum", |_, sum| sum.map(Number::Double))),
];

pub fn is_one(name: &str) -> bool {
    METRIC_EDITORS.iter().any(|editor| editor.name == name)
}

fn aggregate_on_attributes<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let (name, kept) = (arguments.text(0, cx)?, key_set(arguments, 1, cx)?);
    let how = Aggregation::NAMES.into_iter().find(|(own, _)| name == own);
    let (Some((_, how)), Some(metric)) = (how, cx.metric.get_mut()) else { return Ok(false) };
    if matches!(metric.data, Data::Summary(_)) {
        return Err(Fault::new("a summary cannot be aggregated"));
    }
    if !arguments.expr(1).is_nil() {
        metric.for_each_point_attributes(|attributes| attributes.retain(|key, _| kept.contains(key)));
    }
    metric.data.aggregate(how);
    Ok(true)
}

fn add<'a>(metric: Metric<'a>, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    cx.store.spend(metric.footprint())?;
    cx.new_metrics.push(metric);
    Ok(true)
}

/// Adds a sum whose points are the counts, or the sums, of this metric's.
fn extract<'a>(
    arguments: &'a Arguments,
    cx: &mut EvalContext<'_, 'a>,
    default_suffix: &'static str,
    pick: fn(u64, Option<f64>) -> Option<Number>,
) -> Outcome<bool> {
    let is_monotonic = arguments.get(0, cx)?.bool()?;
    let suffix = arguments.given(1, cx)?.map_or(Ok(text(default_suffix)), Datum::text)?;
    let Some(metric) = cx.metric.get().filter(|_| !cx.is_new) else { return Ok(false) };
    macro_rules! points {
        ($data:ident) => {
            Vec::from_iter($data.points.iter().filter_map(|point| {
                let value = Some(pick(point.count, point.sum.into())?);
                let (attributes, start_time, time) = (point.attributes.clone(), point.start_time, point.time);
                Some(NumberPoint { attributes, start_time, time, value, ..NumberPoint::default() })
            }))
        };
    }
    let (points, temporality) = match &metric.data {
        Data::Histogram(data) => (points!(data), data.temporality),
        Data::ExponentialHistogram(data) => (points!(data), data.temporality),
        Data::Summary(data) => (points!(data), Temporality::CUMULATIVE),
        _ => return Err(Fault::new("the metric is neither a histogram nor a summary")),
    };
    if points.is_empty() {
        return Ok(false);
    }
    let extracted = Metric {
        name: cx.store.join([Ok(metric.name), Ok(suffix)])?,
        description: metric.description,
        unit: if default_suffix == "_count" { text("1") } else { metric.unit },
        data: Data::Sum(Points { points, temporality, is_monotonic, ..Points::default() }),
        ..Metric::default()
    };
    add(extracted, cx)
}
