use spansieve::{Request, Signal};

use crate::peer::assert_same_change;
use crate::run::{example, recording, vllm_traces};
use crate::samples::{logs, metrics, spans};
use crate::sampling::assert_same_kept;

/// One line of settings for each run.
#[track_caller]
pub fn each_setting(processor: &str, requests: &[Request], lines: &str) {
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        assert_same_change(&format!("processors:\n  {processor}: {{{line}}}"), requests);
    }
}

#[test]
fn the_gateway_config_gives_the_collectors_results() {
    let config = std::fs::read_to_string(example("configs/gateway.yaml")).unwrap();
    assert!(!assert_same_kept(&config, &vllm_traces()).is_empty());
    assert_same_change(&config, &recording(Signal::Metrics, "vllm/metrics.jsonl"));
}

#[test]
fn every_action_agrees() {
    each_setting(
        "attributes",
        &spans(),
        r#"
        actions: [{key: int, action: insert, value: 1.5}, {key: text, action: UPDATE, value: true}]
        actions: [{key: int, action: upsert, value: "5"}, {key: new, action: upsert, value: [1, {a: b}]}]
        actions: [{key: int, action: upsert, from_attribute: map}]
        actions: [{key: new, action: insert, from_attribute: url, default_value: none}]
        actions: [{key: int, pattern: "^t", action: delete}]
        actions: [{pattern: ".", action: hash}]
        actions: [{key: url, pattern: 'users/(?P<user>\d+)/(?P<int>\w+)(?P<none>x)?', action: extract}]
    "#,
    );
    for to in ["int", "double", "string"] {
        let keys = [
            "text", "digits", "fraction", "int", "double", "whole", "yes", "list", "map", "empty", "missing",
        ];
        let actions = keys.map(|key| format!("{{key: {key}, action: convert, converted_type: {to}}}"));
        each_setting("attributes", &spans(), &format!("actions: [{}]", actions.join(", ")));
    }
    for requests in [spans(), metrics(), logs()] {
        each_setting(
            "resource",
            &requests,
            "attributes: [{key: a, from_attribute: service.name, action: insert}, {key: service.name, action: hash}]",
        );
        each_setting(
            "attributes",
            &requests,
            "actions: [{key: a, value: 1, action: insert}, {key: code, action: delete}]",
        );
    }
}

#[test]
fn include_and_exclude_agree() {
    let marking = |lines: &str| lines.trim().replace('\n', ", MARK\n").replace("MARK", MARK) + ", " + MARK;
    const MARK: &str = "actions: [{key: mark, value: 1, action: insert}]";
    each_setting(
        "attributes",
        &spans(),
        &marking(
            "
        include: {match_type: strict, services: [shop]}, exclude: {match_type: strict, span_names: [chat]}
        include: {match_type: regexp, span_kinds: [SERVER, CLIENT], attributes: [{key: int, value: '^[1-9]'}]}
        exclude: {match_type: strict, attributes: [{key: int, value: 7}, {key: text}]}
        include: {match_type: strict, resources: [{key: env, value: prod}]}
    ",
        ),
    );
    each_setting(
        "attributes",
        &logs(),
        &marking(
            "
        include: {match_type: regexp, log_bodies: [password, role]}
        include: {match_type: strict, log_severity_texts: [INFO], libraries: [{name: app, version: '1.2'}]}
        include: {match_type: strict, log_severity_number: {min: 13, match_undefined: true}}
    ",
        ),
    );
    each_setting(
        "attributes",
        &metrics(),
        &marking("include: {match_type: regexp, metric_names: [^tokens]}"),
    );
}

#[test]
fn filters_agree_in_all_three_forms() {
    each_setting(
        "filter",
        &spans(),
        r#"
        traces: {span: ['attributes["int"] > 1', 'Len(attributes["text"]) > 100']}
        traces: {spanevent: ['name == "token"'], resource: ['attributes["env"] == nil']}
        trace_conditions: ['resource.attributes["env"] == nil', 'span.kind == 2', 'spanevent.name == "token"']
        trace_conditions: [{context: span, conditions: ['IsRootSpan()']}]
        trace_conditions: [{conditions: ['span.kind == 2', 'spanevent.name == "token"'], error_mode: silent}]
        spans: {include: {match_type: strict, services: [shop]}, exclude: {match_type: regexp, span_names: [^ch]}}
    "#,
    );
    each_setting(
        "filter",
        &metrics(),
        r#"
        metrics: {metric: ['type == METRIC_DATA_TYPE_SUM'], datapoint: ['attributes["code"] != "200"']}
        metric_conditions: ['metric.name == "load" and datapoint.value_double > 0', 'metric.unit == "s"']
        metrics: {include: {match_type: regexp, metric_names: [^t]}, exclude: {match_type: strict, metric_names: [tokens.input]}}
        metrics: {include: {match_type: strict, metric_names: [cost], resource_attributes: [{key: service.name, value: shop}]}}
    "#,
    );
    each_setting(
        "filter",
        &logs(),
        r#"
        logs: {log_record: ['IsMatch(body, "password")']}
        log_conditions: ['log.severity_number < SEVERITY_NUMBER_WARN', 'scope.name == "other"']
        logs: {include: {severity_number: {min: WARN, match_undefined: true}}}
        logs: {exclude: {match_type: strict, record_attributes: [{key: user, value: INFO}]}}
        logs: {include: {match_type: regexp, bodies: [pass, role], severity_texts: [ERR]}}
    "#,
    );
}
