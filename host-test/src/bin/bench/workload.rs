//! The inputs, made from the recordings. They are the same in every run.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use spansieve::{Encoding, Request, Signal, files};
use spansieve_cli::Native;

use crate::{configs, timing};

/// The batch size of the OpenTelemetry SDKs.
pub const BATCH_SPANS: usize = 512;

pub const VLLM: &str = "examples/recordings/vllm/traces.jsonl";
pub const SDKS: &str = "examples/recordings/sdks";
pub const AGENTS: &str = "examples/recordings/agents";

const FIRST_END_NANOS: u64 = 1_798_218_000_000_000_000;

/// The recording's `llm_request` spans, over and over, under new ids and times.
#[derive(Clone, Copy)]
pub struct Stream {
    pub spans: usize,
    pub spans_a_trace: usize,
    pub nanos_apart: u64,
    /// So many traces share one span in every 500, from start to end.
    pub long_runs: u64,
    /// One more attribute for the span with this index.
    pub label: Option<Label>,
    pub encoding: Encoding,
}

type Label = fn(usize) -> (String, usize);

impl Stream {
    /// So dense that every trace still waits for its decision when the input ends.
    pub fn of(spans: usize) -> Self {
        Self {
            spans,
            spans_a_trace: 1,
            nanos_apart: 1000,
            long_runs: 0,
            label: None,
            encoding: Encoding::Protobuf,
        }
    }

    pub fn requests(&self) -> Result<Vec<Request>> {
        let (resource, templates) = llm_requests()?;
        let span = |index: usize| {
            let run = (index as u64 / 500).checked_rem(self.long_runs).filter(|_| index.is_multiple_of(500));
            let trace = run.map_or(index / self.spans_a_trace, |run| self.spans + run as usize);
            let Template { nanos, other_fields, request_id } = &templates[trace % templates.len()];
            let (kept, _) = request_id.split_at(request_id.len().saturating_sub(12));
            let mut other_fields = other_fields.replacen(
                request_id,
                &format!("{kept}{:012x}", scatter((4, index)) >> 16 | 0xa),
                1,
            );
            if let Some((key, value)) = self.label.map(|label| label(index)) {
                let label = json!({"key": key, "value": {"stringValue": format!("t{value}")}});
                other_fields =
                    other_fields.replacen(r#""attributes":["#, &format!(r#""attributes":[{label},"#), 1);
            }
            let end = FIRST_END_NANOS + index as u64 * self.nanos_apart;
            let [high, low, id, parent] = [(0, trace), (1, trace), (2, index), (3, trace)].map(scatter);
            format!(
                r#"{{"traceId":"{high:016x}{low:016x}","spanId":"{id:016x}","parentSpanId":"{parent:016x}","startTimeUnixNano":"{}","endTimeUnixNano":"{end}",{other_fields}"#,
                end - nanos
            )
        };
        let batches = (0..self.spans).step_by(BATCH_SPANS).map(|first| {
            let spans: Vec<_> = (first..self.spans.min(first + BATCH_SPANS)).map(span).collect();
            traces(&resource, "vllm.tracing.otel", &spans)
        });
        match self.encoding {
            Encoding::Json => Ok(batches.collect()),
            Encoding::Protobuf => transcode(batches, Encoding::Protobuf),
        }
    }
}

struct Template {
    nanos: u64,
    /// JSON, without its opening brace.
    other_fields: String,
    request_id: String,
}

/// The server's resource, and its request spans.
fn llm_requests() -> Result<(Value, Vec<Template>)> {
    let (mut resource, mut templates) = (Value::Null, Vec::new());
    for request in read(Path::new(VLLM))? {
        let mut request: Value = serde_json::from_slice(&request.payload)?;
        let mut group = request["resourceSpans"][0].take();
        let spans: Vec<serde_json::Map<_, _>> =
            serde_json::from_value(group["scopeSpans"][0]["spans"].take())?;
        for mut span in spans.into_iter().filter(|span| span["name"] == "llm_request") {
            let time = |key| span[key].as_str()?.parse::<u64>().ok();
            let (start, end) = time("startTimeUnixNano").zip(time("endTimeUnixNano")).context("no times")?;
            span.retain(|key, _| !key.ends_with("Id") && !key.ends_with("UnixNano"));
            let mut attributes = span["attributes"].as_array().into_iter().flatten();
            let request_id =
                attributes.find(|own| own["key"] == "gen_ai.request.id").context("no request id")?;
            let request_id = request_id["value"]["stringValue"].as_str().context("no request id")?.to_owned();
            let other_fields = Value::from(span).to_string().split_off(1);
            templates.push(Template { nanos: end - start, other_fields, request_id });
            resource = group["resource"].clone();
        }
    }
    Ok((resource, templates))
}

/// Every recording in a folder as protobuf, `rounds` times. Ids differ by round, or each call would be taken
/// for a repeat, which is less work.
pub fn recordings(folder: &str, rounds: usize) -> Result<Vec<Request>> {
    let mut paths = Vec::new();
    for folder in fs::read_dir(folder)? {
        let folder = folder?.path();
        paths.extend(["traces", "logs", "metrics"].map(|signal| folder.join(format!("{signal}.jsonl"))));
    }
    paths.retain(|path| path.exists());
    paths.sort();
    let mut recorded = Vec::new();
    for path in paths {
        for request in read(&path)? {
            recorded.push((request.signal, serde_json::from_slice::<Value>(&request.payload)?));
        }
    }
    let copies = (0..rounds).flat_map(|round| {
        recorded.iter().cloned().map(move |(signal, mut request)| {
            renumber(&mut request, &format!("{:04x}", round as u16));
            Request { signal, encoding: Encoding::Json, payload: request.to_string().into_bytes() }
        })
    });
    transcode(copies, Encoding::Protobuf)
}

fn renumber(value: &mut Value, round: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| renumber(item, round)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Value::String(id) if id.len() >= 16 && key.ends_with("Id") => {
                        id.replace_range(id.len() - round.len().., round)
                    }
                    _ => renumber(field, round),
                }
            }
        }
        // Response ids also stand inside dumps.
        Value::String(text) => {
            let starts = ["chatcmpl-", "msg_", "resp_"].iter().flat_map(|prefix| text.match_indices(prefix));
            for start in Vec::from_iter(starts.map(|(at, prefix)| at + prefix.len())) {
                if text[start..].bytes().take_while(u8::is_ascii_alphanumeric).count() >= 8 {
                    text.replace_range(start..start + round.len(), round);
                }
            }
        }
        _ => {}
    }
}

/// Chat spans whose prompts are 4 kB of prose with one e-mail address in it.
pub fn prose(spans: usize) -> Result<Vec<Request>> {
    const PARAGRAPH: &str = "The parcel left our depot on 14 March, and should have reached the customer \
        within 3 working days. It didn't. She has asked twice what became of order 20931, and would like \
        either a refund of $84.50 or a replacement; please draft a short, polite reply that explains both. ";
    let span = |index: usize| {
        let content = format!("{0}Write to customer{index}@example.com. {0}", PARAGRAPH.repeat(7));
        let messages = json!([{"role": "user", "parts": [{"type": "text", "content": content}]}]);
        let attributes =
            [("gen_ai.operation.name", "chat"), ("gen_ai.input.messages", &messages.to_string())]
                .map(|(key, text)| json!({"key": key, "value": {"stringValue": text}}));
        let id = format!("{:016x}", scatter((0, index)));
        json!({"traceId": id.repeat(2), "spanId": id, "name": "chat", "attributes": attributes}).to_string()
    };
    let batches = (0..spans).step_by(BATCH_SPANS).map(|first| {
        traces(&json!({}), "app", &(first..spans.min(first + BATCH_SPANS)).map(span).collect::<Vec<_>>())
    });
    transcode(batches, Encoding::Protobuf)
}

fn traces(resource: &Value, scope: &str, spans: &[String]) -> Request {
    let scope_spans = format!(r#"{{"scope":{{"name":"{scope}"}},"spans":[{}]}}"#, spans.join(","));
    let payload = format!(r#"{{"resourceSpans":[{{"resource":{resource},"scopeSpans":[{scope_spans}]}}]}}"#);
    Request { signal: Signal::Traces, encoding: Encoding::Json, payload: payload.into_bytes() }
}

/// Looks random, and is the same every time.
pub fn scatter(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub fn transcode(requests: impl IntoIterator<Item = Request>, encoding: Encoding) -> Result<Vec<Request>> {
    let mut pipeline = timing::create(&mut Native, configs::PASS_THROUGH, Some(encoding))?;
    let mut transcoded = Vec::new();
    for request in requests {
        timing::feed(&mut pipeline, &[request], |batches| {
            transcoded.extend(batches);
            Ok(())
        })?;
    }
    Ok(transcoded)
}

pub fn read(path: &Path) -> Result<Vec<Request>> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    let records = files::read([(path.display().to_string(), file)]);
    records.map(|record| record.map(|record| record.request).map_err(|error| anyhow!("{error}"))).collect()
}

pub fn bytes(requests: &[Request]) -> usize {
    requests.iter().map(|request| request.payload.len()).sum()
}
