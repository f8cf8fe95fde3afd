//! Prometheus text as an input format.

use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value::AsDouble;
use opentelemetry_proto::tonic::metrics::v1::{Metric, MetricsData};
use serde_json::json;
use spansieve::{Request, Signal};

use crate::build::SECOND;
use crate::files::{read, read_all};
use crate::run::{example, object, recording, run};

const NOTHING: &str = "processors: {}";

fn recorded_scrapes() -> Vec<Vec<u8>> {
    let names = (0..12).map(|number| format!("{number:02}")).chain(["12-after-restart".to_owned()]);
    names
        .map(|name| std::fs::read(example(&format!("recordings/vllm/scrapes/{name}.prom"))).unwrap())
        .collect()
}

fn metrics(request: &Request) -> Vec<Metric> {
    run(NOTHING, std::slice::from_ref(request)).metrics()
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
    let data: Vec<MetricsData> = run(NOTHING, &requests[..1]).decoded(Signal::Metrics);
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
