use spansieve::TraceParent;

const TRACE: &str = "9b39838045ebb8f2b3b5fcc446e49c14";
const PARENT: &str = "04cf8d721b0c1d7f";

fn header(pattern: &str) -> String {
    pattern.replace('T', TRACE).replace('P', PARENT)
}

#[test]
fn a_valid_header_gives_its_fields() {
    let parsed = TraceParent::parse(&header(" 00-T-P-01\t")).unwrap();
    assert_eq!((parsed.trace_id_hex(), parsed.parent_id_hex()), (TRACE.to_owned(), PARENT.to_owned()));
    assert_eq!((parsed.version, parsed.is_sampled(), parsed.is_random()), (0, true, false));
    assert_eq!(parsed.to_string(), header("00-T-P-01"));
}

#[test]
fn an_invalid_header_names_the_rule() {
    for (pattern, rule) in [
        ("", "missing_field"),
        ("00-T-P", "missing_field"),
        ("00-T--01", "missing_field"),
        ("0-T-P-01", "wrong_length"),
        ("00-T0-P-01", "wrong_length"),
        ("00-T-P-1", "wrong_length"),
        ("01-T-P-011", "wrong_length"),
        ("01-T-P-01.more", "not_hex"),
        ("00-T-P-é", "not_hex"),
        ("00 -T-P-01", "not_hex"),
        ("00-T-04CF8D721B0C1D7F-01", "upper_case"),
        ("ff-T-P-01", "forbidden_version"),
        ("00-00000000000000000000000000000000-P-01", "zero_trace_id"),
        ("00-T-0000000000000000-01", "zero_parent_id"),
        ("00-T-P-01-", "trailing_data"),
    ] {
        assert_eq!(TraceParent::parse(&header(pattern)).unwrap_err().rule, rule, "{pattern}");
    }
}

#[test]
fn a_child_of_a_later_version_is_version_zero_with_only_the_known_flags() {
    let parent = TraceParent::parse(&header("cc-T-P-ff-what-comes-later")).unwrap();
    let child = parent.child(1);
    assert_eq!(child.to_string(), format!("00-{TRACE}-{}-03", child.parent_id_hex()));
    assert_eq!(TraceParent::parse(&child.to_string()), Ok(child));
    for other in [parent, parent.child(2), child.child(1)] {
        assert_ne!(child.parent_id, other.parent_id);
    }
}
