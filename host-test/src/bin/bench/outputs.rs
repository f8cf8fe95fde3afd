//! Checks that two sides gave the same spans, however they batched and ordered them.

use anyhow::{Result, ensure};
use serde_json::Value;
use spansieve::{Encoding, Request};

use crate::workload::{scatter, transcode};

/// Returns how many spans that is.
pub fn ensure_equal(ours: &[Request], theirs: &[Request]) -> Result<usize> {
    let (ours, theirs) = (fingerprints(ours)?, fingerprints(theirs)?);
    ensure!(!ours.is_empty(), "no span came out");
    ensure!(ours == theirs, "the outputs differ: {} spans against {}", ours.len(), theirs.len());
    Ok(ours.len())
}

/// One for each span, with its resource and scope.
fn fingerprints(requests: &[Request]) -> Result<Vec<u64>> {
    let mut fingerprints = Vec::new();
    for request in transcode(requests.iter().cloned(), Encoding::Json)? {
        let request: Value = serde_json::from_slice(&request.payload)?;
        for by_resource in list(&request["resourceSpans"]) {
            for by_scope in list(&by_resource["scopeSpans"]) {
                let origin = [&by_resource["resource"], &by_scope["scope"]].map(fingerprint);
                fingerprints
                    .extend(list(&by_scope["spans"]).map(|span| scatter((origin, fingerprint(span)))));
            }
        }
    }
    fingerprints.sort_unstable();
    Ok(fingerprints)
}

/// Order is left out, since the Collector's `delete_key` moves the last attribute into the gap. So are
/// empty messages, which it writes where a sender may not.
fn fingerprint(value: &Value) -> u64 {
    match value {
        Value::Array(items) => items.iter().map(fingerprint).fold(0, u64::wrapping_add),
        Value::Object(fields) => {
            let filled =
                fields.iter().filter(|(_, field)| field.as_object().is_none_or(|map| !map.is_empty()));
            scatter(filled.map(|(key, field)| scatter((key, fingerprint(field)))).fold(0, u64::wrapping_add))
        }
        scalar => scatter(scalar),
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
