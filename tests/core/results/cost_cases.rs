//! The right results for the files in `tests/cases/cost`. Costs are at the providers' list prices, unless a
//! config with the same name sets others.

use super::*;

/// The file, its calls, its input and output tokens, and its cost if the file fixes that.
const TOTALS: &[(&str, u64, u64, u64, Option<f64>)] = &[
    ("agent-first", 1, 1000, 100, Some(0.0035)),
    ("ai-sdk-5-gemini", 2, 2000, 8200, Some(2.0 * 0.01055)),
    ("ai-sdk-5-providers", 3, 1000 + 50_200 + 13_000, 4300, None),
    ("ai-sdk-6-object", 1, 50_200, 100, Some(0.0171)),
    ("attribute-limit", 2, 0, 0, Some(0.0)),
    ("bedrock-short-names", 5, 5000, 500, None),
    ("claude-code", 1, 22_010, 400, Some(0.01953)),
    ("details", 6, 261_400, 11_400, None),
    ("dynamo-over-vllm", 1, 1000, 50, None),
    ("engine-first", 1, 1000, 100, Some(0.0012)),
    ("langfuse", 11, 217_130, 22_580, None),
    ("litellm-batch", 2, 3_000_000, 500_000, Some(0.8325)),
    ("litellm-cache-hit", 1, 10_000, 1000, Some(0.0021)),
    ("mcp-over-http", 0, 0, 0, Some(0.0)),
    ("price-by-host", 9, 900_000, 900_000, None),
    ("responses-polling", 1, 12_000, 3000, Some(0.048)),
    ("sglang-disaggregated", 1, 1000, 50, None),
    ("sglang-n2", 1, 1000, 90, None),
    ("sglang-other-roots", 1, 10, 3, None),
    ("shared-response-id", 3, 6000, 600, Some(0.021)),
    ("strands-cache", 2, 9000 + 4020, 400, Some(0.03036)),
    ("stream-zeros", 3, 1000, 100, Some(0.00021)),
    ("unpriced-providers", 7, 7000, 700, None),
    ("vllm-prefill-decode", 1, 8000, 100, None),
    ("vllm-responses-id", 1, 1000, 100, None),
];

/// The file, a span's name, and the cost of that span.
const SPAN_COSTS: &[(&str, &str, Option<f64>)] = &[
    ("ai-sdk-5-providers", "gemini stream (true output 4100)", Some(0.01055)),
    ("ai-sdk-5-providers", "vertex claude (true input 50200)", Some(0.0171)),
    // 6,000 at $3, 4,000 read at $0.30, 3,000 written at $3.75, and 100 at $15 a million.
    ("ai-sdk-5-providers", "bedrock (true input 13000)", Some(0.03195)),
    ("details", "openinference audio", Some(0.08765)),
    ("details", "ai-gateway cache write", Some(0.1893)),
    ("details", "langsmith flex", Some(0.1125)),
    ("details", "langsmith cache", Some(0.0171)),
    // 100 at $3, 3,000 written for an hour at $6, and 50 at $15 a million.
    ("langfuse", "anthropic raw usage (true input 3100)", Some(0.01905)),
    ("langfuse", "flex tier", Some(0.1125)),
    ("langfuse", "audio", Some(0.08765)),
    ("langfuse", "own cost, unknown model", Some(0.5)),
    ("price-by-host", "own server", None),
    ("price-by-host", "together .ai", Some(0.075)),
    ("price-by-host", "anthropic client at z.ai, claude alias", Some(0.28)),
    ("unpriced-providers", "vercel gateway", Some(0.0035)),
    ("unpriced-providers", "adk call_llm, LiteLLM model", Some(0.0035)),
    ("unpriced-providers", "strands chat", Some(0.0045)),
    ("unpriced-providers", "no provider, bedrock id", Some(0.0045)),
];

/// The file, a span's name, and the span that must cost the same.
const CONTROLS: &[(&str, &str, &str)] = &[
    ("bedrock-short-names", "nova-pro-v1:0", "amazon.nova-pro-v1:0"),
    ("unpriced-providers", "vercel togetherai", "control: together"),
];

const WITH_METRICS: &str = "processors: {genai: , genai_cost: , genai_metrics: {interval: 24h}}";

fn requests(file: &str) -> Vec<Request> {
    read_requests(Signal::Traces, &format!("tests/cases/cost/{file}.jsonl"))
}

fn config(file: &str) -> Option<String> {
    std::fs::read_to_string(project_file(&format!("tests/cases/cost/{file}.yaml"))).ok()
}

fn attributes_of(file: &str, span_name: &str) -> Value {
    // Redaction would replace these names, which are sentences.
    let spans =
        run("processors: {genai: , genai_cost: , genai_redact: {mode: keep}}", &requests(file)).spans();
    object(&spans.iter().find(|span| span.name == span_name).unwrap().attributes)
}

#[test]
fn every_file_has_its_totals_in_either_order() {
    assert_eq!(names_in("tests/cases/cost"), TOTALS.iter().map(|row| row.0).collect::<Vec<_>>());
    let mut differences = Differences::default();
    for &(file, calls, input, output, dollars) in TOTALS {
        let (written, config) = (requests(file), config(file));
        for (order, requests) in
            [("reversed", reversed(&one_item_a_batch(&written))), ("as written", written)]
        {
            let usage = inspect(config.as_deref(), &requests)["usage"].take();
            let (found, sums) =
                (CallTotals::found(&usage), plain_sums(&run(config.as_deref().unwrap_or(""), &requests)));
            differences.equal(
                format!("{file} {order}"),
                (found.calls, found.input, found.output),
                (calls, input, output),
            );
            differences.equal(format!("{file} {order}, plain sums"), (sums.0, sums.1), (input, output));
            if let Some(dollars) = dollars {
                differences.dollars(
                    format!("{file} {order}"),
                    usage["cost_usd"].as_f64().unwrap_or(0.0),
                    dollars,
                );
                differences.dollars(format!("{file} {order}, plain sum"), sums.2, dollars);
            }
        }
    }
    differences.assert_none();
}

#[test]
fn each_span_has_its_cost() {
    let cost = |file, span| attributes_of(file, span)["gen_ai.usage.cost"].as_f64();
    let controls =
        CONTROLS.iter().map(|&(file, span, control)| (file, span, Some(cost(file, control).unwrap())));
    let mut differences = Differences::default();
    for (file, span, right) in SPAN_COSTS.iter().copied().chain(controls) {
        match (cost(file, span), right) {
            (Some(found), Some(right)) => differences.dollars(format!("{file}, {span}"), found, right),
            (found, right) => differences.equal(format!("{file}, {span}"), found, right),
        }
    }
    differences.assert_none();
}

#[test]
fn only_calls_whose_counts_are_unknown_raise_usage_missing() {
    let warns =
        |file: &&str| warning_codes(&run("", &requests(file))).iter().any(|code| code == "usage_missing");
    assert_eq!(
        TOTALS.iter().map(|row| row.0).filter(warns).collect::<Vec<_>>(),
        ["attribute-limit", "stream-zeros"]
    );
    assert_eq!(warning_codes(&run("", &requests("responses-polling"))), Vec::<String>::new());
    let warning = run("", &requests("attribute-limit")).warning("usage_missing").to_string();
    assert!(warning.contains("limit") || warning.contains("LIMIT"), "{warning}");
}

#[test]
fn a_request_gives_one_point_to_each_histogram() {
    let mut differences = Differences::default();
    for (file, metric, points) in [
        ("dynamo-over-vllm", "gen_ai.server.time_to_first_token", 1),
        ("dynamo-over-vllm", "gen_ai.server.request.duration", 1),
        ("vllm-prefill-decode", "gen_ai.server.time_to_first_token", 1),
        ("vllm-prefill-decode", "gen_ai.server.request.duration", 1),
        ("sglang-disaggregated", "gen_ai.server.time_to_first_token", 1),
        ("vllm-responses-id", "gen_ai.client.operation.duration", 1),
        // One for input and one for output, from the only call whose counts are known.
        ("stream-zeros", "gen_ai.client.token.usage", 2),
        ("mcp-over-http", "spansieve.gen_ai.tool_loops", 0),
    ] {
        let found = metric_total(&run(WITH_METRICS, &requests(file)), metric, &[]).0;
        differences.equal(format!("{file}, {metric}"), found, points);
    }
    differences.assert_none();
}

#[test]
fn sglangs_aborted_request_is_a_failed_call_and_its_other_roots_are_none() {
    let output = run(WITH_METRICS, &requests("sglang-other-roots"));
    let labels = [("gen_ai.operation.name", "chat"), ("error.type", "abort")];
    assert_eq!(metric_total(&output, "gen_ai.server.request.duration", &labels).0, 1);
    assert_eq!(metric_total(&output, "gen_ai.server.request.duration", &[]).0, 1);
    assert!(output.report().warnings.iter().all(|warning| warning.code != "model_unknown"));
}

#[test]
fn langfuses_time_of_the_first_chunk_may_have_an_offset() {
    for span in ["first chunk, +02:00", "control: first chunk, Z"] {
        assert_eq!(attributes_of("langfuse", span)["gen_ai.response.time_to_first_chunk"], 0.5, "{span}");
    }
}
