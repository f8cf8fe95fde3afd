//! Policies on a span's status, trace state and flags. One span that matches is enough.

use super::super::seen_attributes::SeenAttributes;
use super::{
    Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, Slot, SpanOrigin, TraceSummary, Vote, Why,
};
use crate::ConfigError;
use crate::config::Node;
use crate::otlp::{Span, StatusCode};
use crate::probability::TraceState;
use crate::wording::{counted, quoted};

const STATUSES: [(&str, StatusCode); 3] =
    [("UNSET", StatusCode::UNSET), ("OK", StatusCode::OK), ("ERROR", StatusCode::ERROR)];

/// The W3C flag that says that the caller may have recorded the trace.
const SAMPLED: u32 = 0x01;

struct SpanField {
    test: FieldTest,
    slot: Slot,
    has_hit: bool,
    /// Spans since the last hit, by the class that the test puts them in.
    misses: [u64; 3],
}

enum FieldTest {
    Status(Vec<StatusCode>),
    State { key: String, values: Vec<String> },
    Sampled,
}

fn build(test: FieldTest, builder: &mut PolicyBuilder<'_, '_>) -> Box<dyn Policy> {
    Box::new(SpanField { test, slot: builder.slot(), has_hit: false, misses: [0; 3] })
}

pub fn status_code(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    let list: &Node = node.table(|table| table.required("status_codes"))?;
    let codes = list
        .items()?
        .iter()
        .map(|code| code.choice("status code", &STATUSES))
        .collect::<Result<Vec<_>, _>>()?;
    if codes.is_empty() {
        return Err(list.error("this list needs at least one of OK, ERROR and UNSET"));
    }
    Ok(build(FieldTest::Status(codes), builder))
}

pub fn trace_state(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|table| {
        Ok(build(
            FieldTest::State { key: table.required("key")?, values: table.required("values")? },
            builder,
        ))
    })
}

pub fn trace_flags(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|_| Ok(build(FieldTest::Sampled, builder)))
}

impl FieldTest {
    /// For a span that fails, its class: its status, or whether it has the trace state's key.
    fn miss(&self, span: &Span<'_>) -> Option<usize> {
        match self {
            Self::Status(codes) => {
                (!codes.contains(&span.status.code)).then_some(span.status.code.0 as usize)
            }
            Self::Sampled => (span.flags.0 & SAMPLED == 0).then_some(0),
            Self::State { key, values } => {
                match TraceState::parse(span.trace_state).and_then(|state| state.get(key)) {
                    Some(found) => (!values.iter().any(|value| value == found)).then_some(1),
                    None => Some(0),
                }
            }
        }
    }
}

impl Policy for SpanField {
    fn observe(&mut self, span: &Span<'_>, _: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        match self.test.miss(span) {
            Some(class) => self.misses.get_mut(class).into_iter().for_each(|count| *count += 1),
            None => {
                summary.hit(self.slot);
                (self.has_hit, self.misses) = (true, [0; 3]);
            }
        }
    }

    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        Vote::certain(trace.summary.was_hit(self.slot))
    }
}

impl Explain for SpanField {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let spans = counted(self.misses.iter().sum(), "span");
        match (&self.test, self.misses) {
            _ if self.has_hit && !inquiry.matched_before => Why::SpansMatched,
            (FieldTest::Status(_), _) => self.explain_status(inquiry.seen),
            (FieldTest::Sampled, _) => Why::because(
                MissCause::NoSuchValue,
                format!("none of {spans} had the sampled bit in its flags"),
                "many SDKs, Python's among them, leave that bit out of OTLP; test an attribute instead",
            ),
            (FieldTest::State { key, .. }, [_, 0, _]) => Why::because(
                MissCause::KeyNeverSeen,
                format!("none of {spans} had a valid tracestate with the key {}", quoted(key)),
                "check that the tracestate header reaches these services",
            ),
            (FieldTest::State { key, .. }, [_, with_key, _]) => Why::because(
                MissCause::NoSuchValue,
                format!(
                    "{} had the key {} in their tracestate, with other values",
                    counted(with_key, "span"),
                    quoted(key)
                ),
                "values match exactly, and whole: `ot` has values such as th:8",
            ),
        }
    }

    fn is_rare(&self, seen: &SeenAttributes) -> bool {
        matches!(&self.test, FieldTest::Status(codes) if codes == &[StatusCode::ERROR])
            && !seen.is_only_vllm()
    }
}

impl SpanField {
    fn explain_status(&self, seen: &SeenAttributes) -> Why {
        let found: Vec<_> = STATUSES.iter().zip(self.misses).filter(|(_, count)| *count > 0).collect();
        let evidence = match found.as_slice() {
            [((name, _), count)] => format!("every span was {name} ({count})"),
            _ => {
                let counts: Vec<_> =
                    found.iter().map(|((name, _), count)| format!("{name} ({count})")).collect();
                format!("spans were {}", counts.join(" or "))
            }
        };
        if seen.is_only_vllm() {
            let evidence = format!("{evidence}: vLLM sets no status, and emits no span for a failed request");
            return Why::because(
                MissCause::NoSuchValue,
                evidence,
                "send the client's or the gateway's spans too; they carry the errors",
            );
        }
        Why::because(
            MissCause::NoSuchValue,
            evidence,
            "most SDKs leave a span that succeeded UNSET, and set ERROR on one that failed",
        )
    }
}
