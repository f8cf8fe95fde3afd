//! Whether the telemetry can be trusted, and whether it is safe to pass on.

use super::names::{ByName, Count, Sender, name};
use super::traces::Trace;
use crate::Report;
use crate::genai::content::{self, Finder, Setting};
use crate::otlp::{Batch, Groups, Item};

#[derive(Default)]
pub struct Flaws {
    content: ByName<u64>,
    items_with_content: u64,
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
    /// Keys, never their values.
    content: Vec<Count>,
    pub items_with_content: u64,
    pub unnamed_services: Vec<Count>,
    /// By the service of the child.
    pub missing_parents: Vec<Count>,
    pub duplicate_spans: u64,
}

impl Flaws {
    /// The batch is as it was sent.
    pub fn add_batch(&mut self, batch: &Batch<'_>) {
        match batch {
            Batch::Traces(groups) => self.add_items(groups, content::found_in_span),
            Batch::Logs(groups) => self.add_items(groups, content::found_in_log),
            Batch::Metrics(_) => {}
        }
    }

    fn add_items<'a, T: Item<'a>>(&mut self, groups: &Groups<'a, T>, find_content: Finder<T>) {
        for group in &groups.resources {
            let sender = Sender::of(&group.resource.attributes);
            for scope in group.scopes.iter().filter(|scope| !scope.items.is_empty()) {
                if sender.is_unnamed() {
                    *self.unnamed_services.of(&sender.service) += scope.items.len() as u64;
                }
                let setting = Setting::of_scope(&scope.scope);
                for item in &scope.items {
                    let mut has_content = false;
                    find_content(item, setting, &mut |key| {
                        *self.content.of(&content::list_of(key).into()) += 1;
                        has_content = true;
                    });
                    self.items_with_content += u64::from(has_content);
                }
            }
        }
    }

    pub fn add_trace(&mut self, trace: &Trace) {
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
        Soundness {
            dialects: dialects.commonest_first(),
            keys_changed: keys_changed.commonest_first(),
            content: self.content.commonest_first(),
            items_with_content: self.items_with_content,
            unnamed_services: self.unnamed_services.commonest_first(),
            missing_parents: self.missing_parents.commonest_first(),
            duplicate_spans: self.duplicate_spans,
        }
    }
}
