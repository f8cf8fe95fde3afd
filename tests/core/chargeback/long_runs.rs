use super::*;

/// 50 runs of five minutes, each with three calls and a loop, among 1,000 other spans a second.
#[test]
fn inspect_finds_each_long_run_among_other_traffic() {
    let tool = json!({"gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": "{}"});
    let second = |second: u64| {
        let other = step(0, (1, 0), (second, second), &json!({}));
        let id = |number: u64| u128::from(1000 * (second + 1) + number).to_be_bytes().to_vec();
        let mut spans: Vec<_> =
            (0..1000).map(|number| Span { trace_id: id(number), ..other.clone() }).collect();
        for run in (0..50).filter(|_| second.is_multiple_of(150)) {
            spans.push(step(run, (10 + second, 1), (second, second), &chat(&json!({}))));
            spans.push(step(run, (11 + second, 1), (second, second), &tool));
            spans.extend((second == 300).then(|| step(run, (1, 0), (0, 300), &json!({"tenant.id": "acme"}))));
        }
        from("app", spans)
    };
    let findings = findings_by_tenant(Some(&config("")), (0..=300).map(second));
    assert_eq!(findings["tool_loop_count"], 50);
    assert_eq!(findings["tool_loops"][49]["cost_usd"], 3.0);
    assert_eq!(tenant_rows(&findings), json!({"acme": 150.0}));
    assert_eq!(findings["warnings"], json!([]));
}

#[test]
fn inspect_says_when_loops_cannot_be_judged() {
    let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"});
    let findings =
        findings_by_tenant(None, [from("app", (2..6).map(|id| step(1, (id, 1), (id, id), &tool)).collect())]);
    assert_eq!(findings["tool_calls"], json!({"calls": 4, "without_arguments": 4}));
    assert_eq!(findings["warnings"][0]["code"], "arguments_missing");
}

#[test]
fn inspect_refuses_to_group_by_content_and_reports_a_failing_processor() {
    let mut inspection = Inspection::new(None, &Options::new(1), 1.0).unwrap();
    assert!(inspection.group_by("gen_ai.input.messages").is_err());

    let failing = r#"processors: {transform: {error_mode: propagate, trace_statements: ['set(span.name, ParseJSON(span.name))']}, genai: }"#;
    let findings = findings_by_tenant(Some(failing), [from("app", vec![span(1, &json!({}))])]);
    assert_eq!(findings["warnings"][0]["code"], "batch_failed");
}
