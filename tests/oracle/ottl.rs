use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::json;
use spansieve::Request;

use crate::build::{span, traces};
use crate::peer::{assert_same_change, collector, peer, rows};
use crate::run::{config_error, example, run, vllm_traces};
use crate::samples::{logs, metrics, spans};

fn transform(list: &str, groups: &serde_json::Value) -> String {
    json!({"processors": {"transform": {"error_mode": "silent", list: groups}}}).to_string()
}

/// One statement a line, each run alone.
#[track_caller]
fn each_statement(list: &str, context: &str, requests: &[Request], statements: &str) {
    for statement in statements.lines().map(str::trim).filter(|line| !line.is_empty()) {
        assert_same_change(
            &transform(list, &json!([{"context": context, "statements": [statement]}])),
            requests,
        );
    }
}

/// One expression a line. Each is stored in an attribute, unless it fails or is nil.
#[track_caller]
fn each_value(list: &str, context: &str, requests: &[Request], expressions: &str) {
    let store = |line: &str| {
        ["set(cache[\"v\"], nil)".to_owned(), format!("set(cache[\"v\"], {line})")]
            .into_iter()
            .chain([format!("set(attributes[{line:?}], cache[\"v\"]) where cache[\"v\"] != nil")])
    };
    let statements: Vec<_> =
        expressions.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(store).collect();
    assert_same_change(&transform(list, &json!([{"context": context, "statements": statements}])), requests);
}

const VALUES: [&str; 16] = [
    "text", "digits", "fraction", "kanji", "blank", "int", "double", "whole", "tiny", "yes", "empty", "list",
    "map", "json", "url", "missing",
];

#[test]
fn the_vllm_config_edits_the_recording_alike() {
    let config = std::fs::read_to_string(example("configs/vllm.yaml")).unwrap();
    assert_same_change(config.split_once("  tail_sampling:").unwrap().0, &vllm_traces());
}

#[test]
fn every_converter_of_one_value_agrees_on_every_type() {
    let functions = "Int Double Bool String Len IsString IsInt IsDouble IsBool IsMap IsList ParseJSON SHA256 SHA512 FNV \
                     ToLowerCase ToUpperCase Trim Base64Encode SHA1 MD5 ToKeyValueString ParseKeyValue";
    let calls = functions
        .split(' ')
        .flat_map(|function| VALUES.map(|key| format!("{function}(attributes[\"{key}\"])\n")));
    each_value("trace_statements", "span", &spans(), &calls.collect::<String>());
}

#[test]
fn every_operator_agrees_on_every_pair_of_types() {
    let operands = VALUES.map(|key| format!("attributes[\"{key}\"]"));
    let pairs = || operands.iter().flat_map(|left| operands.iter().map(move |right| (left, right)));
    let sums =
        pairs().flat_map(|(a, b)| ["+", "-", "*", "/"].map(|operator| format!("{a} {operator} {b}\n")));
    each_value("trace_statements", "span", &spans(), &sums.collect::<String>());

    let tests =
        pairs().flat_map(|(a, b)| ["==", "!=", "<", ">"].map(|operator| format!("{a} {operator} {b}")));
    let literals = operands
        .iter()
        .flat_map(|a| ["!= nil", ">= 2.5", "<= 3", ">= \"I\""].map(|rest| format!("{a} {rest}")));
    let statements: Vec<_> =
        tests.chain(literals).map(|test| format!("set(attributes[{test:?}], true) where {test}")).collect();
    assert_same_change(
        &transform("trace_statements", &json!([{"context": "span", "statements": statements}])),
        &spans(),
    );
}

#[test]
fn span_paths_and_converters_agree() {
    each_value(
        "trace_statements",
        "span",
        &spans(),
        r#"
        name
        kind
        kind.string
        status.code
        status.message
        trace_id.string
        parent_span_id.string
        flags
        end_time_unix_nano - start_time_unix_nano
        Milliseconds(end_time - start_time + Duration("1m30s"))
        Seconds(Duration("1.5s"))
        Minutes(Duration("90s"))
        UnixMilli(start_time)
        UnixSeconds(Unix(5, 2000000000))
        Len(events)
        Len(resource.attributes)
        IsRootSpan()
        resource.attributes
        instrumentation_scope.name
        attributes["map"]["a"]["list"][1]["k"]
        attributes["list"][9]
        attributes["missing"]["a"]
        attributes[Concat(["in", "t"], "")]
        1 + 2 * 3 - (4 - 7) / 2
        -attributes["double"] * -2
        1.5e3 / .5
        [1, "two", [3.0], {"four": STATUS_CODE_ERROR}]
        0xcafe
        "tab\t\"quoted\" \u00e9\\"
        String(attributes["huge"])
        Concat([name, attributes["int"], attributes["double"], attributes["missing"], attributes["list"]], "-")
        Split(attributes["text"], " ")
        Split(attributes["url"], "/")[2]
        Split(attributes["kanji"], "")
        Substring(attributes["text"], 7, 4)
        Substring(attributes["text"], 7, 400)
        Trim(attributes["url"], "/3")
        TrimPrefix(attributes["url"], "/users")
        TrimSuffix(attributes["url"], "/3")
        ConvertCase(name, "upper")
        HasPrefix(name, "ch")
        HasSuffix(name, "rk")
        IsMatch(attributes["int"], "^\\d$")
        IsMatch(attributes["kanji"], "\\w")
        IsMatch(attributes["json"], "{.*}")
        IsMatch(attributes["text"], "\\Qo, w\\E[[:alpha:]]{3}\\b")
        IsMatch(attributes["missing"], "")
        ExtractPatterns(attributes["url"], "users/(?P<user>\\d+)/(?P<none>x)?")
        ContainsValue(attributes["list"], 1.0)
        Coalesce([attributes["missing"], attributes["int"], 9])
        Len(Keys(attributes["map"]))
        Len(Values(attributes["map"]))
        ParseJSON(attributes["json"])["m"]["k"]
        Log(1)
        Format("%s/%v: %d%% %.1f %f %v", [name, 7, 42, 2.26, 0.5, true])
        Format("%04d|%-6s|%6.2f|%03d", [7, name, 1.0, -5])
    "#,
    );
}

#[test]
fn span_editors_agree() {
    each_statement(
        "trace_statements",
        "span",
        &spans(),
        r#"
        set(name, "renamed") where not (kind == SPAN_KIND_SERVER or name == "chat") and true
        set(status.code, STATUS_CODE_OK) where status.code != STATUS_CODE_ERROR
        set(kind.string, "Consumer")
        set(end_time, start_time + Duration("2h"))
        set(span_id, SpanID(0x0102030405060708))
        set(trace_id.string, "0af7651916cd43dd8448eb211c80319c")
        set(resource.attributes["last"], name)
        set(attributes["map"]["a"]["new"]["deeper"], 1)
        set(attributes["list"][1], "one") where attributes["list"] != nil
        set(attributes["made"][2], "third")
        set(attributes["int"], nil)
        set(attributes, {"only": name})
        set(value = 1, target = attributes["named"])
        append(attributes["list"], "x", ["y", 2])
        append(attributes["text"], values = [true])
        delete_index(attributes["list"], 1)
        delete_index(attributes["list"], 0, 3)
        delete_index(attributes["list"], attributes["int"] - 6, end_index = 3)
        replace_pattern(attributes["url"], "\\d+", "$$0", SHA1)
        replace_pattern(attributes["url"], "\\d+", "$$0", MD5)
        delete_key(attributes["map"], "b")
        delete_matching_keys(attributes, "t$")
        keep_keys(attributes, ["int", "text", "missing"])
        keep_matching_keys(attributes, "^d")
        limit(attributes, 3, ["url", "missing"])
        truncate_all(attributes, 4)
        truncate_all(attributes, 8, true, "...")
        merge_maps(attributes, {"int": 1, "new": 2}, "insert")
        merge_maps(attributes, {"int": 1, "new": 2}, "update")
        merge_maps(attributes, ParseJSON(attributes["json"]), "upsert")
        flatten(attributes)
        flatten(attributes["map"], "p", 1)
        replace_pattern(attributes["url"], "/(\\w+)/\\d+", "/$$1/{id}")
        replace_pattern(attributes["url"], "(?P<n>\\d+)", "$${n}", SHA256, "<%s>")
        replace_match(attributes["url"], "/users/*/orders/?", "/users/{user}")
        replace_all_matches(attributes, "{Hello*,[0-4]2}", "gone")
        replace_all_patterns(attributes, "value", "[aeiou]", "")
        replace_all_patterns(attributes, "key", "^(d.*)$$", "x.$$1")
    "#,
    );
}

#[test]
fn delete_index_agrees_on_every_range() {
    let ranges = (-1..5)
        .flat_map(|start| (-1..5).map(move |end| format!("{start}, {end}")).chain([start.to_string()]));
    let statements = ranges.flat_map(|range| {
        ["[]", "[1, 2, 3]"].map(|list| {
            let target = format!("span.attributes[\"{list} {range}\"]");
            [format!("set({target}, {list})"), format!("delete_index({target}, {range})")]
        })
    });
    let statements: Vec<_> = statements.flatten().collect();
    assert_same_change(&transform("trace_statements", &json!(statements)), &spans());
}

#[test]
fn keys_and_values_are_parsed_and_written_alike() {
    each_value(
        "trace_statements",
        "span",
        &spans(),
        r#"
        ParseKeyValue("a=1  b=two=2 a=3 c= =d ")
        ParseKeyValue("a=\"x y\" 'b c'='it\"s' d=\"\\\"q\\\"\" e=\\\\")
        ParseKeyValue(" a : 1 ||b:\t日本 ||||", ":", "||")
        ParseKeyValue("a=1,b=2", pair_delimiter = ",")
        ParseKeyValue("a=1 b")
        ParseKeyValue("a='1")
        ParseKeyValue("  ")
        ToKeyValueString(attributes, sort_output = true)
        ToKeyValueString(attributes["map"], ":", ", ", true)
        ToKeyValueString({"a \"b\"": "c=d"})
        ToKeyValueString({})
    "#,
    );
}

#[test]
fn span_names_agree_for_every_kind_and_version() {
    let keys = json!({
        "http.request.method": "_OTHER", "http.method": "GET", "http.route": "/a/{id}", "url.template": "/t",
        "rpc.system.name": "grpc", "rpc.system": "old", "rpc.method": "Shop/Get", "rpc.grpc.method": "Get",
        "rpc.service": "Shop", "db.system.name": "postgresql", "db.system": "mysql", "db.query.summary": "SELECT t",
        "db.operation.name": "SELECT", "db.operation": "", "db.namespace": "public", "db.name": "old",
        "db.collection.name": "t", "db.stored_procedure.name": "p", "server.address": "host", "server.port": 5432,
        "messaging.system": "kafka", "messaging.operation.name": "send", "messaging.operation": "publish",
        "messaging.destination.temporary": true, "messaging.destination.anonymous": true,
        "messaging.destination.template": "q.{n}", "messaging.destination.name": "q.1", "messaging.destination": "q",
    });
    let mut random = fastrand::Rng::with_seed(1);
    let spans = (1..1500).map(|trace| {
        let own = keys.as_object().unwrap().clone().into_iter().filter(|_| random.u8(..4) == 0).collect();
        Span { kind: (trace % 6) as i32, ..span(trace, &own) }
    });
    let requests = [traces(spans.collect())];
    for arguments in [r#""1.37.0""#, r#""v1.39", "original""#, r#""1.43.0""#] {
        let statements =
            json!([{"context": "span", "statements": [format!("set_semconv_span_name({arguments})")]}]);
        assert_same_change(&transform("trace_statements", &statements), &requests);
    }
}

#[test]
fn groups_flat_lists_and_outer_contexts_agree() {
    for groups in [
        json!([r#"set(span.cache["n"], span.name)"#, r#"set(resource.attributes["last"], span.cache["n"])"#]),
        json!([
            r#"set(spanevent.attributes["of"], span.name)"#,
            r#"set(span.attributes["had"], spanevent.name)"#
        ]),
        json!([r#"delete_key(resource.attributes, "env")"#]),
        json!([{"context": "scope", "statements": [r#"set(name, resource.attributes["service.name"])"#]}]),
        json!([{"context": "spanevent", "statements": [r#"set(attributes["at"], time_unix_nano)"#]}]),
        json!([{"conditions": ["span.kind == 2", "span.name == \"chat\""], "statements": [r#"set(span.name, "x")"#]}]),
        json!([
            {"statements": [r#"set(span.cache["a"], 1)"#]},
            {"statements": [r#"set(span.name, "no cache") where span.cache["a"] == nil"#]},
        ]),
    ] {
        assert_same_change(&transform("trace_statements", &groups), &spans());
    }
}

#[test]
fn log_statements_agree() {
    each_value(
        "log_statements",
        "log",
        &logs(),
        "body\nbody.string\nbody[\"role\"]\nseverity_number\ntrace_id.string\nscope.version",
    );
    each_statement(
        "log_statements",
        "log",
        &logs(),
        r#"
        replace_pattern(body, "password=\\S+", "password=***")
        set(body["content"], "gone") where IsMap(body)
        delete_key(body, "content")
        merge_maps(attributes, body, "upsert")
        set(severity_text, "HIGH") where severity_number >= SEVERITY_NUMBER_WARN
        set(observed_time, time)
        set(event_name, "e")
    "#,
    );
}

#[test]
fn metric_statements_agree() {
    each_value(
        "metric_statements",
        "datapoint",
        &metrics(),
        "value_int\nvalue_double\ncount\nsum\nzero_count\nLen(bucket_counts)\n\
        Len(explicit_bounds)\ntime_unix_nano\nmetric.type\nmetric.unit\nmetric.is_monotonic\nmetric.aggregation_temporality",
    );
    each_statement(
        "metric_statements",
        "datapoint",
        &metrics(),
        r#"
        set(value_double, value_double * 2) where metric.name == "cost"
        set(sum, sum * 2.0)
        delete_key(attributes, "code")
        set(start_time, time)
    "#,
    );
    each_statement(
        "metric_statements",
        "metric",
        &metrics(),
        r#"
        set(description, String(Len(data_points))) where type == METRIC_DATA_TYPE_HISTOGRAM
        replace_pattern(name, "^tokens\\.", "llm.")
        set(aggregation_temporality, AGGREGATION_TEMPORALITY_DELTA)
        set(is_monotonic, true)
        convert_sum_to_gauge() where name == "running"
        convert_gauge_to_sum("cumulative", false)
        scale_metric(1000.0, "ms") where name != "sizes"
        copy_metric(name = "copy", unit = "1") where name == "latency"
        extract_count_metric(true) where name == "latency" or name == "pauses"
        extract_sum_metric(false, ".total") where name == "sizes"
        aggregate_on_attributes("sum", ["model"]) where name != "pauses"
    "#,
    );
}

#[test]
fn a_group_goes_on_to_the_metrics_that_it_makes() {
    let statements = [
        r#"copy_metric("cents") where metric.name == "cost""#,
        r#"scale_metric(100.0) where metric.name == "cents""#,
    ];
    assert_same_change(&transform("metric_statements", &json!(statements)), &metrics());
}

#[test]
fn both_lose_the_batch_under_propagate() {
    let config =
        "processors: {transform: {error_mode: propagate, trace_statements: ['set(span.name, 1 / 0)']}}";
    assert_eq!(peer(config, &spans()).status.code(), Some(1));
    assert_eq!(run(config, &spans()).total("spans_failed_total"), 3);
}

#[test]
fn both_refuse_the_same_mistakes() {
    for statement in [
        r#"set(name, "x")"#,
        r#"set(span.name, "\d")"#,
        "set(span.name)",
        r#"set(span.name, log.body)"#,
        r#"set_semconv_span_name("1.36.0") where span.name != nil"#,
        r#"set_semconv_span_name("1.37.0", "") where span.name != nil"#,
        r#"set(span.name, ParseKeyValue(span.name, " "))"#,
        r#"set(span.name, ToKeyValueString(span.attributes, ""))"#,
    ] {
        let config = transform("trace_statements", &json!([statement]));
        assert_eq!(peer(&config, &spans()).status.code(), Some(2), "{statement}");
        assert_eq!(config_error(&config).line, 1);
    }
}

#[test]
fn only_the_collector_wipes_the_target_of_an_unguarded_copy() {
    let config =
        transform("trace_statements", &json!([r#"set(span.attributes["int"], span.attributes["missing"])"#]));
    let ints = |batches: &[Request]| {
        rows(batches).iter().filter(|row| row["item"]["attributes"]["int"]["intValue"].is_string()).count()
    };
    assert_eq!((ints(&run(&config, &spans()).batches), ints(&collector(&config, &spans()))), (2, 0));
}
