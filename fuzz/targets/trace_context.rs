//! Any text as a `traceparent` header, against the specification's grammar read by position.

#![no_main]

use spansieve::TraceParent;

libfuzzer_sys::fuzz_target!(|header: &str| {
    let parsed = TraceParent::parse(header);
    let header = header.trim_matches([' ', '\t']);
    assert_eq!(parsed.is_ok(), is_valid(header.as_bytes()));
    match parsed {
        Ok(parent) => {
            assert!(header.starts_with(&parent.to_string()));
            let child = parent.child(header.len() as u64);
            assert!(is_valid(child.to_string().as_bytes()));
            assert!(child.trace_id == parent.trace_id && child.parent_id != parent.parent_id);
        }
        Err(error) => assert!(!error.message.contains(char::is_control)),
    }
});

fn is_valid(header: &[u8]) -> bool {
    let Some((fields, rest)) = header.split_at_checked(55) else { return false };
    let fits = |(at, byte): (usize, &u8)| match at {
        2 | 35 | 52 => *byte == b'-',
        _ => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
    };
    fields.iter().enumerate().all(fits)
        && !fields.starts_with(b"ff")
        && fields[3..35] != [b'0'; 32]
        && fields[36..52] != [b'0'; 16]
        && (rest.is_empty() || (rest[0] == b'-' && !fields.starts_with(b"00")))
}
