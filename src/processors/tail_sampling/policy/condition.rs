//! `ottl_condition`: any of some conditions holds for any span or span event.

use super::evidence::missing_key;
use super::{
    Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, SeenAttributes, Slot, SpanOrigin,
    TraceSummary, Vote, Why,
};
use crate::config::Node;
use crate::otlp::Span;
use crate::ottl::{Conditions, ErrorMode, Halt, Level};
use crate::wording::{counted, plain, quoted};
use crate::{ConfigError, Warning};

struct ConditionPolicy {
    lists: Vec<Conditions>,
    conditions: usize,
    slot: Slot,
    /// Under `error_mode: propagate`, an error before any match voids the policy for that trace.
    void: Slot,
    last_error: Option<String>,
    has_hit: bool,
    /// Spans since the last hit.
    misses: u64,
}

pub fn build(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|table| {
        let mode = table.or("error_mode", ErrorMode::Ignore)?;
        let (mut lists, mut conditions) = (Vec::new(), 0);
        for (key, level) in [("span", Level::Span), ("spanevent", Level::SpanEvent)] {
            let nodes = table.node(key).map_or(Ok(&[][..]), Node::items)?;
            conditions += nodes.len();
            if !nodes.is_empty() {
                builder.setup.learn(lists.push_mut(Conditions::compile(nodes, level, mode)?).declarations());
            }
        }
        if lists.is_empty() {
            return Err(table.missing("span"));
        }
        let (slot, void) = (builder.slot(), builder.slot());
        Ok(Box::new(ConditionPolicy {
            lists,
            conditions,
            slot,
            void,
            last_error: None,
            has_hit: false,
            misses: 0,
        }) as _)
    })
}

impl Policy for ConditionPolicy {
    fn observe(&mut self, span: &Span<'_>, origin: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        if summary.was_hit(self.slot) || summary.was_hit(self.void) {
            return;
        }
        let mut results =
            self.lists.iter().map(|list| list.matches_span(origin.resource, origin.scope, span));
        match results.find(|result| !matches!(result, Ok(false))) {
            None => self.misses += 1,
            Some(Ok(_)) => {
                summary.hit(self.slot);
                (self.has_hit, self.misses) = (true, 0);
            }
            Some(Err(Halt(error))) => {
                summary.hit(self.void);
                self.last_error = Some(error);
            }
        }
    }

    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        Vote::certain(trace.summary.was_hit(self.slot))
    }
}

impl Explain for ConditionPolicy {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let keys = || self.lists.iter().flat_map(Conditions::keys_read);
        let since = if inquiry.matched_before { self.misses } else { u64::MAX };
        if self.has_hit && !inquiry.matched_before {
            return Why::SpansMatched;
        }
        // Of several conditions, each may be there for another library, so one that lacks its key is no fault.
        let is_missing = |key: &&str| !inquiry.seen.has_seen_lately(key, since);
        if let Some(key) = keys().map(AsRef::as_ref).find(is_missing)
            && (self.conditions == 1 || keys().map(AsRef::as_ref).all(|key| is_missing(&key)))
        {
            return missing_key(key, inquiry.seen, inquiry.seen.place_of(key).is_some());
        }
        let seen: Vec<_> = keys()
            .take(5)
            .filter_map(|key| Some(format!("{} has type {}", plain(key), inquiry.seen.type_of(key)?)))
            .collect();
        let evidence = format!("no condition held for any of {}", counted(self.misses, "span"));
        let evidence = if seen.is_empty() { evidence } else { format!("{evidence}; {}", seen.join(", ")) };
        if self.lists.iter().any(|list| list.errors() > 0) || self.last_error.is_some() {
            return Why::because(
                MissCause::WrongType,
                evidence,
                "a condition failed on some spans; see the ottl_error warning",
            );
        }
        Why::because(
            MissCause::NoSuchValue,
            evidence,
            "check values and units; between unlike types, such as \"3\" and 3, only != holds",
        )
    }

    fn diagnose(&self, name: &str, _: &SeenAttributes, warnings: &mut Vec<Warning>) {
        if let Some(error) = &self.last_error {
            let message = format!("policy {} failed on some traces, and did not match them", quoted(name));
            let help = "with error_mode: ignore, the trace's other spans still count";
            warnings.push(Warning::new("ottl_error", name, message).evidence(error).help(help));
        }
        self.lists.iter().for_each(|list| list.diagnose(name, warnings));
    }
}
