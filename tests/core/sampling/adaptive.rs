//! `adaptive` holds a budget, shares it fairly and gives true weights.

use super::*;
use crate::run::{config_error, object};

const WAIT: &str = "decision_wait: 2s,";

fn adaptive(budget: u32) -> String {
    policy("fill", "adaptive", &format!("spans_per_second: {budget}, group_by: [model]"))
}

/// Sends what `traffic` gives for each second, a batch every `period` seconds. Returns the spans sent on by
/// the end of each second.
fn stream(run: &mut Run, seconds: u64, period: u64, traffic: impl Fn(u64) -> Vec<Span>) -> Vec<f64> {
    let (mut batch, mut sent) = (Vec::new(), 0.0);
    let one = |second| {
        batch.extend(traffic(second));
        if second % period == 0 {
            run.send(&traces(std::mem::take(&mut batch)), at(second));
        }
        if second % 10 == 0 {
            run.tick(at(second));
            sent = run.total("spans_emitted_total") as f64;
        }
        sent
    };
    (0..=seconds).map(one).collect()
}

fn calls(second: u64, count: u64, model: impl Fn(u64) -> Value) -> Vec<Span> {
    (0..count).map(|n| span(second * 1000 + n, &json!({"model": model(n)}))).collect()
}

#[test]
fn from_a_cold_start_it_keeps_to_the_budget_with_true_weights() {
    let fifth = policy("fifth", "probabilistic", "sampling_percentage: 5");
    for (settings, period, groups, spans_a_trace) in [
        (WAIT, 1, 1, 1),
        (WAIT, 5, 7, 2),
        (WAIT, 30, 3, 1),
        ("decision_wait: 0s,", 1, 400, 1),
        (WAIT, 1, 9000, 1),
    ] {
        let mut run = live(settings, &[&adaptive(4), ERRORS, &fifth]);
        let traffic = |second| {
            let mut spans = calls(second, 20 / spans_a_trace, |n| json!((second * 20 + n) % groups));
            if second % 2 == 0 {
                spans[0] = failed(spans[0].clone());
            }
            spans.into_iter().flat_map(|span| vec![span; spans_a_trace as usize]).collect()
        };
        stream(&mut run, 300, period, traffic);
        run.drain();
        assert_near(run.spans().len() as f64, 1200.0, 12.0);
        assert_near(estimate(&run), 6000.0, 15.0);
        assert!(
            run.warnings().iter().all(|warning| warning.code == "too_many_groups"),
            "{:?}",
            run.warnings()
        );
        let rows = run.report().counters.into_iter().filter(|row| row.name == "adaptive_group_probability");
        assert!(rows.count() <= 501);
    }
}

#[test]
fn a_batch_gets_the_budget_of_the_time_that_it_took_to_fill() {
    let config = sampler("", &[&adaptive(4)]);
    for seconds_a_batch in [5, 60, 300] {
        let spans: Vec<_> = (0..6000).map(|n| timed(n, n * 50, n * 50 + 10)).collect();
        let batches: Vec<_> = spans.chunks(20 * seconds_a_batch).map(|own| traces(own.to_vec())).collect();
        let run = run(&config, &batches);
        assert_near(run.spans().len() as f64, 1200.0, 10.0);
        assert_near(estimate(&run), 6000.0, 10.0);
    }
}

#[test]
fn it_settles_within_a_minute_of_a_tenfold_step() {
    let mut run = live(WAIT, &[&adaptive(10)]);
    let rate = |second| if (60..150).contains(&second) { 150 } else { 15 };
    let sent = stream(&mut run, 240, 1, |second| calls(second, rate(second), |_| json!("m")));
    for end in [60, 150, 240] {
        assert_near(sent[end] - sent[end - 30], 300.0, 15.0);
    }
}

#[test]
fn a_rare_group_is_not_drowned_and_each_group_s_rate_is_reported() {
    let mut run = live(WAIT, &[&adaptive(9)]);
    let model = |n| json!(["rare", "middling", "busy"][usize::from(n > 0) + usize::from(n > 10)]);
    stream(&mut run, 200, 1, |second| calls(second, 50, model));
    run.drain();
    let (spans, report) = (run.spans(), run.report());
    for (model, sent, expected) in
        [("rare", 201.0, 201.0), ("middling", 2010.0, 800.0), ("busy", 7839.0, 800.0)]
    {
        let kept = spans.iter().filter(|span| object(&span.attributes)["model"] == model).count() as f64;
        assert_near(kept, expected, 12.0);
        let row =
            |name| report.counters.iter().find(|row| row.name == name && row.label("group") == Some(model));
        assert_eq!(row("adaptive_group_spans_total").unwrap().value, sent);
        assert_eq!(row("adaptive_group_kept_spans_total").unwrap().value, kept);
        assert_near(row("adaptive_group_probability").unwrap().value, expected / sent, 35.0);
    }
}

#[test]
fn whole_conversations_fit_in_the_budget() {
    let mut run = live("keep_together: chat,", &[&adaptive(5), ERRORS]);
    let turn = |second: u64, n: u64| {
        let span =
            span(second * 1000 + n, &json!({"model": "m", "chat": (100 + second - n / 5 * 20) * 5 + n % 5}));
        if n == 19 && second.is_multiple_of(4) { failed(span) } else { span }
    };
    stream(&mut run, 300, 1, |second| (0..20).map(|n| turn(second, n)).collect());
    run.drain();
    assert_near(run.spans().len() as f64, 1500.0, 15.0);
    assert_near(estimate(&run), 6020.0, 20.0);
}

#[test]
fn it_says_when_the_other_policies_alone_exceed_the_budget() {
    let mut run = live(WAIT, &[&adaptive(2), ERRORS]);
    let traffic = |second: u64| (0..10).map(move |n| timed(second * 10 + n, 0, 1)).enumerate();
    let some_fail = |(n, span)| if n < 5 { failed(span) } else { span };
    stream(&mut run, 100, 1, |second| traffic(second).map(some_fail).collect());
    assert!(run.warning("over_budget").message.contains("spans_per_second is 2"));
    assert_near(run.report().total("adaptive_other_spans_per_second"), 5.0, 10.0);
    assert!(figure(&run, "fill", "policy_kept_alone_total") < 15);
}

#[test]
fn a_bad_setting_is_refused_with_its_line_and_a_fix() {
    let inner = adaptive(5);
    let nested = policy("a", "and", &format!("and_sub_policy: [{inner}]"));
    let composite = format!("max_total_spans_per_second: 9, composite_sub_policy: [{inner}]");
    for (wrong, fix) in [
        (policy("p", "not", &format!("not_sub_policy: {nested}")), "inside not"),
        (policy("p", "drop", &format!("drop_sub_policy: [{inner}]")), "inside drop"),
        (policy("p", "composite", &composite), "list it as a policy of its own"),
        (adaptive(0), "a number above 0"),
        (policy("p", "adaptive", "span_per_second: 5"), "the nearest is \"spans_per_second\""),
    ] {
        let error = config_error(&format!("\n{}", sampler("", &[&wrong])));
        assert!(error.line == 2 && error.message.contains(fix), "{error}");
    }
    assert_eq!(kept(&sample(&[&nested], vec![timed(0, 0, 1)])), [0]);
}
