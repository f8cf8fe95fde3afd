use serde_json::{Value, json};
use spansieve::{Encoding, Options, Pipeline, Signal};

use crate::build::{span, traces};
use crate::run::{Run, config_error, object};

/// The attributes that a span without any comes out with.
fn attributes(config: &str, options: &Options) -> Value {
    let run = Run::new(config, options.clone()).replay(&[traces(vec![span(1, &json!({}))])]);
    object(&run.spans()[0].attributes)
}

fn setting(value: &str) -> String {
    format!(
        "processors:\n  attributes:\n    actions:\n      - key: a\n        action: insert\n        value: {value}\n"
    )
}

#[test]
fn a_mistake_names_its_line_its_key_and_the_nearest() {
    for (config, line, path, message) in [
        ("procesors: {}", 1, "procesors", "the nearest is \"processors\""),
        ("processors:\n  tail_samplng:", 2, "processors.tail_samplng", "\"tail_sampling\""),
        ("processors:\n  filter:\n    eror_mode: ignore", 3, "processors.filter.eror_mode", "\"error_mode\""),
        ("processors:\n  filter:\n    error_mode: ignor", 3, "processors.filter.error_mode", "\"ignore\""),
        ("processors:\n  resource:\n    atributes: []", 3, "processors.resource.atributes", "\"attributes\""),
        ("processors:\n  resource:", 2, "processors.resource", "\"attributes\" is missing"),
        (
            "resource:\n  attributes:\n  - {key: a, action: upsret}",
            3,
            "resource.attributes[0].action",
            "\"upsert\"",
        ),
        ("cumulativetodelta:\n  max_staleness: 5", 2, "cumulativetodelta.max_staleness", "with its unit"),
        ("processors: [genai]", 1, "processors", "found a list"),
        (
            "processors: {genai: }\nservice:\n  pipelines:\n    trace: {}",
            4,
            "service.pipelines.trace",
            "\"traces\"",
        ),
        (
            "processors: {genai: }\nservice: {pipelines: {logs: {processors: [genia]}}}",
            2,
            "service.pipelines.logs.processors[0]",
            "the nearest is \"genai\"",
        ),
        (
            "processors: {cumulativetodelta: }\nservice: {pipelines: {logs: {processors: [cumulativetodelta]}}}",
            2,
            "service.pipelines.logs.processors[0]",
            "does not process logs",
        ),
        ("processors:\n  genai:\n  genai:", 3, "", "given twice"),
        ("processors:\n  filter: {a: [}", 2, "", "not YAML"),
        ("genai:\n---\ngenai:", 3, "", "a second YAML document"),
    ] {
        let error = config_error(config);
        assert_eq!((error.line, error.path.as_str()), (line, path), "{config}: {error}");
        assert!(error.message.contains(message), "{config}: {error}");
    }
}

#[test]
fn a_config_may_be_saved_in_any_of_the_usual_ways() {
    let clean = setting("1");
    let inside = clean.lines().skip(1).map(|line| format!("{}\n", &line[2..])).collect();
    let json =
        json!({"processors": {"attributes": {"actions": [{"key": "a", "action": "insert", "value": 1}]}}});
    for config in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("---\n{clean}---\n"),
        inside,
        json.to_string(),
    ] {
        assert_eq!(attributes(&config, &Options::new(1)), json!({"a": 1}), "{config}");
    }
}

#[test]
fn environment_values_are_filled_in_as_the_collector_does() {
    let mut options = Options::new(1);
    options.set_env("N", "5").set_env("EMPTY", "").set_env("SECRET", "a: b # ${N}").set_env("LIST", "[1, x]");
    for (written, expected) in [
        ("${env:N}", json!(5)),
        ("${N}", json!(5)),
        ("v${env:N}-${env:N}", json!("v5-5")),
        ("${env:UNSET:-2.5}", json!(2.5)),
        ("<${env:EMPTY:-default}>", json!("<>")),
        ("${env:SECRET}", json!("a: b # ${N}")),
        ("${env:N:-${env:LIST}}", json!(5)),
        ("${env:UNSET:-${env:N}}", json!(5)),
        ("${env:LIST}", json!([1, "x"])),
        ("$$N $N $${N}", json!("$N $N ${N}")),
    ] {
        assert_eq!(attributes(&setting(written), &options)["a"], expected, "{written}");
    }
    assert!(config_error(&setting("${file:/a}")).message.contains("only ${env:NAME}"));
}

#[test]
fn an_unset_variable_is_refused_wherever_we_would_read_it() {
    for (config, line) in [
        (setting("x${env:TEAM}"), 6),
        (setting("${env:OTHER:-${env:TEAM}}"), 6),
        ("probabilistic_sampler:\n  sampling_percentage: ${env:TEAM}".to_owned(), 2),
        ("genai_redact:\n  content_keys:\n  - ${TEAM}".to_owned(), 3),
        ("processors: {genai: }\nservice:\n  pipelines:\n    logs:\n      processors: ${TEAM}".to_owned(), 5),
    ] {
        let error = config_error(&config);
        assert!(error.line == line && error.message.contains("TEAM is not set"), "{config}: {error}");
    }
}

#[test]
fn an_unset_variable_does_not_matter_where_nothing_reads_it() {
    let config = "
exporters: {otlp: {headers: {key: '${file:/key}', id: '${env:ID}'}}}
processors:
  memory_limiter: {limit_mib: '${env:LIMIT}'}
  attributes/unlisted: {actions: [{key: a, action: insert, value: '${env:A}'}]}
  attributes: {actions: [{key: a, action: insert, value: '${env:N:-${env:UNUSED}}'}]}
service: {pipelines: {traces: {processors: [memory_limiter, attributes], exporters: '${env:TO}'}}}";
    assert_eq!(attributes(config, Options::new(1).set_env("N", "5")), json!({"a": 5}));
}

#[test]
fn an_order_that_can_only_be_wrong_is_refused() {
    for (order, fix) in [
        ("genai_cost, genai", "put \"genai\" first"),
        ("genai_metrics, genai", "put \"genai\" first"),
        ("genai, genai_metrics, genai_cost", "put \"genai_cost\" first"),
    ] {
        let defined = "processors: {genai: , genai_cost: , genai_metrics: }";
        let listed = config_error(&format!(
            "{defined}\nservice: {{pipelines: {{traces: {{processors: [{order}]}}}}}}"
        ));
        assert!(listed.line == 2 && listed.message.ends_with(fix), "{listed}");
        assert!(config_error(&format!("{}:", order.replace(", ", ":\n"))).message.ends_with(fix));
    }
    assert!(Pipeline::new("genai:\ngenai_cost:\ngenai/again:", &Options::new(1)).is_ok());
}

#[test]
fn a_processor_of_the_collector_is_named_as_such() {
    for name in ["deltatocumulative", "delta_to_cumulative", "gen_ai_normalizer", "k8sattributes/pods"] {
        let message = config_error(&format!("processors: {{{name}: }}")).message;
        assert!(
            message.contains("a processor of the Collector") && !message.contains("nearest"),
            "{message}"
        );
    }
    assert!(config_error("processors: {genainormalizer: }").message.ends_with("or use genai"));
}

#[test]
fn aliases_and_merge_keys_are_expanded() {
    let config =
        "attributes:\n  actions:\n  - &first {key: a, action: insert, value: 1}\n  - {<<: *first, key: b}";
    assert_eq!(attributes(config, &Options::new(1)), json!({"a": 1, "b": 1}));
}

#[test]
fn a_config_past_a_limit_is_refused() {
    let level = |n: u32| format!("l{n}: &l{n} [{}]\n", format!("*l{}, ", n - 1).repeat(9));
    let bomb = format!("l0: &l0 lol\n{}", (1..30).map(level).collect::<String>());
    let anchors: String = (0..100).map(|n| format!("&a{n} [")).collect();
    for (config, limit) in [
        (bomb, "1 MiB"),
        (format!("# {}", "x".repeat(1 << 20)), "1 MiB"),
        ("- ".repeat(100_000), "32 levels"),
        (format!("{anchors}{}{}", "0,".repeat(100_000), "]".repeat(100)), "1 MiB"),
        ("a: &a [*a]".to_owned(), "inside the value that it names"),
    ] {
        let error = config_error(&config);
        assert!(error.message.contains(limit), "{error}");
    }
}

const TWO_PIPELINES: &str = "
receivers: {otlp: }
processors:
  attributes/1: {actions: [{key: a, action: upsert, value: 1}]}
  attributes/2: {actions: [{key: a, action: upsert, value: 2}]}
  k8sattributes:
  batch:
service:
  pipelines:
    traces/up: {processors: [attributes/1, attributes/2, batch]}
    traces/down: {processors: [attributes/2, attributes/1]}
";

#[test]
fn the_chosen_pipeline_gives_the_order() {
    assert_eq!(attributes(TWO_PIPELINES, Options::new(1).select_pipeline("traces/up")), json!({"a": 2}));
    assert_eq!(attributes(TWO_PIPELINES, Options::new(1).select_pipeline("traces/down")), json!({"a": 1}));
    assert!(config_error(TWO_PIPELINES).message.contains("choose one of traces/up, traces/down"));
    let unknown = Pipeline::new(TWO_PIPELINES, Options::new(1).select_pipeline("traces/left")).err().unwrap();
    assert!(unknown.message.contains("no pipeline \"traces/left\""));
}

#[test]
fn a_signal_without_a_pipeline_is_refused_and_the_hosts_parts_are_noted() {
    let mut run = Run::new(TWO_PIPELINES, Options::new(1).select_pipeline("traces/up").clone());
    assert_eq!(
        run.pipeline.process(Signal::Logs, Encoding::Protobuf, &[], None).unwrap_err().code,
        "no_pipeline"
    );
    assert!(run.warning("passed_over").message.ends_with("receivers, batch"));
}
