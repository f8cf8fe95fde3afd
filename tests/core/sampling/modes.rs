//! Every policy in every mode.

use spansieve::Pipeline;

use super::*;
use crate::run::vllm_traces;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    WholeTrace,
    SpanIngest,
    NoWait,
    /// The trace was decided on a plain first span, and the others come after that.
    LateSpan,
}

/// Which traces a policy keeps, when every tenth is marked.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Keeps {
    Marked,
    Unmarked,
    All,
    /// So many, give or take a third. If they have weights, those are for all the traces.
    About(u32),
    Refused,
}

const TRACES: u64 = 500;

/// A marked trace has all that a policy can look for.
fn spans(trace: u64) -> Vec<Span> {
    if !trace.is_multiple_of(10) {
        return vec![Span { span_id: vec![1; 8], ..timed(trace, 0, 10) }];
    }
    let marks = json!({"n": 7, "s": "x", "b": true, "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 900});
    let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "t", "gen_ai.tool.call.arguments": "{}"});
    let marked = |(own, id): (&Value, u8)| Span {
        span_id: vec![id; 8],
        trace_state: "a=1".to_owned(),
        flags: 1,
        ..failed(with(timed(trace, 0, 5000 + trace), own))
    };
    [&marks, &tool, &tool, &tool].into_iter().zip(1..).map(marked).collect()
}

fn outcome(policies: &[&str], mode: Mode, expected: Keeps) {
    let settings = match mode {
        Mode::SpanIngest => "sampling_strategy: span-ingest,",
        Mode::NoWait => "decision_wait: 0s,",
        _ => "",
    };
    let config = sampler(settings, policies).replace("{tail_sampling", "{genai: , tail_sampling");
    let context = format!("{mode:?}: {config}");
    assert_eq!(Pipeline::new(&config, &Options::new(1)).is_err(), expected == Keeps::Refused, "{context}");
    if expected == Keeps::Refused {
        return;
    }
    let mut run = Run::new(&config, Options::new(1));
    if mode == Mode::LateSpan {
        run.send(&traces((0..TRACES).map(|trace| timed(trace, 0, 10 + trace % 10)).collect()), at(0));
        run.drain();
        run.batches.clear();
    }
    run.send(&traces((0..TRACES).flat_map(spans).collect()), at(60));
    run.drain();
    let (kept, all) = (kept(&run), 0..TRACES);
    match expected {
        Keeps::Marked => assert_eq!(kept, Vec::from_iter(all.filter(|trace| trace % 10 == 0)), "{context}"),
        Keeps::Unmarked => assert_eq!(kept, Vec::from_iter(all.filter(|trace| trace % 10 != 0)), "{context}"),
        Keeps::About(count) => {
            assert!(kept.len().abs_diff(count as usize) <= count as usize / 3, "{} in {context}", kept.len())
        }
        _ => assert_eq!(kept, Vec::from_iter(all), "{context}"),
    }
    if mode != Mode::LateSpan {
        assert_eq!(
            run.spans().len(),
            kept.iter().map(|&trace| spans(trace).len()).sum::<usize>(),
            "{context}"
        );
    }
}

#[test]
fn every_policy_in_every_mode() {
    use Keeps::*;
    let flag = policy("b", "boolean_attribute", "key: b, value: true");
    let composite = format!("max_total_spans_per_second: 80, composite_sub_policy: [{flag}]");
    for (kind, settings, expected) in [
        ("always_sample", "", [All; 4]),
        ("probabilistic", "sampling_percentage: 20", [About(100); 4]),
        ("adaptive", "spans_per_second: 9999", [All; 4]),
        ("latency", "threshold_ms: 1000", [Marked; 4]),
        ("numeric_attribute", "key: n, min_value: 5", [Marked; 4]),
        ("string_attribute", "key: s, values: [x]", [Marked; 4]),
        ("boolean_attribute", "key: b, value: true", [Marked; 4]),
        ("status_code", "status_codes: [ERROR]", [Marked; 4]),
        ("trace_state", "key: a, values: ['1']", [Marked; 4]),
        ("trace_flags", "", [Marked; 4]),
        ("ottl_condition", "span: ['attributes[\"n\"] == 7']", [Marked; 4]),
        // Late, there are also the tenth whose first span was the slowest.
        ("slowest", "percent: 10", [Marked, Marked, Marked, About(100)]),
        // One late span is not three.
        ("span_count", "min_spans: 3", [Marked, Refused, Refused, About(0)]),
        ("genai_usage", "min_tokens: 500", [Marked, Refused, Refused, Marked]),
        ("tool_loop", "", [Marked, Refused, Refused, Marked]),
        ("rate_limiting", "spans_per_second: 50", [About(80), Refused, About(80), About(100)]),
        ("bytes_limiting", "bytes_per_second: 9999999", [All, Refused, All, All]),
        ("composite", &composite, [About(20), About(20), About(20), Marked]),
        ("and", &format!("and_sub_policy: [{flag}, {ERRORS}]"), [Marked; 4]),
        // A trace that was kept stays kept.
        ("not", &format!("not_sub_policy: {flag}"), [Unmarked, Unmarked, Unmarked, All]),
        ("drop", &format!("drop_sub_policy: [{flag}]"), [Unmarked, Unmarked, Unmarked, All]),
    ] {
        let own = policy("p", kind, settings);
        let policies = if kind == "drop" { vec![&own, ALL] } else { vec![own.as_str()] };
        for (mode, expected) in
            [Mode::WholeTrace, Mode::SpanIngest, Mode::NoWait, Mode::LateSpan].into_iter().zip(expected)
        {
            outcome(&policies, mode, expected);
        }
    }
}

#[test]
fn slowest_keeps_its_share_of_a_stream_in_every_mode() {
    for settings in ["", "sampling_strategy: span-ingest,", "decision_wait: 0s,"] {
        let mut run = live(settings, &[&policy("p", "slowest", "percent: 5")]);
        let mut random = fastrand::Rng::with_seed(1);
        for second in 0..100 {
            run.send(
                &traces((0..100).map(|n| timed(second * 100 + n, 0, random.u64(1..9000))).collect()),
                at(second),
            );
        }
        run.drain();
        assert_near(run.spans().len() as f64, 500.0, 10.0);
    }
}

#[test]
fn slowest_ranks_a_burst_against_the_traces_that_wait_with_it() {
    let run = run(&sampler("", &[&policy("p", "slowest", "percent: 10")]), &vllm_traces());
    // Of 404. Ranked against earlier traces alone, over a quarter would be kept.
    assert!((40..60).contains(&run.total("traces_kept_total")));
}

#[test]
fn slowest_is_not_ranked_against_traces_that_it_is_never_asked_about() {
    let (slowest, real) =
        (policy("p", "slowest", "percent: 10"), policy("real", "latency", "threshold_ms: 5"));
    let checks = policy(
        "d",
        "drop",
        &format!("drop_sub_policy: [{}]", policy("n", "not", &format!("not_sub_policy: {real}"))),
    );
    let spans =
        || (0..2000).map(|trace| timed(trace, 0, if trace % 4 == 0 { 100 + trace * 37 % 1000 } else { 1 }));
    for policies in [
        [&checks, &slowest].as_slice(),
        &[&policy("a", "and", &format!("and_sub_policy: [{real}, {slowest}]"))],
    ] {
        let policies = Vec::from_iter(policies.iter().map(|own| own.as_str()));
        assert_near(sample(&policies, spans().collect()).spans().len() as f64, 50.0, 10.0);
    }
}

#[test]
fn a_slow_root_that_comes_late_is_kept_in_its_group() {
    for group_by in ["", "group_by: [service.name]", "group_by: [model]"] {
        let mut run =
            live("decision_wait: 30s,", &[&policy("p", "slowest", &format!("percent: 5, {group_by}"))]);
        let call = |trace| child(with(timed(trace, 0, 100 + trace), &json!({"model": "m"})));
        run.send(&traces((0..200).map(call).collect()), at(0));
        run.send(&traces(vec![timed(7, 0, 120_000)]), at(120));
        assert!(run.spans().contains(&timed(7, 0, 120_000)), "{group_by}");
    }
}

#[test]
fn under_span_ingest_chance_waits_so_that_weights_stay_true() {
    let mut run = live("sampling_strategy: span-ingest,", &[ERRORS, TENTH]);
    run.send(&traces((0..300).map(|trace| timed(trace, 0, 1)).collect()), at(0));
    run.send(&traces((0..300).map(|trace| failed(child(timed(trace, 0, 1)))).collect()), at(1));
    assert_eq!(estimate(&run), 600.0);
}
