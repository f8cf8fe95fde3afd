use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::json;

use super::{log_line, redact};
use crate::build::{span, traces};
use crate::run::{config_error, object, plain, run};

#[test]
fn prompts_are_kept_on_failed_runs_only_and_credentials_on_none() {
    let config = r#"
processors:
  tail_sampling:
    record_policy: true
    policies:
      - {name: errors, type: status_code, status_code: {status_codes: [ERROR]}}
      - {name: rest, type: always_sample}
  genai_redact:
    keep_when: ['span.attributes["tailsampling.policy"] == "errors"']"#;
    let prompt = format!("I am ann@example.com, and my key is sk-{}", "a".repeat(24));
    let call = |trace| span(trace, &json!({"gen_ai.prompt": prompt, "llm.api_key": "0123"}));
    let status = Some(Status { code: 2, message: "the tool said no".to_owned() });
    let failure = Span { span_id: vec![9; 8], status: status.clone(), ..span(1, &json!({})) };
    let spans = run(config, &[traces(vec![call(1), failure, call(2)])]).spans();
    let kept = json!({"gen_ai.prompt": "I am ann@example.com, and my key is [API_KEY]", "tailsampling.policy": "errors"});
    assert_eq!((object(&spans[0].attributes), &spans[1].status), (kept, &status));
    assert_eq!(object(&spans[2].attributes), json!({"tailsampling.policy": "rest"}));
}

#[test]
fn a_condition_applies_to_the_signals_whose_paths_it_has() {
    let requests =
        [traces(vec![span(1, &json!({"gen_ai.prompt": "hi"}))]), log_line("agent_framework", "hi there")];
    for (condition, expected) in [
        (r#"span.name == "work""#, (true, false)),
        (r#"log.severity_text == "INFO""#, (false, true)),
        (r#"resource.attributes["service.name"] == "shop""#, (true, true)),
        (r#"attributes["missing"] == nil"#, (true, true)),
    ] {
        let run = run(&redact(&format!("keep_when: ['{condition}']")), &requests);
        let body = run.logs()[0].body.as_ref().map(plain);
        assert_eq!((!run.spans()[0].attributes.is_empty(), body.is_some()), expected, "{condition}");
    }
}

#[test]
fn a_condition_that_fails_keeps_nothing() {
    let config = redact(r#"keep_when: ['not (1 / span.attributes["n"] == 7)']"#);
    let run = run(&config, &[traces(vec![span(1, &json!({"gen_ai.prompt": "hi", "n": 0}))])]);
    assert_eq!(object(&run.spans()[0].attributes), json!({"n": 0}));
    assert!(run.warning("ottl_error").message.contains("keeps nothing"));
}

#[test]
fn a_bad_condition_is_refused_with_its_line() {
    for (condition, message) in
        [("span.nme == 1", "nme"), ("log.bdy == 1", "bdy"), ("metric.name == 1", "metric")]
    {
        let error = config_error(&format!(
            "processors:\n  genai_redact:\n    keep_when:\n      - 1 == 2\n      - {condition}"
        ));
        assert!(error.line == 5 && error.message.contains(message), "{error}");
    }
}
