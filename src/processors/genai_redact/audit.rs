//! Tells what the default redaction would take out of some telemetry, by running it on a copy.

use super::Redactor;
use super::settings::RedactSettings;
use crate::hash::Seed;
use crate::otlp::{Arena, Batch};
use crate::processors::{Context, Processor, Shared};
use crate::wording::plain;

pub struct ContentAudit {
    redactor: Redactor,
    shared: Shared,
}

pub struct ContentFindings {
    /// Keys, or parts such as `the body`, with how many of their values were content or credentials.
    pub places: Vec<(String, u64)>,
    pub items_with_content: u64,
    /// Messages that may quote a prompt. Nothing can tell whether they do.
    pub error_messages: u64,
    /// Items with free text and no sign of a model, in which only credentials and conversations were looked for.
    pub items_spared: u64,
}

impl Default for ContentAudit {
    fn default() -> Self {
        let mut redactor = Redactor::new("genai_redact", RedactSettings::default(), Seed::default());
        redactor.removals.is_audit = true;
        Self { redactor, shared: Shared::new(Seed::default()) }
    }
}

impl ContentAudit {
    /// No processor must have seen the batch: the tags that it leaves on keys are its own pipeline's.
    pub fn add(&mut self, batch: &Batch<'_>) {
        let (arena, now) = (Arena::default(), batch.median_time().unwrap_or_default());
        let mut cx = Context::new(&arena, &mut self.shared, now);
        // Redaction never fails.
        let _ = self.redactor.process(&mut batch.clone(), &mut cx);
    }

    pub fn finish(self) -> ContentFindings {
        let found = self.redactor.removals;
        ContentFindings {
            places: found.places.iter().map(|(place, count)| (plain(place), *count)).collect(),
            items_with_content: found.items_with_content,
            error_messages: found.error_messages,
            items_spared: found.items_spared,
        }
    }
}
