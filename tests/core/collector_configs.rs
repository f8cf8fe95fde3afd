//! Whole configs as people keep them, in `check` and in a lenient pipeline.

use std::path::Path;

use serde_json::json;
use spansieve::{ConfigError, Finding, Options, Pipeline, Severity};

use crate::build::{span, traces};
use crate::run::{Run, config_error, object};

fn file(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn case(name: &str) -> String {
    file(&format!("tests/cases/configs/{name}.yaml"))
}

fn findings_with(config: &str, options: &Options) -> Vec<Finding> {
    let findings =
        spansieve::check(config, options).unwrap_or_else(|error| panic!("{config}\n{error}")).finish();
    findings.into_iter().filter(|found| found.warning.code != "passed_over").collect()
}

/// The line and code of each finding. A note's code is in brackets.
fn findings(config: &str) -> Vec<String> {
    let shown = |Finding { line, warning, .. }| match warning.severity {
        Severity::Note => format!("{line} ({})", warning.code),
        _ => format!("{line} {}", warning.code),
    };
    findings_with(config, &Options::new(1)).into_iter().map(shown).collect()
}

fn mistake(config: &str) -> ConfigError {
    spansieve::check(config, &Options::new(1)).err().unwrap_or_else(|| panic!("{config}\nloads"))
}

fn indented(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(spaces))).collect()
}

#[test]
fn the_collectors_processors_are_noted_and_the_rest_is_checked() {
    let config = case("host-processors");
    let error = mistake(&config);
    assert!(error.line == 7 && error.message.contains("\"threshold_ms\""), "{error}");
    let fixed = config.replace("treshold", "threshold");
    assert_eq!(findings(&fixed), ["2 (not_run)", "3 (not_run)"]);
    assert_eq!(config_error(&fixed).line, 2);
}

#[test]
fn a_vendors_processor_is_noted_and_a_misspelt_one_is_an_error() {
    assert_eq!(findings("processors:\n  elasticapm: {a: 1}"), ["2 (not_run)"]);
    for name in ["k8satributes", "tail_samplng", "tailsampling", "bach", "Transform"] {
        assert!(mistake(&format!("processors:\n  {name}:")).message.contains("the nearest is"), "{name}");
    }
}

#[test]
fn the_cases_that_are_valid_get_no_finding() {
    for name in ["operator", "intended-keys", "delete-index", "span-name", "key-value"] {
        assert_eq!(findings(&case(name)), [""; 0], "{name}");
    }
}

#[test]
fn genai_metrics_without_spans_is_warned_of() {
    assert_eq!(findings(&case("metrics-only")), ["2 no_spans"]);
    assert_eq!(Run::new(&case("metrics-only"), Options::new(1)).warning("no_spans").subject, "genai_metrics");
}

const INNER: &str = "processors:
  attributes:
    actions:
      - {key: a, action: upsert, value: 1}
service:
  pipelines:
    traces: {processors: [attributes]}";

fn wrappers(config: &str) -> [String; 6] {
    let operator = "apiVersion: opentelemetry.io/v1alpha1\nkind: OpenTelemetryCollector\nspec:\n  config:";
    let config_map = "apiVersion: v1\nkind: ConfigMap\ndata:\n  notes.txt: 'a: [b'\n  relay:";
    [
        format!("{operator}\n{}", indented(config, 4)),
        format!("{operator} |\n\n\n{}", indented(config, 6)),
        format!("apiVersion: v1\nkind: Service\n---\n{config_map} |-\n{}---\n", indented(config, 4)),
        format!("mode: deployment\nservice: {{type: ClusterIP}}\nconfig:\n{}", indented(config, 2)),
        format!("opentelemetry-collector:\n  alternateConfig:\n{}", indented(config, 4)),
        format!("{config_map} {}", json!(config)),
    ]
}

#[test]
fn a_config_is_read_inside_a_manifest_and_keeps_the_files_lines() {
    for manifest in wrappers(INNER) {
        let run = Run::new(&manifest, Options::new(1)).replay(&[traces(vec![span(1, &json!({}))])]);
        assert_eq!(object(&run.spans()[0].attributes), json!({"a": 1}), "{manifest}");

        for manifest in [manifest.clone(), manifest.replace('\n', "\r\n")] {
            let wrong = manifest.replace("upsert", "upsret");
            let error = mistake(&wrong);
            let line = wrong.lines().nth(error.line as usize - 1).unwrap();
            assert!(line[error.column as usize - 1..].starts_with("upsret"), "{wrong}\n{error}");
            assert_eq!(error.path, "processors.attributes.actions[0].action");
        }
    }
}

#[test]
fn broken_yaml_inside_a_config_map_is_pointed_at() {
    let error = mistake("apiVersion: v1\nkind: ConfigMap\ndata:\n  c: |\n    processors:\n      a: [}\n");
    assert!(error.line == 6 && error.message.contains("not YAML"), "{error}");
}

#[test]
fn a_manifest_without_a_config_and_a_template_are_named() {
    assert!(mistake("apiVersion: apps/v1\nkind: Deployment").message.contains("Deployment holds no"));
    assert!(mistake("processors:\n  batch:\n    timeout: {{ .Values.t }}").message.contains("helm template"));
}

#[test]
fn every_config_of_a_manifest_is_checked_and_only_check_takes_several() {
    let [first, ..] = wrappers(INNER);
    let both = format!("{first}---\n{}", first.replace("[attributes]", "[]"));
    assert_eq!(findings(&both), ["18 unused_processor"]);
    assert!(config_error(&both).message.contains("a second config"));
}

#[test]
fn helm_values_may_list_the_charts_processors() {
    let values = "config:
  processors: {genai: , k8sattributes: {passthrough: true}}
  service: {pipelines: {traces: {processors: [memory_limiter, genai, batch]}, logs: null}}";
    assert_eq!(findings(values), [""; 0]);
    assert!(mistake(&values.replace("genai, batch", "filter")).message.contains("not defined"));
}

#[test]
fn a_manifest_gives_its_own_variables() {
    let [operator, ..] = wrappers(&INNER.replace("value: 1", "value: '${env:A}'"));
    assert_eq!(findings(&operator), ["8 env_unset"]);
    assert_eq!(findings(&format!("{operator}  env: [{{name: A, value: x}}]")), [""; 0]);
    assert_eq!(findings(&format!("{operator}  env: [{{name: A, valueFrom: {{}}}}]")), ["8 (value_unknown)"]);
}

#[test]
fn an_unset_variable_is_a_finding_and_the_check_goes_on() {
    let config = r#"processors:
  attributes:
    actions:
      - key: a
        action: upsert
        value: ${env:TEAM}
  filter:
    trace_conditions:
      - span.attributes["n"] > ${env:MOST} and span.name == "${env:NAME}"
  tail_sampling:
    decision_wait: ${env:WAIT}
    policies:
      - name: slow
        type: span_count
        span_count:
          min_spans: ${file:/least}
          max_spans: 9000"#;
    assert_eq!(
        findings(config),
        ["6 env_unset", "9 env_unset", "9 env_unset", "11 env_unset", "16 (value_unknown)"]
    );
    assert_eq!(mistake(&config.replace("max_spans", "max_span")).line, 17);
    assert_eq!(mistake(&config.replace("${env:TEAM}", "${1}")).line, 6);

    let list =
        "      - {name: own, type: string_attribute, string_attribute: {key: a, values: '${env:ALL}'}}\n";
    let config = config.replace("    policies:\n", &format!("    policies:\n{list}"));
    assert_eq!(mistake(&config.replace("max_spans", "max_span")).line, 18);
}

#[test]
fn ottl_that_only_the_collector_has_is_noted_and_the_rest_is_checked() {
    let config = r#"processors:
  transform:
    log_statements:
      - set(log.attributes["id"], UUID())
      - set(log.attributes["b"], ConvertCase(log.body, "snake"))
      - set(log.severity_text, "INFO")
  filter:
    metrics: {include: {match_type: expr, expressions: ['Label("a") == "b"']}}"#;
    assert_eq!(findings(config), ["4 (not_run)", "5 (not_run)", "8 (not_run)"]);
    assert_eq!(mistake(&config.replace("severity_text", "severity_txt")).line, 6);
    assert_eq!(config_error(config).line, 4);
}

#[test]
fn a_key_may_come_from_a_processor_that_is_not_run() {
    let config = r#"processors:
  k8sattributes:
  filter: {trace_conditions: ['resource.attributes["k8s.pod.name"] == "x"']}
  resource: {attributes: [{key: k8s.pod.name, action: upsert, value: y}]}"#;
    assert_eq!(findings(config), ["2 (not_run)"]);
    let alone = config.replace("  k8sattributes:\n", "");
    assert_eq!(findings(&alone), ["2 key_set_later"]);
    assert_eq!(findings(&alone.replace("upsert", "insert")), [""; 0]);
}

#[test]
fn the_production_example_passes_with_its_own_config() {
    let (config, mut options) = (file("collector/examples/production.yaml"), Options::new(1));
    let [name] = &Pipeline::named_files(&config, options.set_lenient(true)).unwrap()[..] else { panic!() };
    assert!(findings(&config).iter().any(|finding| finding.ends_with("file_unread")));

    let found = findings_with(&config, options.set_file(name, file(name).into()));
    assert!(found.iter().all(|found| found.warning.severity == Severity::Note), "{found:?}");
    assert!(found.iter().all(|found| found.warning.code != "not_run"), "{found:?}");

    options.set_file(name, b"processors:\n  genai:\n    modle: x".into());
    let error = spansieve::check(&config, &options).err().unwrap();
    assert_eq!((&error.file, error.line), (name, 3));
}

fn gateway(settings: &str) -> String {
    format!(
        "processors:\n  spansieve:\n{}service: {{pipelines: {{traces: {{processors: [spansieve]}}}}}}",
        indented(settings, 4)
    )
}

#[test]
fn a_spansieve_processor_is_followed_into_its_text_or_a_config_map() {
    let inline =
        gateway(&format!("config: |\n{}", indented(&INNER.replace("value: 1", "value: ${env:A}"), 2)));
    assert_eq!(findings(&inline), ["7 env_unset"]);
    assert_eq!(mistake(&inline.replace("upsert", "upsret")).line, 7);
    assert!(config_error(&inline).message.contains("a Collector's config"));
    let run = Run::new(&inline, Options::new(1).set_lenient(true).set_env("A", "2").clone());
    let run = run.replay(&[traces(vec![span(1, &json!({}))])]);
    assert_eq!(object(&run.spans()[0].attributes), json!({"a": 2}));

    let mounted = format!(
        "apiVersion: v1\nkind: ConfigMap\ndata:\n  own.yaml: |\n    genai_cost:\n    genai:\n  collector.yaml: |\n{}",
        indented(&gateway("config_file: /etc/otel/own.yaml"), 4)
    );
    assert_eq!(mistake(&mounted).line, 5);
    assert_eq!(findings(&gateway("")), [""; 0]);
    assert!(mistake(&gateway("config_fiel: a")).message.contains("\"config_file\""));
}

#[test]
fn a_sampler_that_waits_needs_a_choice_of_storage() {
    let own = "config: 'tail_sampling: {policies: [{name: all, type: always_sample}]}'";
    assert_eq!(findings(&gateway(own)), ["2 storage_missing"]);
    assert_eq!(findings(&gateway(&format!("{own}\nstorage: none"))), [""; 0]);
}

#[test]
fn memory_behind_a_journal_is_found() {
    let config = |storage: &str, processors: &str, exporter: &str| {
        findings(&format!(
            "processors: {{batch: , spansieve: {{storage: {storage}}}}}
exporters: {{{exporter}}}
connectors: {{forward: }}
service:
  pipelines:
    traces: {{processors: [{processors}], exporters: [forward]}}
    traces/out: {{receivers: [forward], exporters: [{}, forward]}}",
            exporter.split(':').next().unwrap()
        ))
    };
    assert_eq!(config("file_storage", "spansieve, batch", "debug: "), ["6 memory_after_journal"]);
    assert_eq!(config("none", "spansieve, batch", "otlp: "), [""; 0]);
    for exporter in ["otlp: ", "otlp_http/a: {sending_queue: {queue_size: 9}}", "load_balancing: "] {
        assert_eq!(
            config("file_storage", "batch, spansieve", exporter),
            ["2 memory_after_journal"],
            "{exporter}"
        );
    }
    for queue in ["enabled: false", "wait_for_result: true", "storage: file_storage"] {
        let exporter = format!("otlp: {{sending_queue: {{{queue}}}}}");
        assert_eq!(config("file_storage", "batch, spansieve", &exporter), [""; 0], "{queue}");
    }
}

#[test]
fn a_lenient_pipeline_takes_the_first_of_several_and_lists_them() {
    let config = format!("{INNER}\n    traces/other: {{}}");
    let mut options = Options::new(1);
    assert_eq!(Pipeline::pipeline_names(&config, &options).unwrap(), ["traces", "traces/other"]);
    let run =
        Run::new(&config, options.set_lenient(true).clone()).replay(&[traces(vec![span(1, &json!({}))])]);
    assert_eq!(object(&run.spans()[0].attributes), json!({"a": 1}));
}

#[test]
fn only_a_slip_is_a_misspelling() {
    let reading = |key: &str| {
        findings(&format!(
            "resource: {{attributes: [{{key: k8s.pod.name, action: upsert, value: x}}]}}\n\
             filter: {{trace_conditions: ['span.attributes[\"{key}\"] == 1']}}"
        ))
    };
    for key in [
        "k8s.pod.nmae",
        "service.names",
        "gen_ai.reqest.model",
        "genai.request.model",
        "gen_ai.usage.input.tokens",
    ] {
        assert_eq!(reading(key), ["2 key_misspelt"], "{key}");
    }
    for key in [
        "k8s.node.name",
        "k8s.pod.uid",
        "k8s_pod_name",
        "service_name",
        "gen_ai.request.top_k",
        "gen_ai.tool.type",
    ] {
        assert_eq!(reading(key), [""; 0], "{key}");
    }
}
