//! Whether the telemetry can be trusted, and whether it is safe to pass on.

use super::names::{ByName, Count, Sender, name};
use super::traces::OutlinedTrace;
use crate::Report;
use crate::otlp::{Batch, Groups, Item};
use crate::processors::ContentAudit;

#[derive(Default)]
pub struct Flaws {
    content: ContentAudit,
    unnamed_services: ByName<u64>,
    missing_parents: ByName<u64>,
    duplicate_spans: u64,
}

#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Soundness {
    /// Spans and log records.
    dialects: Vec<Count>,
    keys_changed: Vec<Count>,
    /// Where content and credentials are: keys, never their values.
    content: Vec<Count>,
    /// Spans, log records, metrics and resources.
    pub items_with_content: u64,
    /// Error messages near a model. They can quote a prompt, and nothing can tell whether they do.
    pub unchecked_errors: u64,
    /// Items with free text and no sign of a model, which were checked only for credentials and conversations.
    pub unchecked_items: u64,
    pub unnamed_services: Vec<Count>,
    /// By the service of the child.
    pub missing_parents: Vec<Count>,
    pub duplicate_spans: u64,
}

impl Flaws {
    /// The batch is as it was sent.
    pub fn add_batch(&mut self, batch: &Batch<'_>) {
        self.content.add(batch);
        match batch {
            Batch::Traces(groups) => self.add_senders(groups),
            Batch::Logs(groups) => self.add_senders(groups),
            Batch::Metrics(_) => {}
        }
    }

    fn add_senders<'a, T: Item<'a>>(&mut self, groups: &Groups<'a, T>) {
        for group in &groups.resources {
            let sender = Sender::of(&group.resource.attributes);
            let items: usize = group.scopes.iter().map(|scope| scope.items.len()).sum();
            if items > 0 && sender.is_unnamed() {
                *self.unnamed_services.of(&sender.service) += items as u64;
            }
        }
    }

    pub fn add_trace(&mut self, trace: &OutlinedTrace) {
        self.duplicate_spans += trace.duplicates as u64;
        for orphan in trace.nodes.iter().filter(|node| node.is_orphan) {
            *self.missing_parents.of(&orphan.span.sender.service) += 1;
        }
    }

    /// `conversions` is the report of `genai`.
    pub fn finish(self, conversions: &Report) -> Soundness {
        let (mut dialects, mut keys_changed) = (ByName::<u64>::default(), ByName::<u64>::default());
        for row in conversions.counters.iter().filter(|row| row.value > 0.0) {
            let (list, label) = match (row.label("dialect"), row.label("from"), row.label("to")) {
                (_, Some(from), Some(to)) if from == to => (&mut keys_changed, format!("{from} (its value)")),
                (_, Some(from), Some(to)) => (&mut keys_changed, format!("{from} → {to}")),
                (Some(dialect), ..) => (&mut dialects, dialect.to_owned()),
                _ => continue,
            };
            *list.of(&name(label.as_bytes())) += row.value as u64;
        }
        let (found, mut content) = (self.content.finish(), ByName::<u64>::default());
        found.places.iter().for_each(|(place, count)| *content.of(&name(place.as_bytes())) += count);
        Soundness {
            dialects: dialects.commonest_first(),
            keys_changed: keys_changed.commonest_first(),
            content: content.commonest_first(),
            items_with_content: found.items_with_content,
            unchecked_errors: found.error_messages,
            unchecked_items: found.items_spared,
            unnamed_services: self.unnamed_services.commonest_first(),
            missing_parents: self.missing_parents.commonest_first(),
            duplicate_spans: self.duplicate_spans,
        }
    }
}
