use crate::sandbox::Sandbox;

const TRACE_ID: &str = "9b39838045ebb8f2b3b5fcc446e49c14";
const PARENT_ID: &str = "04cf8d721b0c1d7f";

#[test]
fn a_valid_header_is_taken_apart_with_or_without_its_name() {
    for name in ["", "Traceparent:"] {
        let shown =
            Sandbox::new().run(&format!("traceparent {name}00-{TRACE_ID}-{PARENT_ID}-01")).exits(0).stdout;
        assert!([TRACE_ID, PARENT_ID, "01 (sampled)"].iter().all(|part| shown.contains(part)), "{shown}");
    }
}

#[test]
fn an_invalid_header_is_status_1_and_names_the_rule() {
    let ran = Sandbox::new().run(&format!("traceparent 00-{TRACE_ID}-0000000000000000-01 --child"));
    assert_eq!(ran.exits(1).says("zero_parent_id").stdout, "");
}

#[test]
fn each_child_has_the_trace_id_and_a_new_parent_id() {
    let sandbox = Sandbox::new();
    let child = || sandbox.run(&format!("traceparent 00-{TRACE_ID}-{PARENT_ID}-01 --child")).exits(0).stdout;
    let (first, second) = (child(), child());
    assert!(first.starts_with(&format!("00-{TRACE_ID}-")) && first.ends_with("-01\n"), "{first}");
    assert!(first != second && !first.contains(PARENT_ID));
    sandbox.run(&format!("traceparent {}", first.trim())).exits(0);
}
