//! Kept spans say how many they stand for.

use super::*;

fn plain(count: u64) -> Vec<Span> {
    (0..count).map(|trace| timed(trace, 0, 1)).collect()
}

fn stated(state: &str, span: Span) -> Span {
    Span { trace_state: state.to_owned(), ..span }
}

#[test]
fn a_percentage_is_of_what_a_head_sampler_lets_through() {
    for mode in ["hash_seed", "proportional"] {
        let head = format!("probabilistic_sampler: {{sampling_percentage: 50, mode: {mode}}}");
        let run = run(
            &format!("processors: {{{head}, tail_sampling: {{policies: [{TENTH}]}}}}"),
            &[traces(plain(10_000))],
        );
        assert_near(run.spans().len() as f64, 500.0, 12.0);
        assert_near(estimate(&run), run.spans().len() as f64 * 20.0, 0.01);
    }
}

#[test]
fn a_threshold_that_the_trace_id_contradicts_still_gives_the_true_count() {
    let run = sample(&[TENTH], plain(4000).into_iter().map(|span| stated("ot=th:c", span)).collect());
    assert_near(estimate(&run), 16_000.0, 12.0);
}

#[test]
fn two_tail_samplers_multiply() {
    let half = format!("{{policies: [{}]}}", policy("p", "probabilistic", "sampling_percentage: 50"));
    let run = run(
        &format!("processors: {{tail_sampling: {half}, tail_sampling/2: {half}}}"),
        &[traces(plain(2000))],
    );
    assert_near(run.spans().len() as f64, 500.0, 12.0);
    assert!(run.spans().iter().all(|span| weight(span) == 4.0));
}

/// What becomes of the trace state of a span that every draw favours.
fn state(settings: &str, policies: &[&str], span: Span) -> String {
    let span = stated("a=b,ot=th:8;rv:ffffffffffffff;x:y", span);
    run(&sampler(settings, policies), &[traces(vec![span])]).spans().remove(0).trace_state
}

#[test]
fn the_lowest_threshold_counts_and_an_and_takes_the_highest() {
    let [half, quarter] =
        [50, 25].map(|n| policy(&format!("p{n}"), "probabilistic", &format!("sampling_percentage: {n}")));
    let both = policy("both", "and", &format!("and_sub_policy: [{half}, {quarter}]"));
    let limiter = policy("few", "rate_limiting", "spans_per_second: 9");
    let written = |threshold| format!("ot=rv:ffffffffffffff;{threshold}x:y,a=b");
    let (ok, untouched) = (|| timed(0, 0, 1), "a=b,ot=th:8;rv:ffffffffffffff;x:y");
    for settings in ["", "sample_on_first_match: true,"] {
        assert_eq!(state(settings, &[&quarter, &half], ok()), written("th:c;"));
        assert_eq!(state(settings, &[&both], ok()), written("th:e;"));
        assert_eq!(state(settings, &[&limiter, &quarter], ok()), written("th:e;"));
        assert_eq!(state(settings, &[&limiter], ok()), written(""));
        assert_eq!(state(settings, &[&quarter, ERRORS], failed(ok())), untouched);
    }
    assert_eq!(state("dry_run: true,", &[&half], ok()), untouched);
}

#[test]
fn a_note_names_each_policy_that_makes_the_probability_unknown() {
    let half = policy("half", "probabilistic", "sampling_percentage: 50");
    let salted = policy("p", "probabilistic", "sampling_percentage: 50, hash_salt: other");
    let composite = format!("max_total_spans_per_second: 99, composite_sub_policy: [{ALL}]");
    let drop = policy("p", "drop", &format!("drop_sub_policy: [{half}]"));
    let none = policy("none", "probabilistic", "sampling_percentage: 0.000001");
    for policies in [
        [ERRORS, &policy("p", "bytes_limiting", "bytes_per_second: 9999")],
        [ERRORS, &policy("p", "composite", &composite)],
        [ERRORS, &policy("p", "not", &format!("not_sub_policy: {half}"))],
        [&none, &salted],
        [ALL, &drop],
    ] {
        let run = sample(&policies, plain(50).into_iter().map(|span| stated("ot=th:0", span)).collect());
        assert!(
            run.spans().len() > 10 && run.spans().iter().all(|span| span.trace_state.is_empty()),
            "{policies:?}"
        );
        assert_eq!(run.warning("weight_unknown").subject, "p");
    }
    let rarely = policy("p", "drop", &format!("drop_sub_policy: [{half}, {ERRORS}]"));
    let run = sample(&[&rarely, TENTH], plain(500));
    assert!(!run.spans().is_empty() && run.spans().iter().all(|span| weight(span).round() == 10.0));
}

#[test]
fn a_late_span_has_its_trace_s_weight_and_a_late_match_has_none() {
    let mut run = live("", &[ERRORS, TENTH]);
    let spans = || plain(300).into_iter().map(|span| stated("ot=th:0", span));
    run.send(&traces(spans().collect()), at(0));
    run.tick(at(60));
    let by_chance = kept_ids(&run);
    run.send(&traces(spans().map(failed).collect()), at(60));
    assert_eq!(run.spans().len(), by_chance.len() + 300);
    for span in run.spans() {
        let expected = if by_chance.contains(&span.trace_id) { "ot=th:e6666666666666" } else { "" };
        assert_eq!(span.trace_state, expected);
    }
}
