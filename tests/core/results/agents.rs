//! The recordings of agent frameworks against their `truth.json`, in any order of arrival.

use super::*;

/// No list has a price for a server of one's own, so vLLM gets one here.
const CONFIG: &str = "
processors:
  genai:
  genai_cost: {prices: [{provider: vllm, input: 1, output: 2}]}
  genai_metrics: {dimensions: [tenant.id], interval: 24h}";

const SHUFFLE_SEEDS: std::ops::Range<u64> = 0..4;

pub struct AgentRecording {
    pub name: String,
    pub requests: Vec<Request>,
    truth: Value,
}

pub fn recordings() -> Vec<AgentRecording> {
    let names = names_in("examples/recordings/agents").into_iter().filter(|name| name != "README");
    let read = |name| AgentRecording {
        requests: read_recording(&format!("agents/{name}")),
        truth: read_json(&format!("examples/recordings/agents/{name}/truth.json")),
        name,
    };
    names.map(read).collect()
}

impl AgentRecording {
    /// Semantic Kernel's spans leave out how many tokens were cached, so all input has the full price.
    fn states_cached_tokens(&self) -> bool {
        self.name != "semantic-kernel-mcp"
    }

    pub fn totals(&self, tenant: Option<&str>) -> CallTotals {
        let totals = CallTotals::stated(
            tenant.map_or(&self.truth["total"], |tenant| &self.truth["by_tenant"][tenant]),
        );
        CallTotals { cached: if self.states_cached_tokens() { totals.cached } else { 0 }, ..totals }
    }

    /// At the list prices in the recordings' README.
    fn dollars(&self, tenant: Option<&str>) -> f64 {
        let calls = self.truth["calls"].as_array().unwrap().iter();
        let cost = |call: &Value| {
            let [input, cached, output] =
                ["input", "cached", "output"].map(|field| call[field].as_f64().unwrap_or(0.0));
            let cached = if self.states_cached_tokens() { cached } else { 0.0 };
            let (input_rate, cached_rate, output_rate) = match call["model"].as_str().unwrap() {
                "gpt-4o-mini" => (0.15, 0.075, 0.60),
                "claude-sonnet-4-5" => (3.0, 0.30, 15.0),
                _ => (1.0, 1.0, 2.0),
            };
            ((input - cached) * input_rate + cached * cached_rate + output * output_rate) / 1e6
        };
        calls.filter(|call| tenant.is_none_or(|tenant| call["tenant"] == tenant)).map(cost).sum()
    }

    /// How the results for these requests differ from the truth, and the codes of the pipeline's warnings.
    fn compare(&self, order: &str, requests: &[Request]) -> (Differences, Vec<String>) {
        let (mut differences, name) = (Differences::default(), format!("{} {order}", self.name));
        let (output, usage) = (run(CONFIG, requests), inspect(Some(CONFIG), requests)["usage"].take());
        let (right, dollars) = (self.totals(None), self.dollars(None));
        differences.equal(format!("{name}, inspect"), CallTotals::found(&usage), right);
        differences.dollars(format!("{name}, inspect"), usage["cost_usd"].as_f64().unwrap_or(0.0), dollars);
        let sums = plain_sums(&output);
        differences.equal(format!("{name}, plain sums"), (sums.0, sums.1), (right.input, right.output));
        differences.dollars(format!("{name}, plain sum"), sums.2, dollars);

        for tenant in self.truth["by_tenant"].as_object().unwrap().keys() {
            let (right, dollars, label) =
                (self.totals(Some(tenant)), self.dollars(Some(tenant)), ("tenant.id", tenant.as_str()));
            let rows = usage["by_attribute"]["tenant.id"].as_array().unwrap();
            let row = rows.iter().find(|row| row["name"] == *tenant).unwrap_or(&Value::Null);
            differences.equal(format!("{name}, row of {tenant}"), CallTotals::found(row), right);
            differences.dollars(
                format!("{name}, row of {tenant}"),
                row["cost_usd"].as_f64().unwrap_or(0.0),
                dollars,
            );
            let tokens = ["input", "output"].map(|direction| {
                metric_total(&output, "gen_ai.client.token.usage", &[label, ("gen_ai.token.type", direction)])
                    .1 as u64
            });
            differences.equal(format!("{name}, tokens of {tenant}"), tokens, [right.input, right.output]);
            let cost = metric_total(&output, "spansieve.gen_ai.cost", &[label]).1;
            differences.dollars(format!("{name}, metric of {tenant}"), cost, dollars);
        }
        (differences, warning_codes(&output))
    }
}

#[test]
fn totals_and_tenants_are_right_as_recorded_and_reversed() {
    let mut all = Differences::default();
    for own in recordings() {
        let single = one_item_a_batch(&own.requests);
        for (order, requests) in [
            ("as recorded", own.requests.clone()),
            ("with batches reversed", reversed(&own.requests)),
            ("with items reversed", reversed(&single)),
        ] {
            let (differences, warnings) = own.compare(order, &requests);
            all.0.extend(differences.0);
            all.equal(format!("{} {order}, warnings", own.name), warnings, Vec::new());
        }
    }
    all.assert_none();
}

#[test]
fn a_shuffle_is_right_or_warns() {
    let (mut all, mut doubtful, mut shuffles) = (Differences::default(), 0, 0);
    for own in recordings() {
        let mut single = one_item_a_batch(&own.requests);
        for seed in SHUFFLE_SEEDS {
            fastrand::Rng::with_seed(seed).shuffle(&mut single);
            let (differences, warnings) = own.compare(&format!("shuffled with seed {seed}"), &single);
            shuffles += 1;
            if has_doubt(&warnings) {
                doubtful += 1;
            } else {
                all.0.extend(differences.0);
            }
        }
    }
    all.assert_none();
    assert!(doubtful * 4 <= shuffles, "{doubtful} of {shuffles} shuffles only warn");
}

#[test]
fn only_the_run_that_repeats_its_arguments_is_a_loop() {
    let mut differences = Differences::default();
    // ADK sends no tool arguments, and the applications of vLLM have no tools.
    for own in recordings().iter().filter(|own| own.name != "google-adk" && !own.name.starts_with("vllm")) {
        let single = one_item_a_batch(&own.requests);
        for (order, requests) in [("as recorded", &own.requests), ("reversed", &reversed(&single))] {
            let findings = inspect(None, requests);
            let loops = findings["tool_loops"].as_array().unwrap().iter();
            let found: Vec<_> = loops
                .map(|own| (own["tool"].as_str().unwrap().ends_with("lookup_order"), own["repeats"].as_u64()))
                .collect();
            differences.equal(format!("{} {order}", own.name), found, vec![(true, Some(4))]);
        }
    }
    differences.assert_none();
}

#[test]
fn the_response_id_is_found_inside_dumps() {
    let mut differences = Differences::default();
    // The others record no id at all.
    for own in recordings()
        .iter()
        .filter(|own| !["agno-mcp", "google-adk", "llamaindex"].contains(&own.name.as_str()))
    {
        let ids =
            own.truth["calls"].as_array().unwrap().iter().filter(|call| call["input"].as_u64() > Some(0));
        let spans = run("", &own.requests).spans();
        let of_framework = spans.iter().filter(|span| !span.name.starts_with("anthropic."));
        let found: Vec<_> =
            of_framework.map(|span| object(&span.attributes)["gen_ai.response.id"].take()).collect();
        let missing = ids.map(|call| &call["id"]).filter(|id| !found.contains(id));
        differences.equal(&own.name, missing.collect(), Vec::new());
    }
    differences.assert_none();
}

#[test]
fn values_that_python_printed_become_standard_words() {
    let spans = item_attributes(&run("", &read_recording("agents/semantic-kernel-mcp")));
    let reasons = spans.iter().filter_map(|span| span["gen_ai.response.finish_reasons"][0].as_str());
    assert_eq!(reasons.collect::<std::collections::BTreeSet<_>>(), ["stop", "tool_call"].into());
    assert!(spans.iter().filter_map(|span| span["error.type"].as_str()).all(|name| !name.contains('<')));
}
