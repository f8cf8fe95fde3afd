use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::{
    Gauge, Histogram, HistogramDataPoint, Metric, MetricsData, NumberDataPoint, ResourceMetrics, ScopeMetrics,
};
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Request, Signal};

use crate::build::{attributes, protobuf};
use crate::run::{PASS_THROUGH, example, object, recording, run};

const GENAI: &str = "processors: {genai: }";

const SAME_MEANING: [(&str, &str); 3] = [
    ("vllm:time_to_first_token_seconds", "gen_ai.server.time_to_first_token"),
    ("vllm:request_time_per_output_token_seconds", "gen_ai.server.time_per_output_token"),
    ("vllm:e2e_request_latency_seconds", "gen_ai.server.request.duration"),
];

fn last_scrape() -> Vec<Request> {
    recording(Signal::Metrics, "vllm/metrics.jsonl").split_off(11)
}

fn point_of(metrics: &[Metric], name: &str) -> HistogramDataPoint {
    match &metrics.iter().find(|metric| metric.name == name).unwrap().data {
        Some(Data::Histogram(histogram)) => histogram.data_points[0].clone(),
        other => panic!("{other:?}"),
    }
}

/// Histograms, but gauges for names that end in `_created`.
fn scrape(names: &[&str], labels: &Value) -> Request {
    let metric = |name: &&str| {
        let data = if name.ends_with("_created") {
            Data::Gauge(Gauge { data_points: vec![NumberDataPoint::default()] })
        } else {
            let data_points =
                vec![HistogramDataPoint { attributes: attributes(labels), ..Default::default() }];
            Data::Histogram(Histogram { data_points, aggregation_temporality: 2 })
        };
        Metric { name: (*name).to_owned(), data: Some(data), ..Default::default() }
    };
    let scope_metrics =
        vec![ScopeMetrics { metrics: names.iter().map(metric).collect(), ..Default::default() }];
    let data =
        MetricsData { resource_metrics: vec![ResourceMetrics { scope_metrics, ..Default::default() }] };
    protobuf(Signal::Metrics, data.encode_to_vec())
}

fn names_after(request: Request) -> Vec<String> {
    run(GENAI, &[request]).metrics().into_iter().map(|metric| metric.name).collect()
}

#[test]
fn of_vllm_s_96_names_58_stay_and_3_are_added() {
    assert_eq!(run(PASS_THROUGH, &last_scrape()).metrics().len(), 96);
    let metrics = run("", &last_scrape()).metrics();
    let standard = metrics.iter().filter(|metric| metric.name.starts_with("gen_ai.")).count();
    assert_eq!((metrics.len() - standard, standard), (58, 3));
    assert!(metrics.iter().all(|metric| !metric.name.ends_with("_created")));
}

#[test]
fn the_standard_metrics_have_the_engine_s_figures_and_the_required_attributes() {
    let facts: Value =
        serde_json::from_slice(&std::fs::read(example("recordings/vllm/facts.json")).unwrap()).unwrap();
    let metrics = run(GENAI, &last_scrape()).metrics();
    for (own, standard) in SAME_MEANING {
        let (own_point, point) = (point_of(&metrics, own), point_of(&metrics, standard));
        let fact = &facts["metrics"]["last_scrape"]["histograms"][own];
        assert_eq!((json!(point.count), json!(point.sum)), (fact["count"].clone(), fact["sum"].clone()));
        assert_eq!(
            (&point.bucket_counts, &point.explicit_bounds),
            (&own_point.bucket_counts, &own_point.explicit_bounds)
        );
        let model = "HuggingFaceTB/SmolLM2-135M-Instruct";
        assert_eq!(object(&own_point.attributes), json!({"engine": "0", "model_name": model}));
        assert_eq!(
            object(&point.attributes),
            json!({"engine": "0", "gen_ai.request.model": model, "gen_ai.operation.name": "chat", "gen_ai.provider.name": "vllm"})
        );
    }
}

#[test]
fn units_are_filled_in_where_the_name_states_them() {
    let metrics = run(GENAI, &last_scrape()).metrics();
    for (name, unit) in [
        ("gen_ai.server.time_to_first_token", "s"),
        ("vllm:inter_token_latency_seconds", "s"),
        ("process_cpu_seconds_total", "s"),
        ("process_resident_memory_bytes", "By"),
        ("vllm:prompt_tokens_total", "{token}"),
        ("vllm:kv_cache_usage_perc", ""),
    ] {
        assert_eq!(metrics.iter().find(|metric| metric.name == name).unwrap().unit, unit, "{name}");
    }
}

#[test]
fn the_engine_s_own_names_can_be_turned_off() {
    let metrics = run("processors: {genai: {keep_engine_metrics: false}}", &last_scrape()).metrics();
    let has = |name: &str| metrics.iter().any(|metric| metric.name == name);
    assert!(SAME_MEANING.iter().all(|(own, standard)| !has(own) && has(standard)));
    assert_eq!(metrics.len(), 58);
}

#[test]
fn a_second_pass_changes_nothing() {
    let once = run(GENAI, &last_scrape()).batches;
    assert!(run(GENAI, &once).batches == once);
}

#[test]
fn other_engines_are_mapped_only_where_the_meaning_is_the_same() {
    for (own, standard) in [
        ("sglang:request_time_per_output_token_seconds", Some("gen_ai.server.time_per_output_token")),
        ("sglang:inter_token_latency_seconds", None),
        ("vllm_time_to_first_token_seconds", Some("gen_ai.server.time_to_first_token")),
        ("trtllm_e2e_request_latency_seconds", Some("gen_ai.server.request.duration")),
        ("dynamo_frontend_time_to_first_token_seconds", Some("gen_ai.server.time_to_first_token")),
        ("dynamo_frontend_inter_token_latency_seconds", None),
        ("tgi_request_duration", Some("gen_ai.server.request.duration")),
        ("tgi_request_mean_time_per_token_duration", None),
    ] {
        assert_eq!(
            names_after(scrape(&[own], &json!({}))),
            Vec::from_iter(standard.into_iter().chain([own]))
        );
    }
    let dynamo = scrape(&["dynamo_frontend_request_duration_seconds"], &json!({"model": "qwen"}));
    let point = point_of(&run(GENAI, &[dynamo]).metrics(), "gen_ai.server.request.duration");
    assert_eq!(object(&point.attributes)["gen_ai.request.model"], "qwen");
}

#[test]
fn a_gauge_that_is_not_a_creation_time_stays() {
    let names = ["vllm:x", "vllm:x_created", "orders_created"];
    assert_eq!(names_after(scrape(&names, &json!({}))), ["vllm:x", "orders_created"]);
    let not_an_engine = ["orders_total", "orders_created"];
    assert_eq!(names_after(scrape(&not_an_engine, &json!({}))), not_an_engine);
}

#[test]
fn added_points_do_not_hide_dropped_ones_in_the_books() {
    let names = ["vllm:time_to_first_token_seconds", "vllm:time_to_first_token_seconds_created"];
    let run = run(GENAI, &[scrape(&names, &json!({}))]);
    let books = ["received", "added", "filtered", "emitted"]
        .map(|entry| run.total(&format!("data_points_{entry}_total")));
    assert_eq!(books, [2, 1, 1, 2]);
}
