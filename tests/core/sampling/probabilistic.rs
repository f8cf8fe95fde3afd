//! Hashes, thresholds and trace states. The expected values are the Collector's output.

use super::*;

/// Each id, the percentage from which the tail policy keeps it, and its `rv` with seeds 0 and 22.
const VECTORS: [(&str, f64, [&str; 2]); 5] = [
    ("4bf92f3577b34da6a3ce929d0e0e4736", 64.56, ["fdc80d0b42008d", "3e50158161306b"]),
    ("0af7651916cd43dd8448eb211c80319c", 20.22, ["886c204b10dde4", "f984040d03019e"]),
    ("5b8efff798038103d269b633813fc60c", 58.58, ["a480091545d6df", "ccd828a32a4cc9"]),
    ("00000000000000000000000000000001", 88.12, ["74f42e348fe2c2", "4b3c1e4893ed30"]),
    (HIGHEST, 9.28, ["aae80a44919545", "693000ed3b65b3"]),
];
const HIGHEST: &str = "ffffffffffffffffffffffffffffffff";

fn with_id(id: &str, state: &str) -> Span {
    Span { trace_id: hex::decode(id).unwrap(), trace_state: state.to_owned(), ..timed(0, 0, 1) }
}

fn head(settings: &str, spans: Vec<Span>) -> Run {
    run(&format!("processors: {{probabilistic_sampler: {{{settings}}}}}"), &[traces(spans)])
}

/// The trace state that the span comes out with, if it does.
fn state(settings: &str, id: &str, incoming: &str) -> Option<String> {
    head(settings, vec![with_id(id, incoming)]).spans().pop().map(|span| span.trace_state)
}

#[test]
fn the_tail_policy_has_the_collectors_hash() {
    for (id, from, _) in VECTORS {
        let keeps = |percent: f64| {
            sample(
                &[&policy("p", "probabilistic", &format!("sampling_percentage: {percent}"))],
                vec![with_id(id, "")],
            )
            .spans()
            .len()
        };
        assert_eq!((keeps(from - 0.01), keeps(from + 0.01)), (0, 1), "{id}");
    }
}

#[test]
fn hash_seed_mode_writes_the_collectors_randomness() {
    for (id, _, randomness) in VECTORS {
        for (seed, rv) in [0, 22].into_iter().zip(randomness) {
            assert_eq!(
                state(&format!("sampling_percentage: 100, hash_seed: {seed}"), id, ""),
                Some(format!("ot=rv:{rv};th:0"))
            );
        }
    }
    for (percent, th) in [(50, "8"), (10, "e668"), (1, "fd74")] {
        assert_eq!(
            state(&format!("sampling_percentage: {percent}"), VECTORS[0].0, ""),
            Some(format!("ot=rv:fdc80d0b42008d;th:{th}"))
        );
    }
}

#[test]
fn thresholds_are_rounded_as_the_collectors() {
    let percents = ["100", "99", "75", "50", "33.333333", "25", "10", "5", "1", "0.1", "0.01"];
    let thresholds = ["0", "028f6", "4", "8", "aaab", "c", "e666", "f3333", "fd70a", "ffbe77", "fff9724"];
    for (percent, th) in percents.into_iter().zip(thresholds) {
        assert_eq!(
            state(&format!("mode: proportional, sampling_percentage: {percent}"), HIGHEST, ""),
            Some(format!("ot=th:{th}"))
        );
    }
}

#[test]
fn an_earlier_sampler_is_built_on() {
    for (mode, percent, expected) in [
        ("proportional", 25, "ot=th:e,a=b"),
        ("equalizing", 25, "ot=th:c,a=b"),
        ("equalizing", 75, "ot=th:8,a=b"),
    ] {
        let settings = format!("mode: {mode}, sampling_percentage: {percent}");
        assert_eq!(state(&settings, HIGHEST, "a=b,ot=th:8").as_deref(), Some(expected));
    }
}

#[test]
fn priority_overrides_the_percentage() {
    let spans = || {
        one_each([
            json!({"sampling.priority": 0}),
            json!({"sampling.priority": "1"}),
            json!({"sampling.priority": -1}),
        ])
    };
    assert_eq!(kept(&head("sampling_percentage: 100", spans())), [1, 2]);
    assert_eq!(kept(&head("sampling_percentage: 0", spans())), [1]);
}

#[test]
fn the_default_mode_builds_on_an_earlier_sampler_too() {
    let spans = || {
        Vec::from_iter(
            (0..1000).map(|trace| Span { trace_state: "ot=th:0".to_owned(), ..timed(trace, 0, 1) }),
        )
    };
    assert_eq!(head("sampling_percentage: 100", spans()).spans(), spans());
    let half = head("sampling_percentage: 50", spans());
    assert_near(half.spans().len() as f64, 500.0, 10.0);
    assert!(half.spans().iter().all(|span| span.trace_state == "ot=th:8") && half.warnings().is_empty());
}

#[test]
fn log_records_without_a_trace_id_are_sampled_one_by_one() {
    let records = vec![json!({"body": {"stringValue": "the same"}}); 2000];
    let payload = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).to_string().into();
    let logs = [spansieve::Request {
        signal: spansieve::Signal::Logs,
        encoding: spansieve::Encoding::Json,
        payload,
    }];
    for mode in ["hash_seed", "proportional", "equalizing"] {
        let run = run(
            &format!("processors: {{probabilistic_sampler: {{sampling_percentage: 50, mode: {mode}}}}}"),
            &logs,
        );
        assert_near(run.logs().len() as f64, 1000.0, 8.0);
        assert!(
            run.logs().iter().all(|log| crate::run::object(&log.attributes)["sampling.threshold"] == "8")
        );
        assert!(run.warnings().is_empty());
    }
}

#[test]
fn spans_that_cannot_be_sampled_consistently_are_never_dropped_in_silence() {
    for (state, cause) in [("BAD", "bad_trace_state"), ("ot=th:ffffff", "inconsistent")] {
        let spans = || {
            Vec::from_iter(
                (0..1000).map(|trace| Span { trace_state: state.to_owned(), ..timed(trace, 0, 1) }),
            )
        };
        for (setting, expected) in [("", 500.0), ("fail_closed: true", 0.0), ("fail_closed: false", 1000.0)] {
            let run = head(&format!("sampling_percentage: 50, {setting}"), spans());
            assert_near(run.spans().len() as f64, expected, 10.0);
            assert_eq!(run.warning("cannot_sample").cause, cause);
        }
    }
}

#[test]
fn it_is_watched_without_false_alarms() {
    assert_eq!(head("", vec![timed(0, 0, 1)]).warning("zero_kept").cause, "no_budget");
    let tenth = "mode: proportional, sampling_percentage: 10";
    let one_large_trace = head(tenth, vec![with_id(VECTORS[3].0, ""); 500]);
    assert!(one_large_trace.spans().is_empty() && one_large_trace.warnings().is_empty());
    let sequential = head(tenth, (1..=100).map(|id| with_id(&format!("{id:032x}"), "")).collect());
    assert_eq!(sequential.warning("zero_kept").cause, "no_such_value");
}
