use spansieve::Signal;

use crate::editing::each_setting;
use crate::peer::{collector, rows};
use crate::run::{recording, run};
use crate::samples::metrics;

#[test]
fn transforms_agree() {
    each_setting(
        "metrics_transform",
        &metrics(),
        r#"
        transforms: [{include: cost, action: update, new_name: spend}, {include: spend, action: insert, new_name: again}]
        transforms: [{include: '^tokens\.(.*)$$', match_type: regexp, action: update, new_name: 'llm.$${1}_tokens'}]
        transforms: [{include: cost, experimental_match_labels: {model: a}, action: insert, new_name: cost.a}]
        transforms: [{include: cost, experimental_match_labels: {model: a}, action: update, new_name: x, operations: [{action: toggle_scalar_data_type}]}]
        transforms: [{include: '^tokens\.(?P<side>.*)', match_type: regexp, action: combine, new_name: tokens, submatch_case: upper, aggregation_type: sum}]
        transforms: [{include: ^tokens, match_type: regexp, action: combine, new_name: tokens, aggregation_type: max}]
    "#,
    );
    let operations = "
        {action: add_label, new_label: model, new_value: z}, {action: add_label, new_label: zone, new_value: z}
        {action: update_label, label: code, new_label: status}
        {action: update_label, label: code, value_actions: [{value: '200', new_value: ok}]}
        {action: delete_label_value, label: model, label_value: a}
        {action: delete_label_value, label: model, label_value: a}, {action: delete_label_value, label: model, label_value: b}
        {action: toggle_scalar_data_type}
        {action: aggregate_labels, label_set: [model], aggregation_type: sum}
        {action: aggregate_labels, label_set: [], aggregation_type: mean}
        {action: aggregate_labels, label_set: [], aggregation_type: median}
        {action: aggregate_labels, label_set: [], aggregation_type: count}
        {action: aggregate_labels, label_set: [code], aggregation_type: min}
        {action: aggregate_label_values, label: code, aggregated_values: ['500', '503'], new_value: 5xx, aggregation_type: max}";
    for operations in operations.trim().lines() {
        let line = format!(
            "transforms: [{{include: ., match_type: regexp, action: update, operations: [{operations}]}}]"
        );
        each_setting("metricstransform", &metrics(), &line);
    }
    each_setting(
        "metrics_transform",
        &metrics(),
        "transforms: [{include: ^(tok|cost|lat), match_type: regexp, action: update, \
        operations: [{action: experimental_scale_value, experimental_scale: 2.5}]}]",
    );
}

#[test]
fn deltas_agree() {
    each_setting("cumulativetodelta", &metrics(), "
        initial_value: auto
        initial_value: drop, max_staleness: 5m
        include: {match_type: regexp, metrics: [^tokens]}, exclude: {match_type: strict, metrics: [tokens.input]}
        include: {metric_types: [histogram, sum]}, exclude: {metric_types: [sum]}
    ");
    each_setting(
        "cumulative_to_delta",
        &recording(Signal::Metrics, "vllm/metrics.jsonl"),
        "initial_value: keep",
    );
}

#[test]
fn only_the_collector_loses_what_was_counted_since_a_restart() {
    let scrapes = ["vllm/metrics.jsonl", "vllm/metrics-after-restart.jsonl"]
        .map(|file| recording(Signal::Metrics, file))
        .concat();
    let tokens = |batches: &[spansieve::Request]| -> f64 {
        let rows = rows(batches).into_iter().filter(|row| row["item"]["name"] == "vllm:prompt_tokens_total");
        rows.map(|row| row["item"]["sum"]["dataPoints"][0]["asDouble"].as_f64().unwrap()).sum()
    };
    let config = "processors: {cumulativetodelta: }";
    assert_eq!(
        (tokens(&run(config, &scrapes).batches), tokens(&collector(config, &scrapes))),
        (38_154.0 + 971.0, 38_154.0)
    );
    each_setting("cumulativetodelta", &scrapes, "initial_value: drop");
}
