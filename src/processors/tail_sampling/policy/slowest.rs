//! `slowest`: the slowest few percent of each group, with no threshold to guess.
//!
//! A trace is ranked among those that were decided before it and those that wait with it. With the earlier
//! ones alone, nearly all of a slow burst would be kept.

use super::super::sketch::Sketch;
use super::evidence::missing_key;
use super::group_by::GroupBy;
use super::{
    Candidate, Explain, Inquiry, MissCause, Occasion, Policy, PolicyBuilder, SeenAttributes, Slot,
    SpanOrigin, TraceSummary, Vote, Why,
};
use crate::config::Node;
use crate::otlp::Span;
use crate::processors::{Access, Key};
use crate::wording::plain;
use crate::{ConfigError, Warning};

struct Slowest {
    share: f64,
    /// None for the trace's duration.
    key: Option<String>,
    slot: Slot,
    window: f64,
    groups: GroupBy<Ranking>,
    /// Where each waiting trace is in the rankings, by its handle.
    waiting: Vec<Option<Ranked>>,
    wrong_type: Option<&'static str>,
    has_number: bool,
}

#[derive(Default)]
struct Ranking {
    decided: Sketch,
    /// Without a root, and with one. An unfinished run is no measure for a finished one.
    waiting: [Sketch; 2],
    /// Traces that tie at the threshold each earn part of a keep.
    credit: f64,
}

#[derive(Clone, Copy)]
struct Ranked {
    value: f64,
    group: u16,
    has_root: bool,
}

pub fn build(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    builder.needs.previews = true;
    node.table(|table| {
        let percent: &Node = table.required("percent")?;
        let share = Some(percent.read::<f64>()? / 100.0).filter(|share| *share > 0.0 && *share <= 1.0);
        let key: Option<&Node> = table.optional("key")?;
        if let Some(key) = key {
            builder.setup.uses(key, Access::Reads, Key::Named(key.read()?));
        }
        Ok(Box::new(Slowest {
            share: share.ok_or_else(|| percent.expected("a number above 0, up to 100"))?,
            key: key.map(Node::read).transpose()?,
            slot: builder.slot(),
            window: f64::from(table.or::<u32>("window", 2000)?.max(100)),
            groups: GroupBy::read(table, builder)?,
            waiting: Vec::new(),
            wrong_type: None,
            has_number: false,
        }) as _)
    })
}

impl Slowest {
    fn value(&self, summary: &TraceSummary) -> Option<f64> {
        if self.key.is_some() { summary.number(self.slot) } else { Some(summary.seconds()) }
    }

    fn waiting_like(&mut self, ranked: Ranked) -> Option<&mut Sketch> {
        self.groups.get_mut(ranked.group.into())?.waiting.get_mut(usize::from(ranked.has_root))
    }
}

impl Ranking {
    /// How much of a keep `value` earns, from 0 to 1, once it is among the decided.
    fn merit(&self, value: f64, has_root: bool, share: f64) -> f64 {
        let (mut above, mut tied, mut total) = (0.0, 0.0, 0.0);
        for sketch in self.waiting.get(usize::from(has_root)).into_iter().chain([&self.decided]) {
            let rank = sketch.rank(value);
            (above, tied, total) = (above + rank.0, tied + rank.1, total + sketch.total());
        }
        match (above, tied) {
            // The slowest so far, which is all there is to go by in a new group.
            (0.0, ..=1.0) => 1.0,
            _ => ((share * total - above) / tied).clamp(0.0, 1.0),
        }
    }
}

impl Policy for Slowest {
    fn observe(&mut self, span: &Span<'_>, origin: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        if let Some(key) = &self.key {
            // With a key, the group is that of a span that has it: the model server, not its client.
            let Some(value) = span.attributes.get(key).or_else(|| origin.resource.attributes.get(key)) else {
                return;
            };
            let Some(number) = value.as_number().filter(|number| !number.is_nan()) else {
                self.wrong_type = Some(value.type_name());
                return;
            };
            self.has_number = true;
            summary.fold(self.slot, number, f64::max);
        }
        self.groups.observe(span, origin, summary);
    }

    fn preview(&mut self, trace: &Candidate<'_>, will_be_asked: bool) {
        let index = trace.handle.index();
        if let Some(old) = self.waiting.get_mut(index).and_then(Option::take) {
            self.waiting_like(old).into_iter().for_each(|sketch| sketch.remove(old.value));
        }
        let Some(value) = self.value(trace.summary).filter(|_| will_be_asked) else { return };
        let new =
            Ranked { value, group: self.groups.enter(trace.whole) as u16, has_root: trace.whole.has_root };
        self.waiting_like(new).into_iter().for_each(|sketch| sketch.add(value));
        self.waiting.resize(self.waiting.len().max(index + 1), None);
        self.waiting.get_mut(index).into_iter().for_each(|place| *place = Some(new));
    }

    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        let Some(value) = self.value(trace.summary) else { return Vote::Never };
        // Its rank is not known until its wait is over.
        if trace.occasion == Occasion::Waiting {
            return Vote::Unlucky;
        }
        let merit = |ranking: &Ranking| ranking.merit(value, trace.whole.has_root, self.share);
        Vote::certain(self.groups.find(trace.whole).is_none_or(|ranking| merit(ranking) >= 0.5))
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        let Some(value) = self.value(trace.summary) else { return Vote::Never };
        let group = self.groups.enter(trace.whole);
        let Some(ranking) = self.groups.get_mut(group) else { return Vote::Never };
        if ranking.decided.total() >= self.window {
            ranking.decided.halve();
        }
        ranking.decided.add(value);
        ranking.credit += ranking.merit(value, trace.whole.has_root, self.share);
        let keeps = ranking.credit >= 1.0;
        ranking.credit -= f64::from(keeps);
        Vote::certain(keeps)
    }
}

impl Explain for Slowest {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        match (&self.key, self.wrong_type) {
            (Some(key), Some(found)) if !self.has_number => Why::because(
                MissCause::WrongType,
                format!("{} has type {found}, where this policy needs a number", plain(key)),
                "convert it before the sampler, with the attributes processor's convert action",
            ),
            (Some(key), _) if !self.has_number => missing_key(key, inquiry.seen, false),
            _ => Why::TooEarly,
        }
    }

    fn diagnose(&self, name: &str, seen: &SeenAttributes, warnings: &mut Vec<Warning>) {
        self.groups.diagnose(name, seen, warnings);
    }
}
