use serde_json::json;
use spansieve::{Finding, Options, Request, Severity, Signal};

use crate::build::{span, traces, traces_from};
use crate::run::{example, recording, vllm_traces};

fn findings(config: &str, requests: &[Request]) -> Vec<Finding> {
    let mut check = spansieve::check(config, &Options::new(1)).unwrap();
    for request in requests {
        check.feed(request.signal, request.encoding, &request.payload).unwrap();
    }
    check.finish()
}

/// The line and code of each warning.
fn warnings(config: &str, requests: &[Request]) -> Vec<String> {
    let warnings =
        findings(config, requests).into_iter().filter(|found| found.warning.severity == Severity::Warning);
    warnings.map(|found| format!("{} {}", found.line, found.warning.code)).collect()
}

fn finding(code: &str, config: &str, requests: &[Request]) -> Option<Finding> {
    findings(config, requests).into_iter().find(|found| found.warning.code == code)
}

fn example_config(name: &str) -> String {
    std::fs::read_to_string(example("configs").join(name)).unwrap()
}

const POLICY: &str =
    "{policies: [{name: long, type: numeric_attribute, numeric_attribute: {key: KEY, min_value: 9}}]}";

#[test]
fn the_example_configs_have_no_mistake() {
    for config in [example_config("gateway.yaml"), example_config("vllm.yaml"), String::new()] {
        assert_eq!(warnings(&config, &[]), [""; 0]);
    }
}

#[test]
fn a_processor_in_no_pipeline_is_found_with_its_own_mistake() {
    let config =
        "processors:\n  genai:\n  filter: {trace: }\nservice: {pipelines: {traces: {processors: [genai]}}}";
    let found = finding("unused_processor", config, &[]).unwrap();
    assert_eq!((found.line, found.column), (3, 3));
    assert!(found.warning.message.contains("the nearest is \"traces\""), "{}", found.warning);
}

#[test]
fn reading_a_key_that_is_gone_is_found() {
    for (remover, key) in [
        ("genai:", "gen_ai.usage.prompt_tokens"),
        ("genai_redact:", "gen_ai.input.messages"),
        ("attributes: {actions: [{pattern: ^a, action: delete}]}", "a.b"),
        (
            "transform: {trace_statements: ['delete_matching_keys(span.attributes, \"prompt\")']}",
            "gen_ai.usage.prompt_tokens",
        ),
        ("transform: {trace_statements: ['keep_keys(span.attributes, [\"b\"])']}", "a"),
    ] {
        let config = format!("processors:\n  {remover}\n  tail_sampling: {}", POLICY.replace("KEY", key));
        assert_eq!(warnings(&config, &[]), ["3 key_removed"], "{remover}");
    }
}

#[test]
fn a_removal_elsewhere_or_sometimes_or_undone_is_no_mistake() {
    for statements in [
        "trace_statements: ['keep_keys(resource.attributes, [\"b\"])']",
        "trace_statements: ['delete_key(span.attributes, \"a\") where span.name == \"x\"']",
        "trace_statements: ['delete_key(span.attributes, \"a\")', 'set(span.attributes[\"a\"], 1)']",
        "log_statements: ['delete_key(log.attributes, \"a\")']",
    ] {
        let config = format!(
            "processors:\n  transform: {{{statements}}}\n  tail_sampling: {}",
            POLICY.replace("KEY", "a")
        );
        assert_eq!(warnings(&config, &[]), [""; 0], "{statements}");
    }
}

#[test]
fn every_pipeline_is_checked_in_its_own_order() {
    let config = format!(
        "processors:\n  tail_sampling: {}\n  genai:\nservice:\n  pipelines:\n    traces/right: {{processors: [genai, tail_sampling]}}\n    \
         traces/wrong: {{processors: [tail_sampling, genai]}}",
        POLICY.replace("KEY", "gen_ai.usage.input_tokens")
    );
    assert_eq!(warnings(&config, &[]), ["2 key_set_later"]);
    assert_eq!(
        spansieve::check(&config, Options::new(1).select_pipeline("traces/right")).unwrap().finish(),
        []
    );
    let already_there = traces(vec![span(1, &json!({"gen_ai.usage.input_tokens": 10}))]);
    assert_eq!(finding("key_set_later", &config, &[already_there]), None);
}

#[test]
fn a_misspelt_key_is_found_among_known_keys_and_the_datas() {
    let config = |key| format!("processors:\n  tail_sampling: {}", POLICY.replace("KEY", key));
    let found = finding("key_misspelt", &config("gen_ai.usage.input_token"), &[]).unwrap();
    assert!(found.warning.message.ends_with("the nearest is \"gen_ai.usage.input_tokens\""));
    let data = [traces(vec![span(1, &json!({"shop.basket_size": 3}))])];
    assert_eq!(finding("key_misspelt", &config("shop.baskte_size"), &[]), None);
    assert_eq!(finding("key_misspelt", &config("shop.baskte_size"), &data).unwrap().line, 2);
}

#[test]
fn an_upsert_that_merges_services_is_a_warning_once_the_data_shows_it() {
    let config = example_config("vllm.yaml");
    assert_eq!(finding("services_merged", &config, &[]).unwrap().warning.severity, Severity::Note);
    let found = finding("services_merged", &config, &vllm_traces()).unwrap();
    assert_eq!((found.line, found.warning.severity), (5, Severity::Warning));
    assert!(found.warning.message.contains("\"load-client\""), "{}", found.warning);
    let one = traces_from(&json!({"service.name": "engine"}), vec![span(1, &json!({}))]);
    assert_eq!(finding("services_merged", &config, &[one]), None);
}

#[test]
fn an_unguarded_copy_is_found() {
    let config = |guard| {
        format!(
            "transform:\n  trace_statements:\n  - set(span.attributes[\"new\"], span.attributes[\"old\"]) {guard}"
        )
    };
    assert_eq!(warnings(&config(""), &[]), ["3 unguarded_copy"]);
    assert_eq!(warnings(&config("where span.attributes[\"old\"] != nil"), &[]), [""; 0]);
}

#[test]
fn a_numeric_policy_on_a_double_is_said_to_differ_in_the_collector() {
    let config = |key| format!("processors:\n  tail_sampling: {}", POLICY.replace("KEY", key));
    let data = [traces(vec![span(1, &json!({"score": 9.5, "size": 10}))])];
    assert!(finding("collector_differs", &config("gen_ai.latency.time_to_first_token"), &[]).is_some());
    assert!(
        finding("collector_differs", &config("score"), &data).unwrap().warning.message.contains("reads as 0")
    );
    assert_eq!(finding("collector_differs", &config("size"), &data), None);
}

#[test]
fn rules_that_never_fire_are_found_for_the_signals_that_were_fed() {
    let config = r#"processors:
  attributes:
    actions:
      - {key: gen_ai.request.id, action: hash}
      - {key: absent, action: delete}
  transform:
    trace_statements:
      - set(span.name, "request") where span.name == "llm_request"
      - set(span.name, "x") where span.name == "absent"
  filter:
    traces:
      span: ['name == "absent"']
  metrics_transform:
    transforms:
      - {include: absent, action: update, new_name: x}
  tail_sampling:
    policies:
      - {name: slow, type: latency, latency: {threshold_ms: 2500}}
      - {name: glacial, type: latency, latency: {threshold_ms: 900000}}
"#;
    assert_eq!(warnings(config, &[]), [""; 0]);
    assert_eq!(
        warnings(config, &vllm_traces()),
        ["5 never_fired", "9 never_fired", "12 never_fired", "19 zero_kept"]
    );
    let scrape = &recording(Signal::Metrics, "vllm/metrics.jsonl")[..1];
    assert_eq!(warnings(config, scrape), ["4 never_fired", "5 never_fired", "15 never_fired"]);
}

#[test]
fn a_span_s_statement_in_a_list_about_events_is_pointed_out() {
    let config = r#"processors:
  transform:
    trace_statements:
      - delete_key(span.attributes, "secret")
      - delete_key(spanevent.attributes, "secret")"#;
    assert_eq!(warnings(config, &[]), ["4 mixed_contexts"]);
}
