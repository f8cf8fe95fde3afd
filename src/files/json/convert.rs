//! Makes an OTLP request of one JSON record, whichever tool wrote it.

use super::opening::has_python_attributes;
use super::{console, jaeger, tree};
use crate::files::record::{Damage, Offset};
use crate::otlp::json::{Cursor, signal_of};
use crate::{Encoding, Request, Signal};

/// None for an empty request.
pub fn request(payload: Vec<u8>, offset: Offset) -> Result<Option<Request>, Damage> {
    if let Some(signal) = signal_of(&payload).filter(|_| !has_python_attributes(&payload)) {
        return Ok(Some(Request { signal, encoding: Encoding::Json, payload }));
    }
    if let Some(signal) = signal_of_resource(&payload) {
        return Ok(Some(around_resource(signal, &payload)));
    }
    let record = tree::parse(&payload).map_err(|error| {
        offset.damage(if error.is_past_limit() { "too_large" } else { "malformed" }, error.to_string())
    })?;
    match jaeger::request(&record).or_else(|| console::request(&record)) {
        Some((signal, request)) => {
            Ok(Some(Request { signal, encoding: Encoding::Json, payload: request.to_string().into() }))
        }
        None if record.as_object().is_some_and(serde_json::Map::is_empty) => Ok(None),
        None => Err(offset.damage(
            "malformed",
            r#"this record has no "resourceSpans", "resourceMetrics" or "resourceLogs""#,
        )),
    }
}

/// The request that holds only this resource.
pub fn around_resource(signal: Signal, resource: &[u8]) -> Request {
    let head: &[u8] = match signal {
        Signal::Traces => br#"{"resourceSpans":["#,
        Signal::Metrics => br#"{"resourceMetrics":["#,
        Signal::Logs => br#"{"resourceLogs":["#,
    };
    Request { signal, encoding: Encoding::Json, payload: [head, resource, b"]}"].concat() }
}

/// For a resource that was written without the request around it.
fn signal_of_resource(payload: &[u8]) -> Option<Signal> {
    let (mut json, mut is_first) = (Cursor::new(payload), true);
    json.eat(b'{').then_some(())?;
    loop {
        let mut key = json.key(&mut is_first).ok()??.to_ascii_lowercase();
        key.retain(|&byte| byte != b'_');
        match key.strip_prefix(b"scope").or(key.strip_prefix(b"instrumentationlibrary")) {
            Some(b"spans") => return Some(Signal::Traces),
            Some(b"metrics") => return Some(Signal::Metrics),
            Some(b"logs") => return Some(Signal::Logs),
            _ => json.skip_value().ok()?,
        }
    }
}
