//! `slowest`: the slowest few percent of each group, with no threshold to guess.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::super::sketch::Sketch;
use super::evidence::missing_key;
use super::{Builder, Cause, Inquiry, Origin, Rule, Slot, Summary, Survey, Trace, Why};
use crate::config::Node;
use crate::hash::HashMap;
use crate::otlp::{Span, Value};
use crate::processors::{Access, Key};
use crate::wording::{plain, quoted};
use crate::{ConfigError, Warning};

/// Groups past this many share one sketch.
const MAX_GROUPS: usize = 500;

/// The group of traces that have none of the keys, and of those past the limit.
const UNGROUPED: u64 = 0;

struct Slowest {
    share: f64,
    /// None for the trace's duration.
    key: Option<String>,
    group_by: Vec<String>,
    window: f64,
    /// The tally of `key`, and those of each key of `group_by`, in that order.
    slot: Slot,
    groups: HashMap<u64, Group>,
    overflowed: bool,
    wrong_type: Option<&'static str>,
    has_number: bool,
    /// For each key of `group_by`, whether any trace has had it.
    has_label: Vec<bool>,
}

#[derive(Default)]
struct Group {
    sketch: Sketch,
    /// Traces that tie at the threshold each earn part of a keep.
    credit: f64,
}

pub fn build(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    node.table(|table| {
        let percent: &Node = table.required("percent")?;
        let share = Some(percent.read::<f64>()? / 100.0).filter(|share| *share > 0.0 && *share <= 1.0);
        let (key, group_by): (Option<&Node>, Vec<&Node>) =
            (table.optional("key")?, table.or_default("group_by")?);
        for key in key.iter().chain(&group_by) {
            builder.setup.uses(key, Access::Reads, Key::Named(key.read()?));
        }
        Ok(Box::new(Slowest {
            share: share.ok_or_else(|| percent.expected("a number above 0, up to 100"))?,
            key: key.map(Node::read).transpose()?,
            has_label: vec![false; group_by.len()],
            group_by: group_by.into_iter().map(Node::read).collect::<Result<_, _>>()?,
            window: f64::from(table.or::<u32>("window", 2000)?.max(100)),
            slot: builder.slot(),
            groups: builder.setup.options.seed.hash_map(),
            overflowed: false,
            wrong_type: None,
            has_number: false,
        }) as _)
    })
}

impl Slowest {
    /// The trace's value and its group.
    fn place(&self, summary: &Summary) -> Option<(f64, u64)> {
        let (mut value, mut group) = (self.key.is_none().then(|| summary.seconds()), UNGROUPED);
        for (index, tally) in summary.tallies(self.slot) {
            match index {
                0 => value = Some(tally),
                _ => group = group.wrapping_add((tally as u64).wrapping_mul(2 * index + 1)),
            }
        }
        Some((value?, group))
    }
}

/// A whole number that a tally holds exactly.
fn fingerprint(value: Value<'_>) -> f64 {
    let mut hasher = FnvHasher::default();
    match value {
        Value::Str(text) => hasher.write(text),
        _ => hasher.write(format!("{value:?}").as_bytes()),
    }
    (hasher.finish() % (1 << 52)) as f64
}

impl Group {
    /// How much of a keep `value` earns, from 0 to 1, once it is in the sketch.
    fn merit(&self, value: f64, share: f64) -> f64 {
        match self.sketch.rank(value) {
            // The slowest so far, which is all there is to go by in a new group.
            (0.0, ..=1.0) => 1.0,
            (above, tied) => ((share * self.sketch.total() - above) / tied).clamp(0.0, 1.0),
        }
    }
}

impl Rule for Slowest {
    fn see(&mut self, span: &mut Span<'_>, origin: &Origin<'_, '_>, summary: &mut Summary) {
        let get = |key: &String| span.attributes.get(key).or_else(|| origin.resource.attributes.get(key));
        if let Some(key) = &self.key {
            // With a key, the group is that of a span that has it: the model server, not its client.
            let Some(value) = get(key) else { return };
            let Some(number) = value.as_number().filter(|number| !number.is_nan()) else {
                self.wrong_type = Some(value.type_name());
                return;
            };
            self.has_number = true;
            summary.tally(self.slot, 0, number, f64::max);
        }
        for ((index, key), has_label) in (1..).zip(&self.group_by).zip(&mut self.has_label) {
            if let Some(label) = get(key) {
                *has_label = true;
                // Of several values any one will do, if it does not depend on the order of arrival.
                summary.tally(self.slot, index, fingerprint(label), f64::max);
            }
        }
    }

    fn holds(&self, trace: &Trace<'_>) -> bool {
        let merit = |(value, group)| Some(self.groups.get(&group)?.merit(value, self.share));
        self.place(trace.summary).is_some_and(|place| merit(place).is_none_or(|merit| merit >= 0.5))
    }

    fn admits(&mut self, trace: &Trace<'_>) -> bool {
        let Some((value, group)) = self.place(trace.summary) else { return false };
        let fits = self.groups.len() < MAX_GROUPS || self.groups.contains_key(&group);
        self.overflowed |= !fits;
        let group = self.groups.entry(if fits { group } else { UNGROUPED }).or_default();
        if group.sketch.total() >= self.window {
            group.sketch.halve();
        }
        group.sketch.add(value);
        group.credit += group.merit(value, self.share);
        let keeps = group.credit >= 1.0;
        group.credit -= f64::from(keeps);
        keeps
    }

    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        match (&self.key, self.wrong_type) {
            (Some(key), Some(found)) if !self.has_number => Why::because(
                Cause::WrongType,
                format!("{} has type {found}, where this policy needs a number", plain(key)),
                "convert it before the sampler, with the attributes processor's convert action",
            ),
            (Some(key), _) if !self.has_number => missing_key(key, inquiry.survey, false),
            _ => Why::TooEarly,
        }
    }

    fn diagnose(&self, name: &str, survey: &Survey, warnings: &mut Vec<Warning>) {
        let missing = self
            .group_by
            .iter()
            .zip(&self.has_label)
            .find(|(_, has_label)| !**has_label && !self.groups.is_empty());
        if let Some(Why::Because(reason)) = missing.map(|(key, _)| missing_key(key, survey, false)) {
            let message = format!("policy {} cannot tell its groups apart", quoted(name));
            let warning = Warning::new("ungrouped", name, message).cause(reason.cause.name());
            warnings.push(warning.evidence(reason.evidence).help(reason.help));
        }
        if self.overflowed {
            let message = format!(
                "policy {} has reached its limit of {MAX_GROUPS} groups; the rest are ranked as one",
                quoted(name)
            );
            warnings
                .push(Warning::new("too_many_groups", name, message).help("group by keys with fewer values"));
        }
    }
}
