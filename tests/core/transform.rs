use serde_json::{Value, json};

use crate::build::{span, traces, traces_from};
use crate::run::{PASS_THROUGH, Run, config_error, example, object, run, vllm_traces};

fn config(mode: &str, statements: &[&str]) -> String {
    json!({"processors": {"transform": {
        "error_mode": mode,
        "trace_statements": [{"context": "span", "statements": statements}],
    }}})
    .to_string()
}

fn transformed(statements: &[&str], attributes: &Value) -> Run {
    run(&config("ignore", statements), &[traces(vec![span(1, attributes)])])
}

fn attributes_after(statements: &[&str], attributes: &Value) -> Value {
    let run = transformed(statements, attributes);
    assert_eq!(run.warnings(), []);
    object(&run.spans()[0].attributes)
}

#[test]
fn the_vllm_config_renames_every_token_count() {
    let config = std::fs::read_to_string(example("configs/vllm.yaml")).unwrap();
    let (renaming, _) = config.split_once("  tail_sampling:").unwrap();
    let spans: Vec<_> =
        run(renaming, &vllm_traces()).spans().iter().map(|span| object(&span.attributes)).collect();
    let sum = |key: &str| spans.iter().filter_map(|span| span[key].as_i64()).sum::<i64>();
    assert_eq!((sum("gen_ai.usage.input_tokens"), sum("gen_ai.usage.output_tokens")), (38_023, 3_463));
    assert_eq!((sum("gen_ai.usage.prompt_tokens"), sum("gen_ai.usage.completion_tokens")), (0, 0));
}

#[test]
fn copying_a_missing_value_leaves_the_target_and_only_nil_empties_it() {
    let own = json!({"new": 7});
    assert_eq!(attributes_after(&[r#"set(attributes["new"], attributes["old"])"#], &own), own);
    assert_eq!(attributes_after(&[r#"set(attributes["new"], nil)"#], &own), json!({"new": null}));
}

#[test]
fn text_is_never_cut_inside_a_character() {
    let statements =
        [r#"set(attributes["b"], Substring(attributes["a"], 1, 7))"#, "truncate_all(attributes, 4, false)"];
    assert_eq!(attributes_after(&statements, &json!({"a": "日本語"})), json!({"a": "日", "b": "本"}));
}

#[test]
fn an_error_is_counted_in_every_mode_and_never_quotes_the_value() {
    let statements = [r#"set(attributes["n"], Int(attributes["a"]))"#, r#"set(attributes["after"], true)"#];
    let requests = [traces(vec![span(1, &json!({"a": "secret"})), span(2, &json!({"a": "5"}))])];
    let [ignore, silent, propagate] =
        ["ignore", "silent", "propagate"].map(|mode| run(&config(mode, &statements), &requests));

    assert_eq!(object(&ignore.spans()[0].attributes), json!({"a": "secret", "after": true}));
    assert_eq!(object(&ignore.spans()[1].attributes), json!({"a": "5", "n": 5, "after": true}));
    assert_eq!((silent.spans(), silent.warnings()), (ignore.spans(), vec![]));
    assert_eq!((propagate.spans().len(), propagate.total("spans_failed_total")), (0, 2));
    for warning in [ignore.warning("ottl_error"), propagate.warning("batch_failed")] {
        assert!(warning.message.contains("line 1: the string is not a whole number"), "{warning}");
        assert!(!warning.message.contains("secret"));
    }
    assert_eq!([ignore, silent, propagate].map(|run| run.total("ottl_errors_total")), [1; 3]);
}

#[test]
fn a_mistake_is_named_with_its_column() {
    for (statement, at, message) in [
        ("delet_key(span.attributes, \"a\")", "delet", "the nearest is \"delete_key\""),
        ("set(span.nmae, \"a\")", "span.nmae", "the nearest is \"span.name\""),
        ("set(name, \"a\")", "name", "has no context"),
        ("set(span.name, Conct([], \"\"))", "Conct", "the nearest is \"Concat\""),
        ("set(span.kind, SPAN_KIND_SERVR)", "SPAN", "the nearest is \"SPAN_KIND_SERVER\""),
        ("set(span.name, metric.name)", "metric", "there is no metric in traces"),
        ("set(span.name)", "set", "the argument value of set(target, value) is missing"),
        ("set(span.name, 1, 2)", "2", "one argument too many"),
        ("set(\"a\", 1)", "\"a\"", "target must be a path"),
        ("set(span.name, 'a')", "'", "straight double quotes"),
        ("set(span.name, \"a)", "\"", "never ends"),
        ("set(span.name, \"\\d\")", "\"", "a backslash is written twice"),
        ("set(span.name, \"a\") where span.name = \"b\"", "= ", "expected an operator"),
        ("set(span.name, \"a\") where span.attributes[\"b\"]", "span.attr", "a condition is needed"),
        ("delete_matching_keys(span.attributes, \"(\")", "\"(", "not a regular expression"),
        ("merge_maps(span.attributes, span.cache, \"merge\")", "\"merge", "one of \"insert\""),
    ] {
        let error = config_error(&format!("processors:\n transform:\n  trace_statements:\n   - {statement}"));
        assert!(error.message.contains(message), "{statement}: {error}");
        assert_eq!((error.line, error.column as usize), (4, 6 + statement.find(at).unwrap()), "{statement}");
        assert_eq!(error.path, "processors.transform.trace_statements[0]");
    }
}

#[test]
fn a_statement_that_yaml_splits_at_a_colon_is_explained() {
    let error = config_error("processors:\n transform:\n  trace_statements:\n   - set(span.name, \"a: b\")");
    assert!(error.message.contains("single quotes"), "{error}");
}

#[test]
fn brackets_nest_32_deep_and_no_deeper() {
    let nested = |depth| format!("set(attributes[\"a\"], {}1{})", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(attributes_after(&[&nested(32)], &json!({})), json!({"a": 1}));
    for depth in [33, 100_000] {
        assert!(config_error(&config("ignore", &[&nested(depth)])).message.contains("limit of 32"));
    }
}

#[test]
fn long_chains_of_operators_need_no_stack() {
    let statement = format!(
        "set(attributes[\"a\"], 0{}) where false{} or true",
        "+1".repeat(50_000),
        " or 1>2".repeat(50_000)
    );
    assert_eq!(attributes_after(&[&statement], &json!({})), json!({"a": 50_000}));
}

#[test]
fn values_cannot_be_nested_past_the_limit() {
    let run = transformed(&[r#"set(attributes["a"], [attributes["a"]])"#; 40], &json!({"a": 1}));
    assert!(run.warning("ottl_error").message.contains("limit of 32"));
    assert_eq!(run.total("ottl_errors_total"), 8);
    assert_eq!(crate::run::run(PASS_THROUGH, &run.batches).spans().len(), 1, "the output can be read again");
}

#[test]
fn rules_cannot_grow_a_batch_without_bound() {
    let megabyte = json!({"a": "x".repeat(1 << 20)});
    let doubling = [r#"set(attributes["a"], Concat([attributes["a"], attributes["a"]], ""))"#; 64];
    let copying = [r#"set(attributes["a"], resource.attributes["a"])"#];
    let padding = [r#"set(attributes["b"][9000000000000], resource.attributes["a"])"#];
    let many = traces_from(&megabyte, (0..1000).map(|trace| span(trace, &json!({}))).collect());
    for (statements, request) in
        [(&doubling[..], traces(vec![span(1, &megabyte)])), (&copying, many.clone()), (&padding, many)]
    {
        let run = run(&config("silent", statements), &[request]);
        assert!(run.warning("batch_failed").message.contains("limit of 256 MiB"));
    }
}

#[test]
fn rules_that_only_shorten_text_add_nothing() {
    let request = [traces(vec![span(1, &json!({"a": "abcdefghijkl".to_owned() + &"0".repeat(24 << 20)}))])];
    for rule in [
        r#"replace_all_patterns(attributes, "value", "^[a-l]", "")"#,
        r#"set(attributes["a"], Concat([Substring(attributes["a"], 1, Len(attributes["a"]) - 1)], ""))"#,
    ] {
        let config =
            config("propagate", &[rule; 12]).replace("}}}", r#"}, "genai_redact": {"mode": "keep"}}}"#);
        let run = run(&config, &request);
        assert_eq!(object(&run.spans()[0].attributes)["a"].as_str().map(str::len), Some(24 << 20), "{rule}");
    }
}

#[test]
fn a_long_group_runs_in_order_for_each_item() {
    let count = |target: &str, step: &str, last: &str| {
        let first = format!("set({target}, 0) where {target} == nil");
        let step = step.replace("IT", target);
        let statements: Vec<_> =
            [first.as_str()].into_iter().chain([step.as_str(); 99]).chain([last]).collect();
        let spans =
            run(&config("propagate", &statements), &[traces(vec![span(1, &json!({})), span(2, &json!({}))])])
                .spans();
        spans.iter().map(|span| object(&span.attributes)["n"].as_i64().unwrap()).collect::<Vec<_>>()
    };
    let add = "set(IT, IT + 1)";
    assert_eq!(count(r#"attributes["n"]"#, add, r#"set(name, "x")"#), [99, 99]);
    assert_eq!(count(r#"cache["n"]"#, add, r#"set(attributes["n"], cache["n"])"#), [99, 99]);
    assert_eq!(
        count(r#"resource.attributes["n"]"#, add, r#"set(attributes["n"], resource.attributes["n"])"#),
        [99, 198]
    );
}

#[test]
fn a_scrub_gets_past_invalid_utf8_and_duplicate_keys() {
    let mut twice = span(1, &json!({"p": "SECRET~SECRET"}));
    twice.attributes.extend(twice.attributes.clone());
    let mut request = traces(vec![twice]);
    let at = request.payload.windows(7).position(|bytes| bytes == b"~SECRET").unwrap();
    request.payload[at] = 0xe2;
    for statement in [
        r#"replace_match(attributes["p"], "*", "x")"#,
        r#"replace_pattern(attributes["p"], "^S.*", "x")"#,
        r#"set(attributes["p"], "x") where IsMatch(attributes["p"], "^S.*T$")"#,
    ] {
        let spans = run(&config("ignore", &[statement]), std::slice::from_ref(&request)).spans();
        assert_eq!(spans[0].attributes, crate::build::attributes(&json!({"p": "x"})), "{statement}");
    }
}
