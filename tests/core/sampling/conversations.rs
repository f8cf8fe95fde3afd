//! `keep_together`.

use super::*;
use crate::run::{config_error, object};

const TOGETHER: &str = "keep_together: chat,";

fn turn(trace: u64, conversation: impl Into<Value>) -> Span {
    span(trace, &json!({"chat": conversation.into()}))
}

#[test]
fn a_certain_keep_takes_the_turns_that_wait_and_those_that_follow() {
    let mut run = live(TOGETHER, &[ERRORS]);
    run.send(&traces(vec![turn(0, 42), turn(1, "other"), timed(2, 0, 1)]), at(0));
    run.tick(at(100));
    assert_eq!(run.total("traces_waiting"), 2, "a trace without the key is decided alone");
    run.send(&traces(vec![failed(turn(3, "42"))]), at(100));
    run.tick(at(130));
    assert_eq!(kept(&run), [0, 3]);
    run.send(&traces(vec![turn(4, 42)]), at(7200));
    run.tick(at(7230));
    assert_eq!((kept(&run), run.total("traces_waiting")), (vec![0, 3, 4], 0));
    assert_eq!((estimate(&run), run.total("traces_kept_together_total")), (3.0, 2));
}

#[test]
fn each_turn_is_tagged_with_the_policy_that_it_matched_itself() {
    let starred = policy("starred", "boolean_attribute", "key: starred, value: true");
    let mut run = live(&format!("{TOGETHER} record_policy: true,"), &[ERRORS, &starred]);
    let turns = [turn(0, 1), span(1, &json!({"chat": 1, "starred": true})), failed(turn(2, 1)), turn(3, 1)];
    turns.into_iter().zip(0..).for_each(|(turn, minute)| run.send(&traces(vec![turn]), at(60 * minute)));
    run.drain();
    let tags = run.spans().into_iter().map(|span| object(&span.attributes)["tailsampling.policy"].clone());
    assert_eq!(Vec::from_iter(tags), ["keep_together", "starred", "errors", "keep_together"]);
}

#[test]
fn a_drop_takes_its_own_turn_out_of_a_kept_conversation() {
    let private = policy("p", "boolean_attribute", "key: private, value: true");
    let mut run = live(TOGETHER, &[ERRORS, &policy("d", "drop", &format!("drop_sub_policy: [{private}]"))]);
    let secret = |trace| span(trace, &json!({"chat": 1, "private": true}));
    run.send(&traces(vec![turn(0, 1), secret(1), turn(2, 1)]), at(0));
    run.send(&traces(vec![child(secret(2)), failed(turn(3, 1))]), at(60));
    run.drain();
    assert_eq!(kept(&run), [0, 3]);
}

#[test]
fn a_further_span_of_a_waiting_turn_is_not_late() {
    let mut run = live(TOGETHER, &[ERRORS]);
    run.send(&traces(vec![turn(0, 1), turn(1, 1)]), at(0));
    run.send(&traces(vec![failed(child(timed(0, 0, 1)))]), at(90));
    assert_eq!((run.spans().len(), run.total("traces_cut_total")), (3, 0));
}

#[test]
fn chance_waits_until_the_conversation_is_idle_and_no_longer_than_the_limits() {
    let nearly_all = policy("p", "probabilistic", "sampling_percentage: 99.999");
    for (settings, last_turn, due) in [
        ("", 120, 300),
        ("decision_wait: 100s, decision_wait_after_idle: 70s,", 600, 100),
        ("decision_wait: 70s,", 120, 190),
        ("num_traces: 2,", 600, 120),
    ] {
        let mut run = live(&format!("{TOGETHER} {settings}"), &[&nearly_all]);
        let left = (0..400).step_by(10).find(|&second| {
            if second <= last_turn && second % 60 == 0 {
                run.send(&traces(vec![turn(second, 1)]), at(second));
            }
            run.tick(at(second));
            !run.batches.is_empty()
        });
        assert_eq!(left, Some(due), "{settings}");
    }
}

/// Three turns each, in three batches. The last turn of every fourth fails.
fn conversations(count: u64, state: &str) -> Vec<spansieve::Request> {
    let one = |conversation: u64, number: u64| {
        let span = Span {
            trace_state: state.to_owned(),
            ..turn(conversation * 3 + number, format!("c-{conversation}"))
        };
        if number == 2 && conversation.is_multiple_of(4) { failed(span) } else { span }
    };
    (0..3).map(|number| traces((0..count).map(|conversation| one(conversation, number)).collect())).collect()
}

fn kept_conversations(run: &Run) -> BTreeSet<String> {
    run.spans().iter().map(|span| object(&span.attributes)["chat"].to_string()).collect()
}

#[test]
fn weights_add_up_and_conversations_are_whole() {
    for (state, each) in [("", 1.0), ("ot=th:8", 2.0)] {
        let mut run = live(TOGETHER, &[ERRORS, &policy("p", "probabilistic", "sampling_percentage: 25")]);
        conversations(1500, state)
            .iter()
            .zip([0, 60, 120])
            .for_each(|(batch, second)| run.send(batch, at(second)));
        run.drain();
        assert_eq!(run.spans().len(), 3 * kept_conversations(&run).len());
        let by_chance: f64 = run.spans().iter().filter(|span| span.trace_state != state).map(weight).sum();
        assert_near(by_chance, each * 3.0 * 1125.0, 12.0);
    }
}

#[test]
fn replicas_that_see_different_turns_draw_the_same_conversations() {
    let batches = conversations(500, "");
    let [first, second] = [(0, ""), (1, "decision_wait: 0s,")].map(|(index, wait)| {
        let config = sampler(&format!("{TOGETHER} {wait}"), &[TENTH]);
        kept_conversations(&Run::new(&config, Options::new(index as u64)).replay(&batches[index..=index]))
    });
    assert!(first == second && (35..65).contains(&first.len()), "{}", first.len());
}

#[test]
fn a_limiter_pays_for_whole_conversations() {
    let mut run = live(TOGETHER, &[&policy("p", "rate_limiting", "spans_per_second: 3")]);
    for second in 0..300_u64 {
        // Each second, two conversations begin and eight go on.
        let turns = (0..10).map(|n| turn(second * 10 + n, (100 + second - n / 2 * 10) * 2 + n % 2));
        run.send(&traces(turns.collect()), at(second));
    }
    run.drain();
    assert_near(run.spans().len() as f64, 900.0, 15.0);
}

#[test]
fn a_bad_key_is_refused() {
    for key in ["''", "[a, b]", "true"] {
        let error = config_error(&sampler(&format!("keep_together: {key},"), &[ALL]));
        assert!(
            error.message.contains("gen_ai.conversation.id") && error.path.ends_with("keep_together"),
            "{error}"
        );
    }
}
