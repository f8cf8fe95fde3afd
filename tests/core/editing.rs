//! `attributes`, `filter`, `metrics_transform` and `cumulative_to_delta`. Their agreement with the Collector
//! is tested in tests/oracle; these are the parts that it has no counterpart for.

use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value::{AsDouble, AsInt};
use serde_json::{Value, json};
use spansieve::{Options, Request, Severity, Signal};

use crate::build::{NOON, SECOND, attributes, metrics_of, span, traces};
use crate::run::{Run, example, object, recording, run, vllm_traces};

const DELTA: &str = "processors: {cumulativetodelta: }";

fn counter(points: Vec<Value>) -> Request {
    metrics_of(
        &json!([{"name": "n", "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": points}}]),
    )
}

/// A point of one counter for each `(seconds after noon, total)`.
fn totals(start: u64, points: &[(u64, i64)]) -> Vec<Request> {
    let point = |&(second, total)| json!({"startTimeUnixNano": start, "timeUnixNano": NOON + second * SECOND, "asInt": total});
    points.iter().map(|each: &(u64, i64)| counter(vec![point(each)])).collect()
}

/// The values of a sum's points, of one temporality.
fn values(run: &Run, name: &str, temporality: i32) -> Vec<f64> {
    let sums =
        run.metrics().into_iter().filter(|metric| metric.name == name).filter_map(|metric| {
            match metric.data {
                Some(Data::Sum(sum)) if sum.aggregation_temporality == temporality => Some(sum.data_points),
                _ => None,
            }
        });
    let value = |value| match value {
        AsInt(int) => int as f64,
        AsDouble(double) => double,
    };
    sums.flatten().map(|point| value(point.value.unwrap())).collect()
}

#[test]
fn the_gateway_config_keeps_deltas_right_across_the_restart() {
    let config = std::fs::read_to_string(example("configs/gateway.yaml")).unwrap();
    let scrapes = ["vllm/metrics.jsonl", "vllm/metrics-after-restart.jsonl"]
        .map(|file| recording(Signal::Metrics, file));
    let run = run(&config, &scrapes.concat());
    let deltas = values(&run, "vllm:prompt_tokens_total", 1);
    // The last scrape before the restart says 38154, and the one after it 971.
    assert_eq!((deltas.len(), deltas[11], deltas.iter().sum::<f64>()), (12, 971.0, 38_154.0 + 971.0));
    assert!(run.metrics().iter().all(|metric| !metric.name.ends_with("_created")));
    assert!(
        run.metrics()
            .iter()
            .any(|metric| metric.name == "gen_ai.server.time_to_first_token" && metric.unit == "s")
    );
    assert_eq!(run.warnings(), []);
}

#[test]
fn a_late_point_is_not_taken_for_a_reset() {
    let run = run(DELTA, &totals(0, &[(0, 10), (20, 30), (10, 20), (30, 35)]));
    assert_eq!(values(&run, "n", 1), [20.0, 5.0]);
    assert!(run.warning("points_out_of_order").message.contains("1 data point"));
}

#[test]
fn a_forgotten_series_is_not_counted_twice() {
    let requests =
        [totals(0, &[(0, 1)]), totals(NOON + SECOND, &[(2, 10), (3, 15), (9000, 18), (9001, 20)])].concat();
    let run = run(DELTA, &requests);
    assert_eq!((values(&run, "n", 1), run.total("series_tracked")), (vec![10.0, 5.0, 2.0], 1));
}

#[test]
fn one_scrape_alone_gives_no_delta_and_says_so() {
    assert_eq!(run(DELTA, &totals(0, &[(0, 10)])).warning("first_points").severity, Severity::Warning);
}

#[test]
fn series_past_the_limit_stay_cumulative() {
    let scrape = |total: u64| {
        let point = |id| json!({"attributes": attributes(&json!({"id": id})), "timeUnixNano": NOON + total, "asInt": total});
        counter((0..10_002).map(point).collect())
    };
    let run = run(DELTA, &[scrape(5), scrape(8)]);
    assert_eq!((values(&run, "n", 1), values(&run, "n", 2)), (vec![3.0; 10_000], vec![5.0, 5.0, 8.0, 8.0]));
    assert!(run.warning("too_many_series").message.contains("4 data points"));
}

#[test]
fn an_exponential_histogram_that_grows_coarser_still_gives_deltas() {
    let scrape = |second: u64, scale: i32, offset: i32, counts: &[u64]| {
        let (count, positive) =
            (counts.iter().sum::<u64>(), json!({"offset": offset, "bucketCounts": counts}));
        let point = json!({"timeUnixNano": NOON + second * SECOND, "count": count, "scale": scale, "positive": positive});
        metrics_of(
            &json!([{"name": "n", "exponentialHistogram": {"aggregationTemporality": 2, "dataPoints": [point]}}]),
        )
    };
    // Buckets -1, 0, 1 and 2 become -1, 0, 0 and 1.
    let run = run(DELTA, &[scrape(0, 1, -1, &[1, 2, 3, 4]), scrape(1, 0, -1, &[1, 7, 4, 1])]);
    let Some(Data::ExponentialHistogram(data)) = &run.metrics()[0].data else { panic!("no histogram") };
    let buckets = data.data_points[0].positive.clone().unwrap();
    assert_eq!((data.data_points[0].count, buckets.offset, buckets.bucket_counts), (3, 0, vec![2, 0, 1]));
}

#[test]
fn metrics_that_cannot_be_combined_are_left_with_a_warning() {
    let config =
        "metrics_transform: {transforms: [{include: ., match_type: regexp, action: combine, new_name: all}]}";
    let gauge = |unit: &str| json!({"name": unit, "unit": unit, "gauge": {"dataPoints": [{"asInt": 1}]}});
    let run = run(config, &[metrics_of(&json!([gauge("s"), gauge("ms")]))]);
    assert_eq!(run.metrics().len(), 2);
    assert!(run.warning("transform_skipped").message.contains("type, unit and labels"));
}

#[test]
fn copies_of_copies_stop_at_the_limit() {
    let config = format!(
        "metrics_transform: {{transforms: [{}]}}",
        "{include: n, action: insert, new_name: n},".repeat(64)
    );
    let wide = metrics_of(
        &json!([{"name": "n", "description": "x".repeat(1 << 20), "gauge": {"dataPoints": [{}]}}]),
    );
    assert!(run(&config, &[wide]).warning("batch_failed").message.contains("limit of 256 MiB"));
}

#[test]
fn a_name_cannot_be_multiplied_without_bound() {
    let transform =
        format!("{{include: .+, match_type: regexp, action: update, new_name: '{}'}},", "$0".repeat(20_000));
    let config = format!("metrics_transform: {{transforms: [{transform}{transform}]}}");
    assert!(run(&config, &totals(0, &[(0, 1)])).warning("batch_failed").message.contains("limit of 256 MiB"));
}

#[test]
fn now_is_the_hosts_clock() {
    let mut run =
        Run::new("filter: {trace_conditions: ['Now() - span.end_time > Duration(\"1h\")']}", Options::new(1));
    for now in [NOON + 60 * SECOND, NOON + 7200 * SECOND] {
        run.send(&traces(vec![span(1, &json!({}))]), Some(now));
    }
    assert_eq!((run.total("spans_emitted_total"), run.total("spans_filtered_total")), (1, 1));
}

#[test]
fn what_a_filter_drops_is_booked() {
    let run = run("filter: {traces: {span: ['name == \"llm_request\"']}}", &vllm_traces());
    assert_eq!((run.total("spans_filtered_total"), run.total("spans_emitted_total")), (391, 408));
    assert_eq!((run.total("conditions_applied_total"), run.warnings()), (391, vec![]));
}

#[test]
fn a_filter_that_drops_everything_is_warned_of_until_something_passes() {
    let mut run = Run::new("filter: {traces: {span: ['attributes[\"env\"] != \"prod\"']}}", Options::new(1));
    run.send(&traces((0..100).map(|trace| span(trace, &json!({}))).collect()), None);
    assert!(run.warning("all_filtered").message.contains("dropped all of 100 spans"));
    run.send(&traces(vec![span(1, &json!({"env": "prod"}))]), None);
    assert_eq!((run.warnings(), run.news.last().unwrap().severity), (vec![], Severity::Cleared));
}

#[test]
fn hashes_are_the_collectors() {
    let run = run(
        "attributes: {actions: [{pattern: ., action: hash}]}",
        &[traces(vec![span(1, &json!({"a": "abc", "b": 1}))])],
    );
    let hashes = object(&run.spans()[0].attributes);
    assert_eq!(
        [&hashes["a"], &hashes["b"]].map(|hash| &hash.as_str().unwrap()[..8]),
        ["ba7816bf", "7c9fa136"]
    );
}

#[test]
fn from_context_gives_its_default_and_a_warning() {
    let config = "attributes: {actions: [{key: a, action: insert, from_context: metadata.tenant, default_value: none}]}";
    let run = run(config, &[traces(vec![span(1, &json!({}))])]);
    assert_eq!(object(&run.spans()[0].attributes), json!({"a": "none"}));
    assert_eq!(run.warnings()[0].code, "no_request_context");
}

#[test]
fn an_empty_pattern_is_no_pattern() {
    let config = r#"processors: {attributes: {actions: [{key: a, pattern: "", action: delete}]}}"#;
    let spans = run(config, &[traces(vec![span(1, &json!({"a": 1, "b": 2}))])]).spans();
    assert_eq!(object(&spans[0].attributes), json!({"b": 2}));
}
