//! Finds traces by the words in their spans.

use std::collections::BTreeSet;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::json;

use super::{Workbench, spans_in};
use crate::inspect::traces::Summary;
use crate::inspect::values::shown;
use crate::otlp::{Attributes, Span, TraceId, Value};

const MAX_WORDS: usize = 16;

#[derive(Deserialize)]
pub struct Search {
    /// Words that must all occur in one span or its resource, in any case. `key=value` is a word too.
    text: String,
    only: Only,
    order: Order,
    limit: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Only {
    All,
    Kept,
    Lost,
    Errors,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Start,
    Seconds,
    FirstToken,
    Tokens,
    CostUsd,
}

impl Search {
    pub fn run(&self, workbench: &Workbench) -> serde_json::Value {
        let with_words = (!self.text.trim().is_empty()).then(|| self.traces_with_words(workbench));
        let has_words =
            |trace: &&Summary| with_words.as_ref().is_none_or(|ids| ids.contains(&trace.trace_id));
        let judged = workbench.traces.values().filter(has_words).map(|trace| workbench.trial.judge(trace));
        let mut found: Vec<_> = judged
            .filter(|trace| match self.only {
                Only::All => true,
                Only::Kept => trace.kept_spans > 0,
                Only::Lost => trace.kept_spans == 0,
                Only::Errors => trace.summary.error,
            })
            .collect();
        found.sort_by(|a, b| self.rank(b.summary).total_cmp(&self.rank(a.summary)));
        let count = found.len();
        found.truncate(self.limit);
        json!({"count": count, "traces": found})
    }

    /// The highest comes first.
    fn rank(&self, trace: &Summary) -> f64 {
        match self.order {
            Order::Start => -trace.start,
            Order::Seconds => trace.seconds,
            Order::FirstToken => trace.first_token.unwrap_or(-1.0),
            Order::Tokens => trace.tokens as f64,
            Order::CostUsd => trace.cost_usd.unwrap_or(-1.0),
        }
    }

    fn traces_with_words(&self, workbench: &Workbench) -> BTreeSet<TraceId> {
        let compile = |word| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build().ok();
        let words: Option<Vec<Regex>> = self.text.split_whitespace().take(MAX_WORDS).map(compile).collect();
        let (mut ids, mut text) = (BTreeSet::new(), Vec::new());
        let Some(words) = words else { return ids };
        for group in workbench.input.iter().filter_map(spans_in).flat_map(|groups| groups.resources) {
            text.clear();
            write_attributes(&group.resource.attributes, &mut text);
            let wanted: Vec<_> = words.iter().filter(|word| !word.is_match(&text)).collect();
            for span in group.scopes.iter().flat_map(|scope| &scope.items) {
                text.clear();
                write_span(span, &mut text);
                ids.extend(wanted.iter().all(|word| word.is_match(&text)).then_some(span.trace_id));
            }
        }
        ids
    }
}

fn write_span(span: &Span<'_>, text: &mut Vec<u8>) {
    text.extend(
        format!("{} {} {} {} ", span.trace_id, span.span_id, span.name, span.status.message).as_bytes(),
    );
    write_attributes(&span.attributes, text);
    for event in &span.events {
        text.extend(event.name.iter().chain(b" "));
        write_attributes(&event.attributes, text);
    }
}

fn write_attributes(attributes: &Attributes<'_>, text: &mut Vec<u8>) {
    for (key, value) in attributes.iter() {
        text.extend_from_slice(key);
        text.push(b'=');
        match value {
            Value::Str(string) => text.extend_from_slice(string),
            other => text.extend_from_slice(shown(other).as_bytes()),
        }
        text.push(b' ');
    }
}
