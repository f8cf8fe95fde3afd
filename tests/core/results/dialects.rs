//! The same checks for every dialect, on its recording or, where there is none, on a look-alike.

use std::collections::BTreeSet;

use super::look_alike::look_alikes;
use super::*;
use crate::workload;

const KEEP_CONTENT: &str = "processors: {genai: , genai_redact: {mode: keep}}";

/// Every marker in a prompt, an argument, a document or an error starts with one of these.
const MARKERS: [&str; 2] = ["CANARY", "LEAK"];

/// One recording for each library of `examples/recordings/sdks`. All state the counts of the same 29 calls.
const SDK_RECORDINGS: [&str; 7] = [
    "otel-genai",
    "openllmetry",
    "openinference",
    "openlit",
    "vercel-ai-6",
    "litellm-request-span",
    "pydantic-ai",
];

struct Sample {
    name: String,
    requests: Vec<Request>,
    totals: CallTotals,
}

fn samples() -> Vec<Sample> {
    let agents = agents::recordings().into_iter().map(|own| Sample {
        totals: own.totals(None),
        name: own.name,
        requests: own.requests,
    });
    let sdks = workload::set_ups()
        .into_iter()
        .filter(|set_up| SDK_RECORDINGS.contains(&set_up.name.as_str()))
        .map(|set_up| {
            let facts = || set_up.calls().iter().map(|call| &call["truth"]);
            let sum = |field: &str| facts().filter_map(|call| call[field].as_u64()).sum();
            // OpenLLMetry and Anthropic's SDK record one failed call in two traces, with nothing to join them by.
            let unjoined = u64::from(set_up.name == "openllmetry");
            let totals = CallTotals {
                calls: facts().count() as u64 + unjoined,
                errors: facts().filter(|call| !call["error"].is_null()).count() as u64 + unjoined,
                input: sum("input_tokens"),
                output: sum("output_tokens"),
                cached: sum("cache_read_tokens"),
            };
            Sample { requests: read_recording(&format!("sdks/{}", set_up.name)), name: set_up.name, totals }
        });
    let others = look_alikes().into_iter().map(|own| Sample {
        name: format!("look-alike {}", own.name),
        requests: own.requests,
        totals: own.totals,
    });
    agents.chain(sdks).chain(others).collect()
}

/// Each marker in `bytes`, with what stands before it.
fn leaks(bytes: &[u8]) -> BTreeSet<String> {
    let places = MARKERS.iter().flat_map(|marker| memchr::memmem::find_iter(bytes, marker));
    let around = |at: usize| &bytes[at.saturating_sub(50)..bytes.len().min(at + 12)];
    places.take(3).map(|at| String::from_utf8_lossy(around(at)).into_owned()).collect()
}

#[test]
fn every_dialect_has_a_sample_that_leaks_nothing_and_adds_up() {
    let (mut differences, mut recognized) = (Differences::default(), BTreeSet::new());
    for Sample { name, requests, totals } in samples() {
        let (output, findings) = (run("", &requests), inspect(None, &requests));
        let report = output.report();
        recognized
            .extend(report.counters.iter().filter_map(|counter| counter.label("dialect")).map(str::to_owned));

        let texts = [report.to_json(), findings.to_string()];
        let sent = output
            .batches
            .iter()
            .map(|batch| batch.payload.as_slice())
            .chain(texts.iter().map(|text| text.as_bytes()));
        differences.equal(format!("{name}, markers"), sent.flat_map(leaks).collect(), BTreeSet::new());

        differences.equal(format!("{name}, inspect"), CallTotals::found(&findings["usage"]), totals);
        differences.equal(format!("{name}, doubts"), has_doubt(&warning_codes(&output)), false);
        let (input, output, dollars) = plain_sums(&output);
        differences.equal(format!("{name}, plain sums"), (input, output), (totals.input, totals.output));
        differences.dollars(
            format!("{name}, plain sum"),
            dollars,
            findings["usage"]["cost_usd"].as_f64().unwrap_or(0.0),
        );
    }
    let without_sample = names_in("src/genai/dialects").into_iter().filter(|name| !recognized.contains(name));
    differences.equal("dialects without a sample", without_sample.collect(), Vec::new());
    differences.assert_none();
}

#[test]
fn each_item_of_a_look_alike_gets_its_standard_keys() {
    let mut differences = Differences::default();
    for own in look_alikes() {
        for (place, (item, request)) in own.items.iter().zip(&own.requests).enumerate() {
            let found = item_attributes(&run(KEEP_CONTENT, std::slice::from_ref(request))).remove(0);
            for (key, right) in item["expect"].as_object().into_iter().flatten() {
                differences.equal(format!("{}, item {place}, {key}", own.name), &found[key], right);
            }
        }
    }
    differences.assert_none();
}

#[test]
fn a_look_alike_in_reverse_has_the_same_cost_or_warns() {
    let (mut differences, mut doubtful) = (Differences::default(), Vec::new());
    for own in look_alikes() {
        let (forward, backward) = (run("", &own.requests), run("", &reversed(&own.requests)));
        if has_doubt(&warning_codes(&backward)) {
            doubtful.push(own.name);
            continue;
        }
        let (input, output, dollars) = plain_sums(&backward);
        differences.equal(&own.name, (input, output), (own.totals.input, own.totals.output));
        differences.dollars(&own.name, dollars, plain_sums(&forward).2);
    }
    // Gemini CLI's span then comes first, and lacks the cached and thinking tokens.
    differences.equal("those that warn", doubtful, vec!["gemini_cli".to_owned()]);
    differences.assert_none();
}

#[test]
fn a_second_pass_changes_no_attribute() {
    let mut differences = Differences::default();
    let recorded = agents::recordings().into_iter().map(|own| (own.name, own.requests));
    for (name, requests) in recorded.chain(look_alikes().into_iter().map(|own| (own.name, own.requests))) {
        for config in
            [KEEP_CONTENT, "processors: {genai: {keep_originals: true}, genai_redact: {mode: keep}}"]
        {
            let first = run(config, &requests);
            let second = item_attributes(&run(config, &first.batches));
            for (first, second) in item_attributes(&first).iter().zip(&second).filter(|(a, b)| a != b).take(1)
            {
                let keys = [first, second].into_iter().flat_map(|own| own.as_object().unwrap().keys());
                for key in keys.collect::<BTreeSet<_>>() {
                    differences.equal(format!("{name}, {key} with {config}"), &second[key], &first[key]);
                }
            }
        }
    }
    differences.assert_none();
}

#[test]
fn litellms_first_integration_gives_the_cost_that_the_conventions_keys_do() {
    let dollars = |folder| plain_sums(&run("", &read_recording(folder))).2;
    assert!((dollars("sdks/litellm-request-span") - dollars("sdks/otel-genai")).abs() < 1e-9);
}
