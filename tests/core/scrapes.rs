//! Prometheus text as an input format.

use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value::AsDouble;
use opentelemetry_proto::tonic::metrics::v1::{Metric, MetricsData};
use serde_json::{Value, json};
use spansieve::inspect::Inspection;
use spansieve::{Options, Request, Signal, files};

use crate::build::SECOND;
use crate::files::{case, read, read_all};
use crate::run::{PASS_THROUGH, example, object, recording, run};

fn recorded_scrapes() -> Vec<Vec<u8>> {
    let names = (0..12).map(|number| format!("{number:02}")).chain(["12-after-restart".to_owned()]);
    names
        .map(|name| std::fs::read(example(&format!("recordings/vllm/scrapes/{name}.prom"))).unwrap())
        .collect()
}

fn metrics(request: &Request) -> Vec<Metric> {
    run(PASS_THROUGH, std::slice::from_ref(request)).metrics()
}

/// Clears the start time and the time of each point, and returns the last of them.
fn take_times(metric: &mut Metric) -> (u64, u64) {
    macro_rules! take {
        ($data:expr) => {
            $data.data_points.iter_mut().fold((0, 0), |_, point| {
                (std::mem::take(&mut point.start_time_unix_nano), std::mem::take(&mut point.time_unix_nano))
            })
        };
    }
    match metric.data.as_mut().unwrap() {
        Data::Gauge(data) => take!(data),
        Data::Sum(data) => take!(data),
        Data::Histogram(data) => take!(data),
        Data::ExponentialHistogram(data) => take!(data),
        Data::Summary(data) => take!(data),
    }
}

#[test]
fn the_recorded_scrapes_give_the_recorded_metrics() {
    let (requests, errors) = read_all(recorded_scrapes().iter().map(Vec::as_slice));
    let expected = ["vllm/metrics.jsonl", "vllm/metrics-after-restart.jsonl"]
        .map(|path| recording(Signal::Metrics, path));
    assert_eq!((requests.len(), errors), (13, vec![]));
    for (request, expected) in requests.iter().zip(expected.concat()) {
        let (mut ours, mut theirs) = (metrics(request), metrics(&expected));
        // The scraper's own figures are not on the page.
        theirs.retain(|metric| metric.name != "up" && !metric.name.starts_with("scrape_"));
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.iter_mut().zip(&mut theirs) {
            let _ = (take_times(ours), take_times(theirs));
            assert_eq!(ours, theirs);
        }
    }
    let data: Vec<MetricsData> = run(PASS_THROUGH, &requests[..1]).decoded(Signal::Metrics);
    let resource = data[0].resource_metrics[0].resource.as_ref().unwrap();
    assert_eq!(object(&resource.attributes), json!({"service.name": "vllm"}));
}

#[test]
fn scrapes_keep_their_order_and_a_restart_shows_as_a_new_start_time() {
    let scrapes = recorded_scrapes();
    let (requests, _) = read_all(scrapes.iter().map(Vec::as_slice));
    let times: Vec<_> = requests.iter().map(|request| take_times(&mut metrics(request)[0])).collect();
    assert!(times.windows(2).all(|pair| pair[1].1 >= pair[0].1 + 15 * SECOND));
    assert!(times[..12].iter().all(|&(start, time)| start == 1_798_218_435_520_000_000 && start < time));
    assert!(times[12].0 == 1_798_218_897_130_000_000 && times[12].0 < times[12].1);
    assert!(read_all([&scrapes.concat()[..]]) == (requests, vec![]), "joined into one file");
}

#[test]
fn openmetrics_is_read_with_its_times() {
    let page = "# TYPE\u{a0}calls\u{a0}counter\r\n# HELP calls Two\\nlines.\r\n\
        calls_total{b=\"a \\\"}\\\\\",a=\"1\",empty=\"\",} 7 1700000000.5 # {trace_id=\"1\"} 1\r\n# EOF\r\nup NaN 1700000001000";
    let (requests, errors) = read(page.as_bytes());
    assert_eq!((requests.len(), errors), (2, vec![]));
    let [calls] = &metrics(&requests[0])[..] else { panic!() };
    assert_eq!((calls.name.as_str(), calls.description.as_str()), ("calls_total", "Two\nlines."));
    let Some(Data::Sum(sum)) = &calls.data else { panic!() };
    let point = &sum.data_points[0];
    assert_eq!((point.value, point.time_unix_nano), (Some(AsDouble(7.0)), 1_700_000_000_500_000_000));
    assert_eq!(object(&point.attributes), json!({"a": "1", "b": "a \"}\\"}));
    assert_eq!(take_times(&mut metrics(&requests[1])[0]).1, 1_700_000_001 * SECOND);
}

#[test]
fn bad_lines_and_cut_off_histograms_are_reported_and_the_rest_is_read() {
    let page = "a 1\nb{secret 2\nc secret\nd 4\n# TYPE e histogram\ne_bucket{le=\"1\"} 5\n";
    let (requests, errors) = read(page.as_bytes());
    assert_eq!(metrics(&requests[0]).iter().map(|metric| &metric.name).collect::<Vec<_>>(), ["a", "d"]);
    assert_eq!(
        errors,
        [
            r#"f:2: this line is not Prometheus text: expected labels as {name="value",...}"#,
            "f:3: this line is not Prometheus text: expected a number as the value",
            "f:6: the counts of this series of e are incomplete or do not add up",
        ]
    );
}

#[test]
fn a_series_with_several_points_keeps_its_type() {
    let (requests, errors) = read(b"# TYPE c counter\nc_total 1 1700000000\nc_total 2 1700000015\n# EOF\n");
    assert_eq!((requests.len(), errors), (2, vec![]));
    assert!(requests.iter().all(|request| matches!(metrics(request)[0].data, Some(Data::Sum(_)))));
}

fn inspect<'p>(pages: impl IntoIterator<Item = &'p Vec<u8>>) -> Value {
    let (requests, errors) = read_all(pages.into_iter().map(Vec::as_slice));
    assert_eq!(errors, []);
    let mut inspection = Inspection::new(None, &Options::new(1), 1.0).unwrap();
    requests.iter().for_each(|request| inspection.add(request).unwrap());
    serde_json::from_str(&inspection.finish().json).unwrap()
}

/// The requests and the restarts of each series of first tokens.
fn first_tokens(findings: &Value) -> Value {
    let all = findings["histograms"].as_array().unwrap().iter();
    all.filter(|series| series["is_first_token"] == true)
        .map(|series| json!([series["total"]["count"], series["restarts"]]))
        .collect()
}

fn page(start: Option<f64>, count: u64) -> Vec<u8> {
    let start = start.map(|start| format!("process_start_time_seconds {start}\n")).unwrap_or_default();
    let name = "vllm:time_to_first_token_seconds";
    format!(
        "{start}# TYPE {name} histogram\n{name}_bucket{{le=\"1\"}} 0\n{name}_bucket{{le=\"+Inf\"}} {count}\n"
    )
    .into()
}

#[test]
fn names_may_be_quoted() {
    let (requests, errors) = read(&case("quoted-names.prom"));
    let found = metrics(&requests[0]);
    let names: Vec<_> = found.iter().map(|metric| metric.name.as_str()).collect();
    assert_eq!((names, errors), (vec!["gen_ai.requests", "plain_total", "ok"], vec![]));
    let Some(Data::Sum(sum)) = &found[0].data else { panic!() };
    assert_eq!(object(&sum.data_points[0].attributes), json!({"service.name": "a"}));
    assert_eq!(metrics(&read("{\"día.1\"} 3".as_bytes()).0[0])[0].name, "día.1");
}

#[test]
fn the_headline_covers_all_engines_and_names_the_slow_one() {
    for (file, slow) in [("two-engines.prom", "engine=1,"), ("ray-vllm.prom", "ReplicaId=r1 ")] {
        let headline = &inspect([&case(file)])["headlines"][0];
        assert_eq!(headline["title"], "First-token p90 is 8.33 s since start");
        assert!(
            headline["detail"].as_str().unwrap().contains(&format!("The slowest is {slow}")),
            "{headline}"
        );
        assert_eq!(headline["needs_attention"], true);
    }
}

#[test]
fn a_quantile_in_the_open_bucket_is_a_lower_bound() {
    let findings = inspect([&page(None, 5)]);
    assert_eq!(findings["headlines"][0]["title"], "First-token p90 is over 1 s since start");
    assert_eq!(findings["histograms"][0]["total"]["past_last_bucket"], json!(["p50", "p90", "p99"]));
}

#[test]
fn scrapes_of_two_servers_are_no_restarts() {
    let pages = ["1a", "1b", "2a", "2b", "3a", "3b"].map(|name| case(&format!("two-servers/{name}.prom")));
    for findings in [inspect(&pages), inspect(pages.iter().rev()), inspect([&pages.concat()])] {
        assert_eq!(first_tokens(&findings), json!([[1030, 0], [530, 0]]));
    }
    // Replicas that started in the same second, of which the second then restarts.
    let (a, b, b_again) = (Some(1797940000.25), Some(1797940000.75), Some(1797940900.5));
    let pages = [(a, 100), (b, 50), (a, 110), (b, 60), (a, 120), (b_again, 5), (a, 130), (b_again, 7)];
    assert_eq!(
        first_tokens(&inspect(&pages.map(|(start, count)| page(start, count)))),
        json!([[130, 0], [67, 1]])
    );
}

#[test]
fn scrapes_in_any_order_give_the_same_totals() {
    let mut scrapes = recorded_scrapes();
    let expected = inspect(&scrapes);
    assert_eq!(first_tokens(&expected), json!([[395 + 11, 1]]));
    assert!(inspect(scrapes.iter().rev()) == expected);
    fastrand::Rng::with_seed(1).shuffle(&mut scrapes[..12]);
    assert!(inspect(&scrapes) == expected);

    let too_many_to_sort: Vec<_> = (1..=400).rev().map(|count| page(Some(1797940000.0), count)).collect();
    assert_eq!(first_tokens(&inspect(&too_many_to_sort)), json!([[400, 0]]));
}

#[test]
fn counts_that_keep_falling_in_pages_with_no_start_time_get_a_warning() {
    let pages = [100, 50, 110, 60].map(|count| page(None, count));
    let mut records = files::read(pages.iter().map(|page| ("f".to_owned(), &page[..])));
    assert_eq!(records.by_ref().flatten().count(), 4);
    assert_eq!(records.notes()[0].code, "scrapes_ambiguous");
}

#[test]
fn rays_names_for_vllms_metrics_are_read_as_vllms() {
    let normalized = run("", &read_all([&case("ray-vllm.prom")[..]]).0);
    assert!(normalized.metrics().iter().any(|metric| metric.name == "gen_ai.server.time_to_first_token"));
    let data: Vec<MetricsData> = normalized.decoded(Signal::Metrics);
    let resource = data[0].resource_metrics[0].resource.as_ref().unwrap();
    assert_eq!(object(&resource.attributes)["service.name"], "vllm");
}
