//! `group_by`: sorts traces into a bounded number of groups, by the values of some attributes.

use super::evidence::missing_key;
use super::{PolicyBuilder, SeenAttributes, Slot, SpanOrigin, TraceSummary, Why};
use crate::config::{Node, Table};
use crate::hash::IndexMap;
use crate::otlp::Span;
use crate::ottl::stringify;
use crate::processors::{Access, Key};
use crate::wording::{plain, quoted};
use crate::{ConfigError, Warning};

/// Groups past this many are treated as one.
const MAX_GROUPS: usize = 500;
const MAX_LABEL_LENGTH: usize = 256;

/// These two cannot be in UTF-8. One ends each label of a group's key, and one is the key of the rest.
const END_OF_LABEL: u8 = 0xff;
const OVERFLOW: &[u8] = &[0xfe];

pub struct GroupBy<T> {
    keys: Vec<GroupKey>,
    /// By their labels.
    groups: IndexMap<Vec<u8>, T>,
    /// Look-ups that found no room.
    overflows: u64,
}

struct GroupKey {
    name: String,
    slot: Slot,
    was_seen: bool,
}

impl<T: Default> GroupBy<T> {
    pub fn read(table: &mut Table<'_>, builder: &mut PolicyBuilder<'_, '_>) -> Result<Self, ConfigError> {
        let mut keys = Vec::new();
        for node in table.or_default::<Vec<&Node>>("group_by")? {
            builder.setup.uses(node, Access::Reads, Key::Named(node.read()?));
            keys.push(GroupKey { name: node.read()?, slot: builder.slot(), was_seen: false });
        }
        Ok(Self { keys, groups: builder.setup.options.seed.index_map(), overflows: 0 })
    }

    pub fn observe(&mut self, span: &Span<'_>, origin: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        for GroupKey { name, slot, was_seen } in &mut self.keys {
            if let Some(value) = span.attributes.get(&name).or_else(|| origin.resource.attributes.get(&name))
            {
                let label = stringify(value);
                summary.add_label(*slot, label.get(..MAX_LABEL_LENGTH).unwrap_or(&label));
                *was_seen = true;
            }
        }
    }

    fn key_of(&self, summary: &TraceSummary) -> Vec<u8> {
        let mut key = Vec::new();
        for GroupKey { slot, .. } in &self.keys {
            key.extend_from_slice(summary.label(*slot).unwrap_or_default());
            key.push(END_OF_LABEL);
        }
        key
    }

    pub fn is_full(&self) -> bool {
        self.groups.len() >= MAX_GROUPS
    }

    /// The trace's group, if there is one yet.
    pub fn find(&self, summary: &TraceSummary) -> Option<&T> {
        self.groups
            .get(&self.key_of(summary))
            .or_else(|| self.groups.get(OVERFLOW).filter(|_| self.is_full()))
    }

    /// The index of the trace's group, which is made if it is new. It stays until [`retain`](Self::retain).
    pub fn enter(&mut self, summary: &TraceSummary) -> usize {
        let mut key = self.key_of(summary);
        if self.is_full() && !self.groups.contains_key(&key) {
            self.overflows += 1;
            key = OVERFLOW.to_vec();
        }
        let entry = self.groups.entry(key);
        let index = entry.index();
        entry.or_default();
        index
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.groups.get_index_mut(index).map(|(_, group)| group)
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.groups.retain(|_, group| keep(group));
    }

    /// Each group, with its name for a report.
    pub fn iter(&self) -> impl Iterator<Item = (String, &T)> {
        let name = |key: &[u8]| match key.strip_suffix(&[END_OF_LABEL]) {
            Some(labels) => {
                let shown = |label: &[u8]| if label.is_empty() { "(none)".to_owned() } else { plain(label) };
                labels.split(|&byte| byte == END_OF_LABEL).map(shown).collect::<Vec<_>>().join(", ")
            }
            None if key.is_empty() => "(all)".to_owned(),
            None => "(other)".to_owned(),
        };
        self.groups.iter().map(move |(key, group)| (name(key), group))
    }

    pub fn diagnose(&self, name: &str, seen: &SeenAttributes, warnings: &mut Vec<Warning>) {
        let missing = self.keys.iter().find(|key| !key.was_seen && !self.groups.is_empty());
        if let Some(Why::Because(reason)) = missing.map(|key| missing_key(&key.name, seen, false)) {
            let message = format!("policy {} cannot tell its groups apart", quoted(name));
            let warning = Warning::new("ungrouped", name, message).cause(reason.cause.name());
            warnings.push(warning.evidence(reason.evidence).help(reason.help));
        }
        if self.overflows > 0 {
            let message = format!(
                "policy {} has reached its limit of {MAX_GROUPS} groups; the rest are treated as one",
                quoted(name)
            );
            let warning =
                Warning::new("too_many_groups", name, message).help("group by keys with fewer values");
            warnings.push(warning.past_events(self.overflows));
        }
    }
}
