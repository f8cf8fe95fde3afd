//! Whose price a call gets. The rates are those of the Python package genai-prices 0.4.1.

use serde_json::{Value, json};

use super::{COST, assert_near, call, cost_of, cost_with, priced};
use crate::build::{SECOND, traces, traces_from};
use crate::run::run;

/// 100,000 tokens in and as many out, or why there is no cost. Empty names are left out.
fn outcome(provider: &str, server: &str, asked: &str, answered: &str) -> Result<f64, String> {
    let more = json!({"server.address": server, "gen_ai.response.model": answered});
    let run = run(COST, &[traces(vec![call(1, provider, asked, [100_000, 0, 0, 100_000], &more)])]);
    cost_of(&run.spans()[0])
        .map(|cost| (cost * 1e9).round() / 1e9)
        .ok_or_else(|| run.warning("unpriced_model").cause)
}

const OSS: &str = "openai/gpt-oss-120b";

#[test]
fn the_host_decides_whichever_client_called_it() {
    for (provider, server, model, cost) in [
        ("openai", "api.together.ai", OSS, 0.075),
        ("openai", "https://api.together.xyz:443/v1", OSS, 0.075),
        ("anthropic", "api.z.ai", "glm-4.6", 0.28),
        ("litellm", "API.Z.AI:443", "glm-4.6", 0.28),
        ("groq", "api.z.ai", "glm-4.6", 0.28),
        ("openai", "api.cloudflare.com", "@cf/openai/gpt-oss-120b", 0.11),
        ("openai", "dbc-1.cloud.databricks.com", "databricks-gpt-oss-120b", 0.075),
        ("openai", "router.huggingface.co", "openai/gpt-oss-120b:groq", 0.09),
    ] {
        assert_eq!(outcome(provider, server, model, ""), Ok(cost), "{server} {model}");
    }
}

#[test]
fn no_price_is_better_than_another_sellers() {
    for (provider, server, model, cause) in [
        ("openai", "vllm.internal", OSS, "unknown_host"),
        ("openai", "", "gpt-oss-120b", "unknown_host"),
        ("groq", "vllm.internal", OSS, "unknown_host"),
        ("deepseek", "10.0.0.7", "deepseek-v3.2", "unknown_host"),
        ("gateway", "", "moonshotai/kimi-k2", "unknown_host"),
        ("langchain", "", "mixtral-8x7b", "unknown_host"),
        ("openai", "router.huggingface.co", OSS, "unknown_model"),
        ("azure.ai.openai", "", "gpt-oss-120b", "unknown_model"),
        ("anthropic", "api.z.ai", "claude-sonnet-4-6", "unknown_model"),
        ("deepinfra", "", OSS, "unknown_model"),
        ("ollama", "", "gpt-4o", "self_hosted"),
        ("litellm", "", "hosted_vllm/gpt-4o", "self_hosted"),
    ] {
        assert_eq!(
            outcome(provider, server, model, ""),
            Err(cause.to_owned()),
            "{provider} {server} {model}"
        );
    }
}

#[test]
fn a_model_with_one_seller_keeps_its_price_behind_a_proxy_or_a_framework() {
    for (provider, server, model, cost) in [
        ("openai", "litellm.internal", "gpt-4o", 1.25),
        ("openai", "litellm.internal", "anthropic/claude-sonnet-4-6", 1.8),
        ("strands-agents", "", "claude-sonnet-4-6", 1.8),
        ("gcp.vertex.agent", "", "openai/gpt-4o", 1.25),
        ("a-new-framework", "", "gpt-4o", 1.25),
        ("", "", "text-embedding-3-small", 0.002),
        ("litellm", "", "together_ai/openai/gpt-oss-120b", 0.075),
        ("togetherai", "", OSS, 0.075),
        ("aws.bedrock", "proxy.internal", "llama3-3-70b-instruct-v1:0", 0.144),
    ] {
        assert_eq!(outcome(provider, server, model, ""), Ok(cost), "{provider} {model}");
    }
}

#[test]
fn the_model_that_answered_decides() {
    assert_eq!(outcome("anthropic", "api.z.ai", "claude-sonnet-4-6", "glm-4.6"), Ok(0.28));
    assert!(outcome("anthropic", "proxy.internal", "claude-sonnet-4-6", "glm-4.6").is_err());
    assert!(outcome("openai", "", "gpt-4o", "my-own-model").is_err());
    assert_eq!(outcome("openai", "", "gpt-4o", "gpt-4o-2099-01-01"), Ok(1.25));
}

#[test]
fn bedrocks_global_prefix_is_kept_from_the_request() {
    let profile = "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-6";
    for provider in ["aws.bedrock", "anthropic", ""] {
        for answered in ["", "claude-sonnet-4-6", "anthropic.claude-sonnet-4-6"] {
            assert_eq!(outcome(provider, "", "global.anthropic.claude-sonnet-4-6", answered), Ok(1.8));
            assert_eq!(outcome(provider, "", profile, answered), Ok(1.8));
            assert_eq!(outcome(provider, "", "us.anthropic.claude-sonnet-4-6", answered), Ok(1.98));
        }
    }
}

#[test]
fn a_batch_job_has_its_discount_and_no_long_context_tier() {
    let cost = |more| priced(COST, call(1, "openai", "gpt-5.4", [1_000_000, 0, 0, 0], &more));
    assert_near(cost(Value::Null), 5.0);
    assert_near(cost(json!({"spansieve.batch_job": true})), 1.25);
}

#[test]
fn the_tier_that_was_asked_for_counts_only_where_the_answer_names_none() {
    let cost = |more| priced(COST, call(1, "openai", "gpt-5", [100_000, 0, 0, 10_000], &more));
    assert_near(cost(json!({"openai.request.service_tier": "flex"})), 0.1125);
    assert_near(
        cost(json!({"openai.response.service_tier": "default", "openai.request.service_tier": "flex"})),
        0.225,
    );
}

/// Of 10,000 tokens, 9,000 are sound and 8,000 are cached, so at least 7,000 are both.
#[test]
fn cached_sound_is_priced_where_the_counts_imply_it() {
    let more = json!({"gen_ai.usage.audio.input_tokens": 9000});
    assert_near(
        priced(COST, call(1, "gcp.gemini", "gemini-2.5-flash", [10_000, 8000, 0, 100], &more)),
        0.00109,
    );
}

#[test]
fn a_price_for_one_service_does_not_reach_another() {
    let requests = ["a", "b", "a"].into_iter().zip(1..).map(|(service, trace)| {
        let span = call(trace, "openai", "gpt-4o", [1_000_000, 0, 0, 0], &Value::Null);
        traces_from(&json!({"service.name": service}), vec![span])
    });
    let run = run(&cost_with("prices: [{service: a, input: 1, output: 1}]"), &requests.collect::<Vec<_>>());
    assert_eq!(run.spans().iter().map(cost_of).collect::<Vec<_>>(), [Some(1.0), Some(2.5), Some(1.0)]);
}

#[test]
fn the_table_has_a_date_and_a_note_once_calls_are_much_newer() {
    let after_days = |days: u64| {
        let mut span = call(1, "openai", "gpt-4o", [9, 0, 0, 9], &Value::Null);
        let date = include_str!("../../../src/processors/genai_cost/data/date");
        let made = humantime::parse_rfc3339(&format!("{date}T12:00:00Z")).unwrap();
        span.start_time_unix_nano =
            (made.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs() + days * 86_400) * SECOND;
        span.end_time_unix_nano = span.start_time_unix_nano;
        let report = run(COST, &[traces(vec![span])]).report();
        assert!(report.price_table().unwrap().ends_with(&format!(" of {date}")));
        report.warnings.into_iter().find(|note| note.code == "prices_stale")
    };
    assert_eq!(after_days(30), None);
    assert!(after_days(31).unwrap().message.contains("31 days older"));
}
