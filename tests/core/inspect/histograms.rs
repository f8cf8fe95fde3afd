use serde_json::{Value, json};
use spansieve::{Encoding, Request, Signal};

use super::{assert_close, inspect, list, recorded};
use crate::run::recording;

const FIRST_TOKEN: &str = "vllm:time_to_first_token_seconds";

/// Compares one part of every histogram with the facts, which name a series by its HTTP labels.
fn assert_all(findings: &Value, part: &str, facts: &Value) {
    for histogram in list(&findings["histograms"]) {
        let [name, handler] = [&histogram["name"], &histogram["attributes"]["handler"]].map(Value::as_str);
        let labels = handler.map(|handler| format!("{{handler={handler},method=POST}}")).unwrap_or_default();
        let expected = &facts["histograms"][format!("{}{labels}", name.unwrap())];
        for field in ["count", "sum", "p50", "p90", "p99"] {
            assert_close(&histogram[part][field], expected[field].clone());
        }
    }
    assert_eq!(list(&findings["histograms"]).len(), facts["histograms"].as_object().unwrap().len());
}

/// The findings on one series, whose points are a second apart.
fn series(kind: &str, temporality: u8, points: &[Value]) -> Value {
    let request = |(index, point): (usize, &Value)| {
        let mut point = point.clone();
        point["timeUnixNano"] = json!((index + 100) * 1_000_000_000);
        let metric =
            json!({"name": "wait", kind: {"aggregationTemporality": temporality, "dataPoints": [point]}});
        let payload =
            json!({"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]}).to_string().into();
        Request { signal: Signal::Metrics, encoding: Encoding::Json, payload }
    };
    inspect(&points.iter().enumerate().map(request).collect::<Vec<_>>())["histograms"][0].take()
}

fn point(bounds: &[f64], counts: &[u64]) -> Value {
    json!({"explicitBounds": bounds, "bucketCounts": counts, "count": counts.iter().sum::<u64>()})
}

#[test]
fn totals_and_the_latest_window_are_as_recorded() {
    let (facts, scrapes) = (recorded("vllm/facts.json"), recording(Signal::Metrics, "vllm/metrics.jsonl"));
    // Given twice, as overlapping files would: old points must not look like a restart.
    let findings = inspect(&[scrapes.clone(), scrapes].concat());
    assert_all(&findings, "total", &facts["metrics"]["last_scrape"]);
    assert_all(&findings, "last_window", &facts["metrics"]["last_window"]);
    assert_eq!(findings["headlines"][0]["title"], "First-token p90 is 2.92 s in the latest window");
}

#[test]
fn a_restart_adds_to_the_total_and_starts_a_window() {
    let facts = &recorded("vllm/facts.json")["metrics"];
    let files = ["vllm/metrics.jsonl", "vllm/metrics-after-restart.jsonl"];
    let findings = inspect(&files.map(|file| recording(Signal::Metrics, file)).concat());
    assert_all(&findings, "last_window", &facts["after_restart"]);
    let first = &findings["histograms"][0];
    assert_eq!(
        json!([first["name"], first["restarts"], first["total"]["count"]]),
        json!([FIRST_TOKEN, 1, 395 + 11])
    );
}

#[test]
fn one_cumulative_point_has_no_window_and_an_idle_window_has_no_quantiles() {
    let only = point(&[1.0, 2.0], &[0, 4, 0]);
    let once = series("histogram", 2, std::slice::from_ref(&only));
    assert_eq!((&once["total"]["p50"], &once["last_window"]), (&json!(1.5), &Value::Null));
    let idle = &series("histogram", 2, &[only.clone(), only])["last_window"];
    assert_eq!((&idle["count"], &idle["p50"]), (&json!(0), &Value::Null));
}

#[test]
fn a_restart_shows_in_a_shrunken_bucket_or_a_new_start_though_the_count_grew() {
    let shrunken = [point(&[1.0], &[1, 3]), point(&[1.0], &[5, 1])];
    let mut restarted = [point(&[1.0], &[1, 3]), point(&[1.0], &[3, 3])];
    restarted[0]["startTimeUnixNano"] = json!(1);
    restarted[1]["startTimeUnixNano"] = json!(100_500_000_000u64);
    for points in [shrunken, restarted] {
        let found = series("histogram", 2, &points);
        assert_eq!(json!([found["total"]["count"], found["last_window"]["count"]]), json!([10, 6]));
    }
}

#[test]
fn deltas_add_up_on_the_bounds_that_they_share() {
    let found =
        series("histogram", 1, &[point(&[1.0, 2.0, 4.0], &[2, 2, 0, 0]), point(&[2.0, 4.0], &[4, 2, 0])]);
    assert_close(&found["total"]["p50"], 2.0 * 5.0 / 8.0);
    assert_close(&found["total"]["p90"], 3.0);
    assert_eq!(found["last_window"]["count"], 6);
}

#[test]
fn an_exponential_histogram_may_rescale() {
    let point = |scale, offset, counts: &[u64]| json!({"scale": scale, "count": counts.iter().sum::<u64>(), "positive": {"offset": offset, "bucketCounts": counts}});
    // Four values from 2 to 4, and then two more from 4 to 8.
    let found = series("exponentialHistogram", 2, &[point(1, 2, &[1, 3]), point(0, 1, &[4, 2])]);
    assert_eq!(json!([found["restarts"], found["total"]["count"]]), json!([0, 6]));
    assert_close(&found["last_window"]["p50"], 4.0 * 2f64.sqrt());
}

#[test]
fn two_workers_of_one_service_are_two_series() {
    let report = |(second, (pid, count)): (u64, (u8, u64))| {
        let mut point = point(&[1.0], &[count, 0]);
        point["timeUnixNano"] = json!(second * 1_000_000_000);
        let metric =
            json!({"name": "wait", "histogram": {"aggregationTemporality": 2, "dataPoints": [point]}});
        let resource = json!({"attributes": [{"key": "process.pid", "value": {"intValue": pid}}]});
        let group = json!({"resource": resource, "scopeMetrics": [{"metrics": [metric]}]});
        let payload = json!({"resourceMetrics": [group]}).to_string().into();
        Request { signal: Signal::Metrics, encoding: Encoding::Json, payload }
    };
    let findings = inspect(&(1..).zip([(7, 50), (8, 3), (7, 51), (8, 5)]).map(report).collect::<Vec<_>>());
    let totals: Vec<_> =
        list(&findings["histograms"]).iter().map(|series| &series["total"]["count"]).collect();
    assert_eq!(totals, [51, 5]);
}

#[test]
fn a_label_that_holds_content_is_not_quoted() {
    let mut point = point(&[1.0], &[1, 0]);
    point["attributes"] = json!([{"key": "gen_ai.prompt", "value": {"stringValue": "SECRET"}}]);
    let label = series("histogram", 2, &[point])["attributes"]["gen_ai.prompt"].take();
    assert!(label.as_str().unwrap().starts_with("(content "), "{label}");
}
