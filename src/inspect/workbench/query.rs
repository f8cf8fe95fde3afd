//! What is typed into the search field, and the spans that match it.

use std::collections::{BTreeMap, BTreeSet};

use regex::bytes::{Regex, RegexBuilder};

use super::fields::{self, FieldVisitor, written};
use super::header::parse_pasted;
use super::input::{SpanKey, for_each_span};
use super::trial::ConfigRun;
use crate::genai;
use crate::otlp::{SpanId, TraceId, Value};

/// One bit for each term.
type TermSet = u64;

pub enum Query {
    /// Words, `"quoted phrases"` and `key=value` pairs that must all occur in one span, in any case. None
    /// stands for a term that is too long to look for.
    Terms(Vec<Option<Regex>>),
    /// The span that a `traceparent` names, and those that it started.
    Parent(TraceId, SpanId),
}

/// The spans that match, by their traces.
pub type Matches = BTreeMap<TraceId, BTreeSet<SpanKey>>;

impl Query {
    /// None if there is nothing to look for.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(parent) = parse_pasted(text) {
            return Some(Self::Parent(TraceId(parent.trace_id), SpanId(parent.parent_id)));
        }
        let mut is_quoted = false;
        let terms = text.split(|c: char| {
            is_quoted ^= c == '"';
            c.is_whitespace() && !is_quoted
        });
        let compile = |term| RegexBuilder::new(&pattern(term)).case_insensitive(true).build().ok();
        let terms = terms.filter(|term| !term.is_empty()).take(TermSet::BITS as usize);
        Some(terms.map(compile).collect()).filter(|terms: &Vec<_>| !terms.is_empty()).map(Self::Terms)
    }

    /// Looks in one trace, or with no `trace` in all.
    pub fn find(&self, run: ConfigRun<'_>, trace: Option<TraceId>) -> Matches {
        let mut matches = Matches::new();
        match self {
            Self::Parent(trace, parent) => for_each_span(&run.input.requests, Some(*trace), |found| {
                let is_named = [found.span.span_id, found.span.parent_span_id].contains(parent);
                matches.entry(*trace).or_default().extend(is_named.then(|| found.key()));
            }),
            Self::Terms(terms) => {
                for ((trace, key), found) in terms_by_span(terms, run, trace) {
                    if found.count_ones() as usize == terms.len() {
                        matches.entry(trace).or_default().insert(key);
                    }
                }
            }
        }
        matches
    }
}

/// One term may be in a span as it came, and another in the span as it leaves.
fn terms_by_span(
    terms: &[Option<Regex>],
    run: ConfigRun<'_>,
    trace: Option<TraceId>,
) -> BTreeMap<(TraceId, SpanKey), TermSet> {
    let (mut by_span, mut text) = (BTreeMap::new(), SearchText(Vec::new()));
    for requests in run.versions() {
        for_each_span(requests, trace, |found| {
            text.0.clear();
            fields::visit(found, &mut text);
            if genai::failed(found.span) {
                text.property("status", b"error");
            }
            let occurs = |term: &Option<Regex>| term.as_ref().is_some_and(|term| term.is_match(&text.0));
            let set = terms.iter().fold(0, |set: TermSet, term| set << 1 | TermSet::from(occurs(term)));
            if set != 0 {
                *by_span.entry((found.span.trace_id, found.key())).or_default() |= set;
            }
        });
    }
    by_span
}

/// A pair gives the end of a key and the whole of its value, so `max_tokens=1` does not find 16.
fn pattern(term: &str) -> String {
    let literal = |text: &str| {
        let unquoted = text.strip_prefix('"').map_or(text, |text| text.strip_suffix('"').unwrap_or(text));
        unquoted.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+")
    };
    match term.split_once('=').filter(|(key, _)| !key.is_empty() && !key.starts_with('"')) {
        Some((key, "")) => format!(r"[\x00._]{}=", literal(key)),
        // This also finds a pair inside a value, as in a URL or a trace state.
        Some((key, value)) => {
            format!(r#"(?-u:[^a-z0-9]){}={}(?:\.0)?[\x00&;,"]"#, literal(key), literal(value))
        }
        None => literal(term),
    }
}

/// Each field as `key=value`, between NUL bytes.
struct SearchText(Vec<u8>);

impl SearchText {
    fn add(&mut self, key: &[u8], value: &[u8]) {
        [b"\0", key, b"=", value, b"\0"].into_iter().for_each(|piece| self.0.extend_from_slice(piece));
    }
}

impl FieldVisitor for SearchText {
    fn attribute(&mut self, key: &[u8], value: Value<'_>) {
        match value {
            Value::Str(text) => self.add(key, text),
            other => self.add(key, written(other).as_bytes()),
        }
        // `finish_reasons=length` finds an array that holds it.
        if let Value::Array(items) = value {
            items.iter().filter_map(Value::as_text).for_each(|item| self.add(key, item));
        }
    }

    fn property(&mut self, name: &str, value: &[u8]) {
        self.add(name.as_bytes(), value);
    }
}
