//! Agents' runs last minutes and their root span comes last. The defaults and the shipped example keep them whole.

use std::collections::BTreeMap;

use spansieve::Request;

use super::*;
use crate::run::{example, object};

fn shipped() -> String {
    std::fs::read_to_string(example("../collector/examples/spansieve.yaml")).unwrap()
}

/// Exports spans as an SDK does: every five seconds, those that have ended.
fn exported(spans: impl IntoIterator<Item = Span>) -> Vec<Request> {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for (span, id) in spans.into_iter().zip(1_u64..) {
        let span_id = if span.parent_span_id.is_empty() { vec![9; 8] } else { id.to_be_bytes().to_vec() };
        batches.entry(span.end_time_unix_nano / (5 * SECOND)).or_default().push(Span { span_id, ..span });
    }
    batches.into_values().map(traces).collect()
}

fn step(trace: u64, start: u64, end: u64, own: &Value) -> Span {
    child(with(timed(trace, start * 1000, end * 1000), own))
}

/// 300 runs of three minutes and 13 spans. Run 0 of every ten fails at its end, and run 1 repeats a tool call.
fn long_runs() -> Vec<Request> {
    let one = |trace: u64| {
        let (start, mut spans) = (2 * trace, Vec::new());
        let outcome = |span, is_last| if is_last && trace.is_multiple_of(10) { failed(span) } else { span };
        for turn in 0..6 {
            let chat = json!({"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai",
                "gen_ai.request.model": "gpt-4o-mini", "gen_ai.usage.input_tokens": 1000 + turn, "gen_ai.usage.output_tokens": 50});
            let query = if trace % 10 == 1 { 0 } else { turn };
            let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search",
                "gen_ai.tool.call.arguments": json!({"q": query}).to_string()});
            let start = start + 30 * turn;
            spans.push(step(trace, start, start + 10, &chat));
            spans.push(outcome(step(trace, start + 10, start + 29, &tool), turn == 5));
        }
        let agent = json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "a"});
        spans.push(outcome(with(timed(trace, start * 1000, (start + 180) * 1000), &agent), true));
        spans
    };
    exported((0..300).flat_map(one))
}

fn spans_by_trace(run: &Run) -> BTreeMap<Vec<u8>, usize> {
    let mut counts = BTreeMap::new();
    run.spans().into_iter().for_each(|span| *counts.entry(span.trace_id).or_default() += 1);
    counts
}

#[test]
fn the_shipped_example_keeps_failed_and_looping_runs_whole() {
    let run = run(&shipped(), &long_runs());
    let counts = spans_by_trace(&run);
    assert!((0..300).filter(|trace| trace % 10 < 2).all(|trace| counts.contains_key(&trace_id(trace))));
    assert!(counts.values().all(|&spans| spans == 13) && counts.len() < 100, "{counts:?}");
    let matched = ["errors", "tool-loops"].map(|name| figure(&run, name, "policy_matched_total"));
    assert_eq!((matched, run.total("traces_cut_total")), ([30, 30], 0));
}

#[test]
fn a_short_wait_says_how_many_runs_it_cut_and_which_wait_would_do() {
    let with_wait = |wait: &str| {
        Run::new(&shipped(), Options::new(1).set_env("DECISION_WAIT", wait).clone()).replay(&long_runs())
    };
    let cut = with_wait("30s");
    let needed = cut.total("sampler_wait_needed_seconds");
    assert_eq!(cut.total("traces_cut_total"), 300 - cut.total("traces_kept_total"));
    assert_eq!(["errors", "tool-loops"].map(|name| figure(&cut, name, "policy_matched_total")), [30, 30]);
    assert!((170..=181).contains(&needed), "{needed}");
    assert!(cut.warning("late_spans").message.contains(&format!("decision_wait: {needed}s would")));
    assert!(cut.report().warnings.iter().all(|warning| !warning.message.contains("healthy")));
    assert_eq!(with_wait(&format!("{needed}s")).total("traces_cut_total"), 0);
}

#[test]
fn with_no_wait_set_a_twenty_minute_run_is_whole_and_leaves_30_seconds_after_its_root() {
    let mut run = live("", &[ERRORS]);
    for second in (0..1200).step_by(125) {
        run.send(&traces(vec![child(timed(0, 0, 1))]), at(second));
    }
    run.send(&traces(vec![failed(timed(0, 0, 1))]), at(1200));
    run.tick(at(1229));
    assert_eq!(run.spans().len(), 0);
    run.tick(at(1230));
    assert_eq!(run.spans().len(), 11);
}

#[test]
fn the_earliest_of_the_three_waits_decides() {
    let waits = "decision_wait: 100s, decision_wait_after_root_received: 5s, decision_wait_after_idle: 20s,";
    // A span comes every 10 seconds up to `last`, and the one at `root` is the root.
    for (settings, last, root, due) in [
        (waits, 30, None, 50),
        (waits, 30, Some(30), 35),
        (waits, 90, None, 100),
        ("", 30, None, 210),
        ("decision_wait: 300s,", 30, Some(30), 300),
        ("decision_wait_after_idle: 40s,", 30, Some(30), 60),
        ("decision_wait_after_root_received: 0s,", 30, Some(30), 210),
    ] {
        let mut run = live(settings, &[ALL]);
        let left = (0..400).find(|&second| {
            if second <= last && second % 10 == 0 {
                let span = if root == Some(second) { timed(0, 0, 1) } else { child(timed(0, 0, 1)) };
                run.send(&traces(vec![span]), at(second));
            }
            run.tick(at(second));
            !run.batches.is_empty()
        });
        assert_eq!(left, Some(due), "{settings} {last} {root:?}");
    }
}

#[test]
fn each_wait_that_was_too_short_is_named() {
    let mut run = live("decision_wait_after_root_received: 5s, decision_wait_after_idle: 20s,", &[ALL]);
    run.send(&traces(vec![timed(0, 0, 1), child(timed(1, 0, 1))]), at(0));
    run.send(&traces(vec![child(timed(0, 0, 1))]), at(9));
    run.send(&traces(vec![child(timed(1, 0, 1))]), at(44));
    let help = "decision_wait_after_root_received: 10s and decision_wait_after_idle: 45s would";
    assert!(run.warning("late_spans").message.contains(help), "{}", run.warning("late_spans"));
}

#[test]
fn at_a_limit_finished_traces_go_before_an_older_run_that_is_still_going() {
    for limit in ["num_traces: 5,", "max_waiting_bytes: 600,"] {
        let mut run = live(limit, &[ERRORS]);
        run.send(&traces(vec![child(timed(0, 0, 1))]), at(0));
        run.send(&traces((1..100).map(|trace| timed(trace, 0, 1)).collect()), at(1));
        run.send(&traces(vec![failed(timed(0, 0, 1))]), at(2));
        run.drain();
        assert_eq!((run.spans().len(), run.total("traces_cut_total")), (2, 0), "{limit}");
        assert!(run.total("traces_decided_early_total") > 80);
    }
}

#[test]
fn warnings_about_past_events_clear_after_a_quiet_time() {
    let mut run = live("decision_wait: 5s, num_traces: 2, maximum_trace_size_bytes: 500,", &[ALL]);
    let large = span(3, &json!({"text": "x".repeat(600)}));
    run.send(&traces(vec![timed(0, 0, 1), timed(1, 0, 1), timed(2, 0, 1), large, timed(0, 0, 1)]), at(0));
    assert_eq!(run.warnings().len(), 3);
    (1..20).for_each(|minute| run.send(&traces(vec![timed(10 + minute, 0, 1)]), at(minute * 60)));
    let cleared = run.news.iter().filter(|warning| warning.severity == spansieve::Severity::Cleared);
    assert_eq!(
        Vec::from_iter(cleared.map(|own| &own.code)),
        ["decided_early", "late_spans", "trace_too_large"]
    );
    assert!(run.warnings().is_empty());
}

#[test]
fn the_shipped_example_keeps_client_calls_with_a_slow_first_chunk() {
    let call = |trace: u64| {
        let seconds = if trace < 200 { 8.0 } else { 0.4 };
        span(trace, &json!({"gen_ai.operation.name": "chat", "gen_ai.response.time_to_first_chunk": seconds}))
    };
    let kept = kept(&run(&shipped(), &[traces((0..400).map(call).collect())]));
    assert!(kept[..200] == Vec::from_iter(0..200) && kept.len() < 240, "{kept:?}");
}

#[test]
fn the_shipped_example_keeps_conversations_whole() {
    // Every fifth has a bad turn, at each place in turn. Turns are a minute apart.
    let turn = |trace: u64| {
        let (conversation, turn) = (trace / 4, trace % 4);
        let (start, own) =
            (conversation * 7 + turn * 60, json!({"gen_ai.conversation.id": format!("c{conversation}")}));
        let root = with(timed(trace, start * 1000, (start + 9) * 1000), &own);
        let is_bad = conversation % 5 == 0 && turn == conversation / 5 % 4;
        [step(trace, start, start + 2, &json!({})), if is_bad { failed(root) } else { root }]
    };
    let run = run(&shipped(), &exported((0..180).flat_map(turn)));
    let mut turns = BTreeMap::<_, u8>::new();
    for span in run.spans().iter().filter(|span| span.parent_span_id.is_empty()) {
        *turns.entry(object(&span.attributes)["gen_ai.conversation.id"].to_string()).or_default() += 1;
    }
    assert!((0..45).step_by(5).all(|bad| turns.contains_key(&format!("\"c{bad}\""))), "{turns:?}");
    assert!(turns.values().all(|&count| count == 4) && (10..20).contains(&turns.len()), "{turns:?}");
    assert_eq!(run.spans().len(), turns.len() * 8);
}

#[test]
fn a_late_span_s_drop_is_remembered() {
    assert_eq!(run(&case("veto.yaml"), &json_lines(&case("veto.jsonl"))).spans(), []);
}

#[test]
fn failed_tool_calls_without_a_status_are_kept() {
    let run = run(&case("mcp-unset-error.yaml"), &json_lines(&case("mcp-unset-error.jsonl")));
    assert_eq!(figure(&run, "errors", "policy_matched_total"), 3);
}
