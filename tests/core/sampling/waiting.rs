//! When traces are decided, and what becomes of spans that come too late or do not fit.

use spansieve::Pipeline;

use super::*;
use crate::run::config_error;

#[test]
fn a_trace_waits_from_its_first_span() {
    let mut run = live("decision_wait: 10s,", &[ERRORS]);
    run.send(&traces(vec![timed(0, 0, 1)]), at(0));
    run.send(&traces(vec![failed(timed(0, 0, 1))]), at(9));
    assert_eq!((run.spans().len(), run.total("spans_held")), (0, 2));
    run.tick(at(10));
    assert_eq!((run.spans().len(), run.total("spans_held")), (2, 0));
}

#[test]
fn a_root_span_brings_the_decision_forward_and_never_back() {
    let mut run = live("decision_wait: 10s, decision_wait_after_root_received: 2s,", &[ALL]);
    run.send(&traces(vec![child(timed(0, 0, 1)), timed(1, 0, 1)]), at(0));
    run.tick(at(2));
    assert_eq!(kept(&run), [1]);
    run.send(&traces(vec![timed(0, 0, 1)]), at(9));
    run.tick(at(10));
    assert_eq!(kept(&run), [0, 1]);
}

#[test]
fn a_clock_that_is_set_back_does_not_stall_decisions() {
    let mut run = live("decision_wait: 10s,", &[ALL]);
    run.send(&traces(vec![timed(0, 0, 1)]), at(3600));
    run.tick(at(0));
    assert!(kept(&run).is_empty());
    run.tick(at(10));
    assert_eq!(kept(&run), [0]);
}

#[test]
fn one_wild_timestamp_in_a_replay_decides_nothing() {
    let mut run = live("", &[ALL]);
    run.send(&traces(vec![timed(0, 0, 1)]), None);
    run.send(&traces(vec![timed(1, 0, 1), timed(2, 0, 9_000_000_000), timed(3, 0, 1)]), None);
    assert_eq!(run.total("spans_held"), 4);
}

#[test]
fn a_late_root_that_matches_a_policy_is_kept() {
    let mut run = live("decision_wait: 30s,", &[&policy("slow", "latency", "threshold_ms: 10000")]);
    run.send(&traces(vec![child(timed(0, 0, 50))]), at(0));
    run.send(&traces(vec![timed(0, 0, 50_000), child(timed(0, 49_000, 49_050))]), at(50));
    run.drain();
    assert_eq!(run.spans(), [timed(0, 0, 50_000)]);
    assert_eq!(run.total("spans_late_total"), 2);
    assert!(run.warning("late_spans").message.contains("decision_wait: 51s"));
    assert!(run.warnings().iter().all(|warning| warning.code != "zero_kept"));
}

#[test]
fn a_late_span_follows_its_trace() {
    let boring = "key: job, values: [boring]";
    let not_boring = policy("p", "string_attribute", &format!("{boring}, invert_match: true"));
    let drop =
        policy("d", "drop", &format!("drop_sub_policy: [{}]", policy("b", "string_attribute", boring)));
    let limiter = policy("p", "rate_limiting", "spans_per_second: 1, burst_capacity: 1");
    let slow = policy("p", "latency", "threshold_ms: 10000");
    let late = |policies: &[&str], late: Span| {
        let mut run = live("", policies);
        run.send(&traces(vec![failed(timed(0, 0, 1)), span(1, &json!({"job": "boring"}))]), at(0));
        run.tick(at(60));
        let before = run.spans().len();
        run.send(&traces(vec![late]), at(3600));
        run.drain();
        run.spans().len() - before
    };
    assert_eq!(late(&[ERRORS], timed(0, 0, 1)), 1);
    assert_eq!(late(&[ERRORS], timed(1, 0, 1)), 0);
    assert_eq!(late(&[ERRORS], failed(timed(1, 0, 1))), 1);
    assert_eq!(late(&[ERRORS, &drop], failed(timed(1, 0, 1))), 0, "a veto is final");
    assert_eq!(late(&[&not_boring], timed(1, 0, 1)), 0, "its trace was boring");
    assert_eq!(late(&[&limiter], timed(1, 0, 1)), 0, "its trace was refused");
    assert_eq!(late(&[&slow], timed(1, 3_600_000, 3_600_001)), 0, "it is not slow on its own");
}

#[test]
fn at_a_limit_traces_are_decided_early() {
    for (limit, cause) in
        [("num_traces: 10,", "num_traces"), ("max_waiting_bytes: 10500,", "max_waiting_bytes")]
    {
        let mut run = live(limit, &[ALL]);
        run.send(
            &traces((0..100).map(|trace| span(trace, &json!({"text": "x".repeat(950)}))).collect()),
            at(0),
        );
        assert_eq!(kept(&run), (0..90).collect::<Vec<_>>());
        assert_eq!(run.warning("decided_early").cause, cause);
        assert!(run.news.iter().any(|warning| warning.code == "decided_early"));
        run.drain();
        assert_eq!(run.total("spans_emitted_total"), 100);
    }
}

#[test]
fn an_endless_trace_is_decided_at_the_byte_limit_and_streams_on() {
    let mut run = live("max_waiting_bytes: 100000,", &[ALL]);
    for _ in 0..30 {
        run.send(&traces(vec![span(0, &json!({"text": "x".repeat(1000)})); 10]), at(0));
        assert!(run.total("traces_waiting_bytes") <= 100_000);
    }
    assert_eq!(run.spans().len(), 300);
}

#[test]
fn a_trace_over_the_size_limit_is_dropped_aloud() {
    let big = || span(0, &json!({"text": "x".repeat(600)}));
    let run = run(
        &sampler("maximum_trace_size_bytes: 1000,", &[ALL]),
        &[traces(vec![big(), big(), big(), timed(1, 0, 1)])],
    );
    assert_eq!((kept(&run), run.total("spans_sampled_out_total")), (vec![1], 3));
    assert!(run.warning("trace_too_large").message.starts_with("1 trace grew past"));
}

#[test]
fn a_large_drain_comes_in_several_calls() {
    let mut run = live("", &[ALL]);
    for batch in 0..4 {
        run.send(
            &traces((0..100).map(|n| span(batch * 100 + n, &json!({"text": "x".repeat(100_000)}))).collect()),
            at(0),
        );
    }
    let first = run.pipeline.drain(None);
    let bytes: usize = first.batches.iter().map(|batch| batch.payload.len()).sum();
    assert!(first.more && bytes < 18 << 20, "{bytes}");
    run.drain();
    assert_eq!((run.total("spans_emitted_total"), run.total("spans_held")), (400, 0));
}

#[test]
fn with_no_wait_nothing_is_held_and_later_parts_follow_a_keep() {
    let mut run = live("decision_wait: 0s,", &[ERRORS]);
    for (spans, out) in [
        (vec![timed(0, 0, 1)], 0),
        (vec![timed(0, 0, 1), failed(timed(0, 0, 1)), timed(1, 0, 1)], 2),
        (vec![timed(0, 0, 1)], 3),
    ] {
        run.send(&traces(spans), at(0));
        assert_eq!((run.spans().len(), run.total("spans_held")), (out, 0));
    }
    assert_eq!((run.total("traces_decided_total"), run.total("traces_kept_total")), (2, 1));
    assert_eq!(run.news.iter().map(|warning| warning.code.as_str()).collect::<Vec<_>>(), ["partial_traces"]);

    let whole = policy("p", "span_count", "min_spans: 2");
    assert!(
        config_error(&sampler("decision_wait: 0s,", &[&whole]))
            .message
            .contains("span_count needs whole traces")
    );
}

#[test]
fn a_host_that_cannot_hold_does_not_wait() {
    let mut options = Options::new(1);
    options.set_can_hold(false);
    let error = Pipeline::new(&sampler("decision_wait: 5s,", &[ALL]), &options).err().unwrap();
    assert!(error.message.contains("OpenTelemetry Collector"), "{error}");

    let mut run = Run::new(&sampler("", &[ALL]), options);
    run.send(&traces(vec![timed(0, 0, 1)]), at(0));
    assert_eq!(kept(&run), [0]);
}

#[test]
fn span_ingest_releases_a_trace_at_the_batch_that_matches() {
    let mut run = live("sampling_strategy: span-ingest,", &[ERRORS]);
    run.send(&traces(vec![timed(0, 0, 1), timed(1, 0, 1)]), at(0));
    run.send(&traces(vec![failed(timed(0, 0, 1))]), at(1));
    assert_eq!((run.spans().len(), run.total("spans_held")), (2, 1));
    run.tick(at(30));
    assert_eq!((run.spans().len(), run.total("spans_sampled_out_total")), (2, 1));
}

#[test]
fn the_collectors_tuning_options_are_taken_with_a_note() {
    let run = live(
        "expected_new_traces_per_sec: 10, num_shards: 4, decision_cache: {sampled_cache_size: 10},",
        &[ALL],
    );
    let notes: Vec<_> = run.report().warnings.into_iter().map(|note| note.subject).collect();
    assert_eq!(notes, ["expected_new_traces_per_sec", "num_shards"]);
    assert!(run.warnings().is_empty());
}

#[test]
fn under_span_ingest_a_trace_pushed_out_by_its_own_batch_is_still_evaluated() {
    let config = sampler("sampling_strategy: span-ingest, num_traces: 1,", &[ERRORS]);
    let spans = vec![failed(timed(0, 0, 1)), timed(1, 0, 1), failed(timed(2, 0, 1))];
    assert_eq!(kept(&run(&config, &[traces(spans)])), [0, 2]);
}

#[test]
fn a_replay_s_clock_recovers_from_a_stray_batch() {
    let config = sampler("decision_wait: 1s,", &[&policy("few", "rate_limiting", "spans_per_second: 1")]);
    for stray in [NOON + 70 * 365 * 86_400 * SECOND, u64::MAX] {
        let mut spans = Vec::from_iter((0..100).map(|trace| timed(trace, 0, 1 + trace * 2000)));
        spans[5].end_time_unix_nano = stray;
        let kept = kept(&run(&config, &Vec::from_iter(spans.into_iter().map(|span| traces(vec![span])))));
        assert!((25..100).all(|trace| kept.contains(&trace)), "{kept:?}");
    }
}

#[test]
fn in_a_replay_a_sender_whose_clock_is_wrong_cuts_no_other_trace() {
    let config = sampler("decision_wait: 30s,", &[ERRORS]);
    for (skew_ms, first) in [(180_000, 0), (180_000, 5), (-180_000, 0), (-180_000, 5)] {
        let mut batches = Vec::new();
        for second in (0..300).step_by(5) {
            let now: u64 = 500_000 + second * 1000;
            if second % 20 == first {
                let theirs = now.saturating_add_signed(skew_ms);
                let spans = vec![timed(1000 + second, theirs - 1, theirs)];
                batches.push(crate::build::traces_from(&json!({"service.name": "skewed"}), spans));
            }
            // Each trace fails 25 seconds after its first span.
            let ending = second.checked_sub(25).map(|trace| failed(timed(trace, now - 1, now)));
            batches.push(traces([child(timed(second, now - 1, now))].into_iter().chain(ending).collect()));
        }
        let mut run = Run::new(&config, Options::new(1));
        batches.iter().for_each(|batch| run.send(batch, None));
        assert!(run.total("traces_waiting") < 10, "the clock still runs");
        run.drain();
        assert_eq!((run.spans().len(), run.total("spans_late_total")), (110, 0), "{skew_ms} {first}");
    }
}

#[test]
fn a_replay_s_clock_runs_when_every_batch_has_a_new_sender() {
    let mut run = live("decision_wait: 30s,", &[ALL]);
    for minute in 0..10 {
        let spans = vec![timed(minute, minute * 60_000, minute * 60_000 + 1)];
        run.send(&crate::build::traces_from(&json!({"process.pid": minute}), spans), None);
    }
    assert_eq!(run.total("traces_waiting"), 1);
}
