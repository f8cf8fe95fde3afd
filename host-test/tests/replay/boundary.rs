//! What crosses the WIT boundary besides data: errors, options, news and trace context.

use spansieve::{Encoding, Request, Signal};
use spansieve_cli::{Host, HostOptions, Running};

use crate::run::*;

#[test]
fn a_bad_config_names_its_line_and_key() {
    let config = example_config("vllm.yaml").replace("threshold_ms", "treshold_ms");
    let problem = instance().create(&config, &HostOptions::default()).unwrap().err().unwrap();
    assert_eq!((problem.line, problem.column), (22, 11));
    assert_eq!(problem.path, "processors.tail_sampling.policies[0].latency.treshold_ms");
    assert!(problem.message.contains("threshold_ms"), "{}", problem.message);
}

#[test]
fn a_malformed_batch_is_an_error_and_the_next_is_processed() {
    let mut processor = instance().create("", &HostOptions::default()).unwrap().unwrap();
    for good in [&vllm_traces()[0], &recording("vllm/traces.binpb")[0]] {
        let cut_off = Request { payload: good.payload[..good.payload.len() - 3].to_vec(), ..good.clone() };
        let refusal = processor.process(&cut_off).unwrap().unwrap_err();
        assert!(refusal.contains("not an OTLP traces request"), "{refusal}");
        assert_eq!(processor.process(good).unwrap().unwrap().batches.len(), 1);
    }
    assert_eq!(processor.report().unwrap().total("batches_refused_total"), 2.0);
}

/// The Wasm stack is far smaller than a native one, so only here would too deep a recursion show.
#[test]
fn deep_nesting_is_refused_without_a_trap() {
    let mut instance = instance();
    let depth = 20_000;
    let statement = format!("set(name, name) where {}true{}", "(".repeat(depth), ")".repeat(depth));
    let ottl = format!(
        "processors: {{transform: {{trace_statements: [{{context: span, statements: ['{statement}']}}]}}}}"
    );
    for config in [ottl, "[".repeat(depth)] {
        assert!(instance.create(&config, &HostOptions::default()).unwrap().is_err());
    }

    let value = r#"{"arrayValue":{"values":["#.repeat(depth) + &"]}}".repeat(depth);
    let payload =
        format!(r#"{{"resourceSpans":[{{"resource":{{"attributes":[{{"key":"k","value":{value}}}]}}}}]}}"#);
    let request = Request { signal: Signal::Traces, encoding: Encoding::Json, payload: payload.into() };
    let mut processor = instance.create("", &HostOptions::default()).unwrap().unwrap();
    assert!(processor.process(&request).unwrap().unwrap_err().contains("32"));
}

#[test]
fn a_policy_that_keeps_nothing_is_news_long_before_the_end() {
    let config = sampler(&first_token_policy(1000)).replace("90s", "10s");
    let mut processor = instance().create(&config, &HostOptions::default()).unwrap().unwrap();
    let input = vllm_traces();
    let first = input.iter().position(|request| {
        processor
            .process(request)
            .unwrap()
            .unwrap()
            .warnings
            .iter()
            .any(|warning| warning.code == "zero_kept")
    });
    assert!(first.unwrap() < input.len() * 2 / 3);
}

#[test]
fn processors_in_one_instance_share_nothing_and_give_their_memory_back() {
    let (mut instance, input, config) = (instance(), vllm_traces(), example_config("vllm.yaml"));
    let first = replay_on(&mut instance, &config, &HostOptions::default(), &input);
    let after_first = instance.memory_bytes();
    for _ in 0..20 {
        assert!(replay_on(&mut instance, &config, &HostOptions::default(), &input) == first);
    }
    assert!(instance.memory_bytes() <= after_first + (1 << 20));
}

#[test]
fn trace_context_is_validated_and_continued() {
    let instance = instance();
    let header = "00-9b39838045ebb8f2b3b5fcc446e49c14-04cf8d721b0c1d7f-01";
    let parent = instance.validate_traceparent(header).unwrap().unwrap();
    assert_eq!(
        (&*parent.trace_id, &*parent.parent_id, parent.trace_flags),
        (&header[3..35], &header[36..52], 1)
    );

    let child = instance.child_traceparent(header, 7).unwrap().unwrap();
    let child = instance.validate_traceparent(&child).unwrap().unwrap();
    assert!(child.trace_id == parent.trace_id && child.parent_id != parent.parent_id);

    let invalid = instance.validate_traceparent(&header.replacen("00", "ff", 1)).unwrap().unwrap_err();
    assert_eq!(invalid.rule, "forbidden_version");
}
