//! Looks at some of what leaves a pipeline that does not end in `genai_redact`. A config of the user's own
//! replaces the default one, deleting a key or two misses most content, and a late rename brings it back.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::plan::Plan;
use crate::declarations::Key;
use crate::genai::content::{self, Finder, Setting};
use crate::otlp::{Batch, Groups, Item};
use crate::wording::counted;
use crate::{Signal, Warning};

/// All of the first items are looked at, so that a short trial shows the warning.
const FIRST_ITEMS: u64 = 1000;

/// After them, one in so many. A prime does not fall into step with traces of one shape.
const STRIDE: usize = 101;

const MAX_KEYS: usize = 24;

pub struct ContentCheck {
    signal: Signal,
    /// What the pipeline's `genai_redact` removes, if it has one. Other content it was told to let through.
    removed: Option<Key>,
    looked_at: u64,
    with_content: u64,
    /// How many items to pass before the next look.
    skip: usize,
    keys: BTreeSet<String>,
}

impl ContentCheck {
    pub fn where_needed(plan: &Plan) -> Vec<Self> {
        let check = |signal| {
            let stages =
                plan.chain(signal).unwrap_or_default().iter().filter_map(|&index| plan.stages.get(index));
            let redactor =
                stages.rev().enumerate().find(|(_, stage)| stage.factory.names.contains(&"genai_redact"));
            let removed = match redactor {
                Some((0, _)) => return None,
                Some((_, stage)) => Some(stage.declarations.key_uses.first()?.key.clone()),
                None => None,
            };
            Some(Self { signal, removed, looked_at: 0, with_content: 0, skip: 0, keys: BTreeSet::new() })
        };
        [Signal::Traces, Signal::Logs].into_iter().filter_map(check).collect()
    }

    pub fn look_at(&mut self, batch: &Batch<'_>) {
        match batch {
            Batch::Traces(groups) if self.signal == Signal::Traces => {
                self.groups(groups, content::found_in_span)
            }
            Batch::Logs(groups) if self.signal == Signal::Logs => self.groups(groups, content::found_in_log),
            _ => {}
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        let keys: Vec<_> = self.keys.iter().map(String::as_str).collect();
        let more = if keys.len() == MAX_KEYS { ", and perhaps more" } else { "" };
        let (signal, looked_at) = (self.signal.name(), counted(self.looked_at, self.signal.item()));
        let warning = Warning::new(
            "content_passed",
            signal,
            format!("prompts or other content leave the {signal} pipeline"),
        )
        .evidence(format_args!(
            "{} of {looked_at} checked had some, in: {}{more}",
            self.with_content,
            keys.join(", ")
        ))
        .help(match self.removed {
            Some(_) => "list genai_redact after the processors that set these keys",
            None => "add the processor genai_redact; if keeping content is meant, add it with mode: keep",
        });
        (self.with_content > 0).then_some(warning)
    }

    fn groups<'a, T: Item<'a>>(&mut self, groups: &Groups<'a, T>, find: Finder<T>) {
        for group in groups.resources.iter().flat_map(|group| &group.scopes) {
            while let Some(item) = group.items.get(self.skip) {
                let mut has_content = false;
                find(item, Setting::of_scope(&group.scope), &mut |key| {
                    if self.removed.as_ref().is_none_or(|removed| removed.covers(&key.to_str_lossy())) {
                        self.keys.extend((self.keys.len() < MAX_KEYS).then(|| content::list_of(key)));
                        has_content = true;
                    }
                });
                self.with_content += u64::from(has_content);
                self.looked_at += 1;
                self.skip += if self.looked_at < FIRST_ITEMS { 1 } else { STRIDE };
            }
            self.skip -= group.items.len();
        }
    }
}
