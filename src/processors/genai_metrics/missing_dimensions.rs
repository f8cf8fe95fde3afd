//! How much usage went to no value of a dimension, and which key may have been meant.

use std::collections::BTreeSet;

use super::charge::Charge;
use super::settings::MetricsSettings;
use crate::Warning;
use crate::otlp::{Batch, Span};
use crate::wording::{counted, plain, quoted, rounded};

const MAX_KEYS: usize = 1000;

/// The keys of so many spans are looked at.
const MAX_SPANS: usize = 2000;

#[derive(Default)]
pub struct MissingDimensions {
    /// In the order of the config's dimensions.
    dimensions: Vec<Unassigned>,
    charges: u64,
    keys: BTreeSet<Vec<u8>>,
    spans_seen: usize,
}

#[derive(Clone, Default)]
struct Unassigned {
    charges: u64,
    calls: u64,
    tokens: u64,
    dollars: f64,
}

impl MissingDimensions {
    pub fn add(&mut self, charge: &Charge) {
        self.charges += 1;
        self.dimensions.resize(charge.labels.dimensions.len(), Unassigned::default());
        let lacking =
            self.dimensions.iter_mut().zip(&charge.labels.dimensions).filter(|(_, value)| value.is_none());
        for (unassigned, _) in lacking {
            unassigned.charges += 1;
            unassigned.calls += u64::from(charge.is_call);
            unassigned.tokens = unassigned.tokens.saturating_add(charge.tokens);
            unassigned.dollars += charge.cost();
        }
    }

    pub fn note_keys(&mut self, batch: &Batch<'_>) {
        let Batch::Traces(groups) = batch else { return };
        for group in &groups.resources {
            let spans = group.scopes.iter().flat_map(|group| &group.items).take(MAX_SPANS - self.spans_seen);
            for Span { attributes, .. } in spans {
                self.spans_seen += 1;
                for (key, _) in attributes.iter().chain(group.resource.attributes.iter()) {
                    let is_listed = key.windows(2).any(|pair| matches!(pair, [b'.', b'0'..=b'9']));
                    if !is_listed
                        && key.len() <= 128
                        && self.keys.len() < MAX_KEYS
                        && !self.keys.contains(&**key)
                    {
                        self.keys.insert(key.to_vec());
                    }
                }
            }
        }
    }

    pub fn diagnose(&self, settings: &MetricsSettings, warnings: &mut Vec<Warning>) {
        for (key, own) in settings.dimensions.iter().zip(&self.dimensions).filter(|(_, own)| own.charges > 0)
        {
            let cost =
                if own.dollars > 0.0 { format!(" and ${}", rounded(own.dollars)) } else { String::new() };
            let message = format!(
                "{} with {}{cost} went to no value of {}",
                counted(own.calls, "call"),
                counted(own.tokens, "token"),
                quoted(key)
            );
            let warning = Warning::new("dimension_missing", plain(key), message);
            let warning = match self.nearest(key).filter(|_| own.charges == self.charges) {
                Some(near) => warning.cause("misspelt").help(format_args!("no span has this key; did you mean {}?", quoted(near))),
                None => warning
                    .evidence("neither the call, nor its resource, nor a span above it had the key in time")
                    .help("set it on the root span, route whole traces to one instance, or raise dimension_wait"),
            };
            warnings.push(warning.past_events(own.charges));
        }
    }

    /// A key that differs by a slip, by its separators, or by a prefix.
    fn nearest(&self, key: &str) -> Option<&str> {
        let letters = |key: &str| key.to_lowercase().replace(['.', '_', '-'], "");
        let wanted = letters(key);
        let distances = self.keys.iter().filter_map(|own| {
            let own = str::from_utf8(own).ok()?;
            let seen = letters(own);
            let distance = strsim::damerau_levenshtein(&wanted, &seen);
            let is_part =
                seen.len().min(wanted.len()) >= 5 && (seen.contains(&wanted) || wanted.contains(&seen));
            (distance <= 1 + wanted.len() / 8 || is_part).then_some((distance, own))
        });
        distances.min().map(|(_, own)| own).filter(|_| !self.keys.contains(key.as_bytes()))
    }
}
