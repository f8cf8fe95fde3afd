//! The counts balance, whatever the config and whatever the host does.

use fastrand::Rng;
use spansieve::{Encoding, Signal};

use super::*;
use crate::build::traces_from;

fn random_config(random: &mut Rng) -> String {
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let settings = [
        pick(&["", "decision_wait: 0s,", "decision_wait: 3s,", "sampling_strategy: span-ingest,"]),
        pick(&["", "num_traces: 1,", "num_traces: 7,", "max_waiting_bytes: 3000,"]),
        pick(&[
            "",
            "",
            "decision_wait_after_root_received: 1s,",
            "maximum_trace_size_bytes: 2000,",
            "dry_run: true,",
            "decision_wait_after_idle: 2s,",
        ]),
        pick(&["", "keep_together: n,", "keep_together: pod,"]),
    ];
    let policies = [
        pick(&[ALL, ERRORS, "{name: top, type: slowest, slowest: {percent: 30, group_by: [pod]}}"]),
        pick(&[
            "{name: fill, type: adaptive, adaptive: {spans_per_second: 1, group_by: [n]}}",
            "{name: few, type: rate_limiting, rate_limiting: {spans_per_second: 1}}",
            "{name: half, type: probabilistic, probabilistic: {sampling_percentage: 50}}",
            "{name: veto, type: drop, drop: {drop_sub_policy: [{type: numeric_attribute, numeric_attribute: {key: n, max_value: 1}}]}}",
        ]),
    ];
    let policies = policies
        .map(|own| if own.contains("rate_lim") && settings[0].contains("ingest") { TENTH } else { own });
    let before = pick(&["", "probabilistic_sampler: {sampling_percentage: 70},"]);
    let after = pick(&[
        "",
        "filter: {traces: {span: ['attributes[\"n\"] == 3']}}",
        "transform: {error_mode: propagate, trace_statements: ['set(span.attributes[\"x\"], 1 / (span.attributes[\"n\"] - 5))']}",
        "tail_sampling/again: {decision_wait: 2s, policies: [{name: slow, type: latency, latency: {threshold_ms: 500}}]}",
    ]);
    format!(
        "processors: {{{before} tail_sampling: {{{} policies: [{}]}}, {after}}}",
        settings.join(" "),
        policies.join(", ")
    )
}

/// Returns the number of spans sent.
fn random_call(run: &mut Run, random: &mut Rng, now: Option<u64>, sent: u64) -> u64 {
    match random.u8(..12) {
        0 => run.drain(),
        1 | 2 => run.tick(now),
        3 => assert!(run.pipeline.process(Signal::Traces, Encoding::Protobuf, b"\x0a\x05ab", None).is_err()),
        _ => {
            let count = random.u64(..12);
            let spans = (0..count).map(|n| {
                let attributes = json!({"n": random.u8(..20), "text": "x".repeat(random.usize(..600))});
                let span = Span {
                    span_id: (sent + n + 1).to_be_bytes().to_vec(),
                    ..timed(random.u64(..40), 0, random.u64(..1000))
                };
                let span = Span { attributes: crate::build::attributes(&attributes), ..span };
                [child, child, failed, std::convert::identity][random.usize(..4)](span)
            });
            let spans = spans.collect();
            run.send(&traces_from(&json!({"pod": random.u8(..3)}), spans), now);
            return count;
        }
    }
    0
}

fn random_run(seed: u64, hash_seed: u64) -> Run {
    let mut random = Rng::with_seed(seed);
    let config = random_config(&mut random);
    let mut options = Options::new(hash_seed);
    options.set_max_batch_bytes(random.usize(500..5000));
    let mut run = Run::new(&config, options);
    let (mut sent, mut clock) = (0, NOON);
    for _ in 0..40 {
        clock = clock + random.u64(..4 * SECOND) - if random.u8(..20) == 0 { 600 * SECOND } else { 0 };
        sent += random_call(&mut run, &mut random, (!seed.is_multiple_of(4)).then_some(clock), sent);
        let report = run.report();
        let gone = ["emitted_total", "sampled_out_total", "filtered_total", "failed_total", "held"];
        let gone: f64 = gone.iter().map(|name| report.total(&format!("spans_{name}"))).sum();
        assert_eq!((report.total("spans_received_total"), gone), (sent as f64, sent as f64), "{config}");
    }
    run.drain();
    let ids: BTreeSet<_> = run.spans().into_iter().map(|span| span.span_id).collect();
    assert_eq!(
        (ids.len() as u64, run.spans().len() as u64),
        (run.total("spans_emitted_total"), ids.len() as u64),
        "{config}"
    );
    assert_eq!((run.total("spans_held"), run.total("traces_waiting")), (0, 0), "{config}");
    assert!(run.total("traces_waiting_bytes") < 50, "only the last resource stays: {config}");
    assert_eq!(
        run.total("spans_failed_total") > 0,
        run.news.iter().any(|warning| warning.code == "batch_failed"),
        "{config}"
    );
    let may_lose = ["veto", "maximum_trace", "probabilistic_sampler", "filter", "transform", "again"];
    if config.contains("always_sample") && !may_lose.iter().any(|word| config.contains(word)) {
        assert_eq!(ids.len() as u64, sent, "{config}");
    }
    run
}

#[test]
fn the_counts_balance_under_random_batches_ticks_limits_and_drains() {
    for seed in 0..200 {
        random_run(seed, 1);
    }
}

#[test]
fn output_does_not_depend_on_the_seed() {
    for seed in 0..20 {
        let [a, b] = [1, 2].map(|hash_seed| random_run(seed, hash_seed));
        assert!(a.batches == b.batches && a.news == b.news && a.report() == b.report(), "case {seed}");
    }
}
