//! The samplers keep what the Collector's keep.
//!
//! The generated cases stay clear of the documented differences, which the last test shows one by one.

use std::collections::BTreeSet;

use fastrand::Rng;
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::trace::v1::span::Event;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Request, Signal};

use crate::build::{NOON, attributes, protobuf, span, trace_id, traces, traces_from};
use crate::peer::{assert_same, collector, keeping_content, rows};
use crate::run::{PASS_THROUGH, example, run, vllm_traces};

fn trace_count(rows: &[Value]) -> usize {
    rows.iter().map(|row| row["item"]["traceId"].to_string()).collect::<BTreeSet<_>>().len()
}

/// The wait is longer than any recording, since the Collector is sent it all at once.
fn sampler(policies: &str) -> String {
    format!("processors: {{tail_sampling: {{decision_wait: 1h, policies: [{policies}]}}}}")
}

/// Both keep the same spans, and change nothing in them but for the weight that ours get.
#[track_caller]
pub fn assert_same_kept(config: &str, requests: &[Request]) -> Vec<Value> {
    let without_weights = |batches: &[Request]| {
        let mut rows = rows(batches);
        for span in rows.iter_mut().filter_map(|row| row["item"].as_object_mut()) {
            let state = span.shift_remove("traceState").unwrap_or_default();
            let members = state.as_str().unwrap_or_default().split(',');
            span.insert(
                "members".to_owned(),
                members.filter(|own| !own.starts_with("ot=") && !own.is_empty()).collect(),
            );
        }
        rows.sort_by_cached_key(Value::to_string);
        rows
    };
    let ours = without_weights(&run(&keeping_content(config), requests).batches);
    assert!(ours == without_weights(&collector(config, requests)), "{config}");
    ours
}

fn policy(name: &str, kind: &str, settings: &str) -> String {
    format!("{{name: {name}, type: {kind}, {kind}: {{{settings}}}}}")
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

#[test]
fn the_recording() {
    let requests = vllm_traces();
    let vllm = std::fs::read_to_string(example("configs/vllm.yaml")).unwrap();
    assert_eq!(trace_count(&assert_same_kept(&vllm, &requests)), 152);
    for (kind, settings, kept) in [
        ("probabilistic", "sampling_percentage: 10", 38),
        ("status_code", "status_codes: [ERROR]", 11),
        ("span_count", "min_spans: 3", 8),
        ("ottl_condition", r#"span: ['attributes["gen_ai.latency.time_to_first_token"] >= 1']"#, 117),
        ("string_attribute", "key: service.name, values: [load-client], invert_match: true", 9),
    ] {
        assert_eq!(
            trace_count(&assert_same_kept(&sampler(&policy("p", kind, settings)), &requests)),
            kept,
            "{kind}"
        );
    }
}

fn random_span(random: &mut Rng, number: u64) -> Span {
    let mut own = json!({"n": random.i64(-3..20), "tier": pick(random, &["gold", "silver", "golden", ""]), "hot": random.bool()});
    own.as_object_mut().unwrap().retain(|_, _| random.u8(..3) > 0);
    let start = NOON + random.u64(..20) * 50_000_000;
    let retry = Event {
        name: "retry".to_owned(),
        attributes: attributes(&json!({"try": random.u8(..4)})),
        ..Default::default()
    };
    Span {
        span_id: (number + 1).to_be_bytes().to_vec(),
        trace_state: pick(random, &["", "", "a=1", "a=2,b=1", "not valid"]).to_owned(),
        flags: pick(random, &[0, 0x100, 0x100, 0x101]),
        start_time_unix_nano: start,
        end_time_unix_nano: start + random.u64(..20) * 50_000_000 + random.u64(..2) * 999_999,
        status: Some(Status { code: pick(random, &[0, 0, 0, 1, 2]), ..Default::default() }),
        events: vec![retry; random.usize(..2)],
        ..span(random.u64(..60), &own)
    }
}

fn random_traces(random: &mut Rng) -> Vec<Request> {
    let batch = |batch: u64| {
        let resource = json!({"service.name": pick(random, &["api", "llm", "db"]), "shard": random.u8(1..4)});
        traces_from(&resource, (0..12).map(|n| random_span(random, batch * 12 + n)).collect())
    };
    (0..10).map(batch).collect()
}

fn random_leaf(random: &mut Rng, name: &str) -> String {
    let (n, invert) = (random.u64(1..15), random.u8(..4) == 0);
    let (kind, settings) = match random.u8(..12) {
        0 => ("latency", format!("threshold_ms: {}", n * 100)),
        1 => (
            "numeric_attribute",
            format!("key: n, min_value: {n}, max_value: {}, invert_match: {invert}", n + 3),
        ),
        2 => (
            "numeric_attribute",
            format!(
                "key: {}, {}: {n}",
                pick(random, &["n", "shard"]),
                pick(random, &["min_value", "max_value"])
            ),
        ),
        3 => (
            "string_attribute",
            format!(
                "key: tier, values: [gold], enabled_regex_matching: {}, invert_match: {invert}",
                random.bool()
            ),
        ),
        4 => ("string_attribute", format!("key: service.name, values: [llm], invert_match: {invert}")),
        5 => ("boolean_attribute", format!("key: hot, value: {}, invert_match: {invert}", random.bool())),
        6 => ("status_code", format!("status_codes: [{}]", pick(random, &["ERROR", "OK, ERROR", "UNSET"]))),
        7 => ("span_count", format!("min_spans: {}, max_spans: {}", 1 + n % 3, pick(random, &[0, 3]))),
        8 => ("trace_state", format!("key: {}, values: ['1']", pick(random, &["a", "b"]))),
        9 => (
            "probabilistic",
            format!("sampling_percentage: {}.5, hash_salt: '{}'", n * 4, pick(random, &["", "salt"])),
        ),
        10 => return format!("{{name: {name}, type: trace_flags}}"),
        _ => {
            let conditions = [
                format!(
                    r#"span: ['attributes["n"] * 2 > {n} and not IsMatch(attributes["tier"], "^gold")']"#
                ),
                format!(r#"span: ['span.attributes["n"] == {n} or resource.attributes["shard"] == 3']"#),
                r#"spanevent: ['name == "retry" and attributes["try"] >= 2']"#.to_owned(),
            ];
            (
                "ottl_condition",
                format!(
                    "error_mode: {}, {}",
                    pick(random, &["ignore", "silent"]),
                    conditions[random.usize(..3)]
                ),
            )
        }
    };
    policy(name, kind, &settings)
}

fn random_policy(random: &mut Rng, name: &str) -> String {
    let (a, b) = (random_leaf(random, "a"), random_leaf(random, "b"));
    let not_b = policy("n", "not", &format!("not_sub_policy: {b}"));
    match random.u8(..9) {
        0 => policy(name, "and", &format!("and_sub_policy: [{a}, {b}]")),
        1 => policy(name, "and", &format!("and_sub_policy: [{a}, {not_b}]")),
        2 => policy(name, "not", &format!("not_sub_policy: {a}")),
        3 => policy(name, "drop", &format!("drop_sub_policy: [{a}, {b}]")),
        4 => policy(
            name,
            "composite",
            &format!("max_total_spans_per_second: 9999, composite_sub_policy: [{a}, {b}]"),
        ),
        _ => random_leaf(random, name),
    }
}

#[test]
fn generated_traces_and_policies() {
    let mut partly_kept = 0;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let policies: Vec<_> =
            (0..random.u8(1..4)).map(|n| random_policy(random, &format!("p{n}"))).collect();
        let spans = assert_same_kept(&sampler(&policies.join(", ")), &random_traces(random)).len();
        partly_kept += u32::from((1..120).contains(&spans));
    }
    assert!(partly_kept > 110, "only {partly_kept} cases tell the two apart");
}

/// The Collector takes waiting traces in any order, so only the numbers can agree.
#[test]
fn budgets_admit_as_many_traces() {
    let requests = [traces((0..50).map(|trace| span(trace, &json!({"text": "x".repeat(880)}))).collect())];
    for (kind, settings, kept) in [
        ("rate_limiting", "spans_per_second: 1, burst_capacity: 7", 7),
        ("rate_limiting", "spans_per_second: 2", 4),
        ("bytes_limiting", "bytes_per_second: 1, burst_capacity: 10400", 10),
    ] {
        let config = sampler(&policy("p", kind, settings));
        assert_eq!(
            [run(&config, &requests).batches, collector(&config, &requests)].map(|out| rows(&out).len()),
            [kept; 2],
            "{config}"
        );
    }
}

#[test]
fn the_probabilistic_sampler_in_every_mode() {
    let random = &mut Rng::with_seed(1);
    let states = [
        "",
        "",
        "a=b",
        "a=b, ot=th:8",
        "ot=rv:c0000000000000;th:4;x:y",
        "ot=rv:10000000000000",
        "ot=th:f",
        "ot=th:zz",
        "BAD",
    ];
    let spans = (0..400).map(|trace| {
        let priority = &json!([0, 1, "2", 0.0, -1])[trace as usize / 10 % 5];
        let own = if trace % 10 == 0 { json!({"sampling.priority": priority}) } else { json!({}) };
        let id = if trace % 41 == 0 { Vec::new() } else { trace_id(trace) };
        let states = if trace % 10 == 0 { &states[..states.len() - 2] } else { &states };
        Span { trace_id: id, trace_state: pick(random, states).to_owned(), ..span(trace, &own) }
    });
    let spans: Vec<_> = spans.collect();
    let log_records = (0..400).map(|n| {
        let mut own = json!({"request": format!("r{n}"), "share": n % 7 * 20, "sampling.threshold": "4"});
        own.as_object_mut().unwrap().retain(|key, _| random.u8(..if key == "request" { 1 } else { 4 }) == 0);
        LogRecord {
            trace_id: if n % 3 == 0 { Vec::new() } else { trace_id(n) },
            attributes: attributes(&own),
            ..Default::default()
        }
    });
    let log_records: Vec<_> = log_records.collect();
    let logs = |log_records| {
        let scope_logs = vec![ScopeLogs { log_records, ..Default::default() }];
        let logs = LogsData { resource_logs: vec![ResourceLogs { scope_logs, ..Default::default() }] };
        protobuf(Signal::Logs, logs.encode_to_vec())
    };
    let was_sampled = |span: &Span| span.trace_state.contains("ot=") && !span.trace_state.contains("zz");

    for mode in ["hash_seed", "proportional", "equalizing"] {
        for settings in [
            "sampling_percentage: 0, fail_closed: true",
            "sampling_percentage: 100, fail_closed: true",
            "sampling_percentage: 33.3, hash_seed: 22, fail_closed: false",
            "sampling_percentage: 60, sampling_precision: 9, from_attribute: request, sampling_priority: share, fail_closed: true",
            "sampling_percentage: 3, attribute_source: record, from_attribute: request, fail_closed: true",
        ] {
            let config = format!("processors: {{probabilistic_sampler: {{mode: {mode}, {settings}}}}}");
            let comparable =
                |span: &&Span| mode != "hash_seed" || !span.trace_id.is_empty() && !was_sampled(span);
            assert_same(&config, &[traces(spans.iter().filter(comparable).cloned().collect())]);
            let comparable = |log: &&LogRecord| {
                mode != "hash_seed" || log.attributes.iter().all(|pair| pair.key != "sampling.threshold")
            };
            assert_same(&config, &[logs(log_records.iter().filter(comparable).cloned().collect())]);
        }
    }
}

/// The Collector's sampler reads `th` and `rv` with its `pkg/sampling`, and drops a span whose two do not agree.
#[test]
fn the_collector_reads_our_weights_and_computes_the_same_thresholds() {
    let head = |mode: &str, percent: u8| {
        let settings = format!("mode: {mode}, sampling_percentage: {percent}, sampling_precision: 14");
        format!("processors: {{probabilistic_sampler: {{{settings}}}}}")
    };
    let spans = |batches: &[Request]| run(PASS_THROUGH, batches).spans();
    let thresholds = |batches: &[Request]| {
        let threshold = |span: Span| span.trace_state.split_once("th:").unwrap().1.to_owned();
        spans(batches).into_iter().map(threshold).collect::<BTreeSet<_>>()
    };
    let all = vec![traces((0..4000).map(|trace| span(trace, &json!({"chat": trace / 2}))).collect())];
    let halves = ["hash_seed", "proportional"].map(|mode| collector(&head(mode, 50), &all));
    for (input, arriving) in [(&all, 100), (&halves[0], 50), (&halves[1], 50)] {
        for (percent, together) in [(50, ""), (25, "keep_together: chat,"), (10, "")] {
            let policy = policy("p", "probabilistic", &format!("sampling_percentage: {percent}"));
            let ours =
                run(&format!("processors: {{tail_sampling: {{{together} policies: [{policy}]}}}}"), input)
                    .batches;
            let expected = 4000 * arriving * usize::from(percent) / 10_000;
            assert!(spans(&ours).len().abs_diff(expected) < expected / 5, "{percent}% of {arriving}%");
            assert!(
                rows(&collector(&head("equalizing", 100), &ours)) == rows(&ours),
                "{percent}% of {arriving}%"
            );
            assert_eq!(thresholds(&ours), thresholds(&collector(&head("proportional", percent), input)));
        }
    }
    let fill = sampler(&policy("p", "adaptive", "spans_per_second: 300"));
    let ours = run(&fill, &all).batches;
    assert!(spans(&ours).iter().any(|span| span.trace_state.contains("th:")));
    assert_eq!(spans(&collector(&head("equalizing", 100), &ours)).len(), spans(&ours).len());
}

#[test]
fn the_documented_differences() {
    let kept = |policy: &str, requests: &[Request]| {
        let config = sampler(policy);
        [run(&config, requests).batches, collector(&config, requests)].map(|out| trace_count(&rows(&out)))
    };
    let first_token =
        policy("p", "numeric_attribute", "key: gen_ai.latency.time_to_first_token, min_value: 1");
    assert_eq!(kept(&first_token, &vllm_traces()), [117, 0]);

    let one = |own: Value| [traces(vec![span(0, &own)])];
    assert_eq!(
        kept(&policy("p", "numeric_attribute", "key: k, min_value: 1.9"), &one(json!({"k": 1}))),
        [0, 1]
    );
    assert_eq!(
        kept(&policy("p", "numeric_attribute", "key: k, min_value: 0, max_value: 5"), &one(json!({"k": -1}))),
        [0, 1]
    );
    assert_eq!(
        kept(&policy("p", "string_attribute", "key: k, values: [a]"), &one(json!({"k": ["a"]}))),
        [1, 0]
    );
    assert_eq!(
        kept(&policy("p", "boolean_attribute", "key: k, value: false"), &one(json!({"k": "yes"}))),
        [0, 1]
    );

    let lasting =
        |seconds: u64| Span { end_time_unix_nano: NOON + seconds * 1_000_000_000, ..span(0, &json!({})) };
    let short = policy("p", "latency", "threshold_ms: 500, upper_threshold_ms: 2000");
    assert_eq!(kept(&short, &[traces(vec![lasting(1), lasting(9)])]), [0, 1]);
}
