//! An export request. All three signals group their items by resource and then by scope.

use super::field::{Limits, Message, message};
use super::{Attributes, LogRecord, Malformed, Metric, Signal, Span, Text, Timestamp, split};

/// A span, a metric or a log record.
pub trait Item<'a>: Message<'a> {
    /// What the counts count: one, but a metric's data points.
    fn count(&self) -> usize {
        1
    }

    /// The number of its own attributes, and of the events or data points under them.
    fn breadth(&self) -> (usize, usize) {
        (0, 0)
    }

    /// When it, or each of its points, happened.
    fn times(&self, each: &mut impl FnMut(Timestamp));
}

#[derive(Clone, Debug)]
pub enum Batch<'a> {
    Traces(Groups<'a, Span<'a>>),
    Metrics(Groups<'a, Metric<'a>>),
    Logs(Groups<'a, LogRecord<'a>>),
}

message! {
    pub struct Groups<'a, T> {
        1 => resources: Vec<ResourceGroup<'a, T>>,
    }
    LENGTH_BYTES = 3
}

message! {
    pub struct ResourceGroup<'a, T> {
        1 => resource: Resource<'a>,
        /// Field 1000 is what OTLP called instrumentation libraries until 2022. Its layout is the same.
        2 | 1000 => scopes: Vec<ScopeGroup<'a, T>>,
        3 => schema_url: Text<'a>,
    }
    LENGTH_BYTES = 3
}

message! {
    pub struct ScopeGroup<'a, T> {
        1 => scope: Scope<'a>,
        2 => items: Vec<T>,
        3 => schema_url: Text<'a>,
    }
    LENGTH_BYTES = 3
}

message! {
    pub struct Resource<'a> {
        1 => attributes: Attributes<'a>,
        2 => dropped_attributes_count: u32,
    }
    LENGTH_BYTES = 2
}

message! {
    pub struct Scope<'a> {
        1 => name: Text<'a>,
        2 => version: Text<'a>,
        3 => attributes: Attributes<'a>,
        4 => dropped_attributes_count: u32,
    }
    LENGTH_BYTES = 1
}

/// Evaluates `$body` with `$groups` bound to the [`Groups`] of any signal.
macro_rules! with_groups {
    ($batch:expr, $groups:ident => $body:expr) => {
        match $batch {
            $crate::otlp::Batch::Traces($groups) => $body,
            $crate::otlp::Batch::Metrics($groups) => $body,
            $crate::otlp::Batch::Logs($groups) => $body,
        }
    };
}
pub(crate) use with_groups;

/// A rule can look through a resource's attributes for each span under it, and a span's for each event.
const MAX_INHERITED_ATTRIBUTES: u64 = 100_000_000;

/// A request as protobuf, and the number of items that the counts count in it.
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub count: u64,
}

impl<'a> Batch<'a> {
    /// Checks the whole request, so that nothing later can find it malformed.
    pub fn decode(signal: Signal, bytes: &'a [u8]) -> Result<Self, Malformed> {
        let limits = &mut Limits::for_input(bytes.len());
        let batch = match signal {
            Signal::Traces => Self::Traces(Groups::decode(bytes, limits)?),
            Signal::Metrics => Self::Metrics(Groups::decode(bytes, limits)?),
            Signal::Logs => Self::Logs(Groups::decode(bytes, limits)?),
        };
        if with_groups!(&batch, groups => groups.inherited_attributes()) > MAX_INHERITED_ATTRIBUTES {
            return Err(Malformed::past_limit(
                "attributes, counted again for each span, event or point under them, pass the limit of 100 million",
            ));
        }
        Ok(batch)
    }

    /// As many requests as it takes to keep each within `max_bytes`, and none for an empty batch.
    pub fn encode(self, expected_bytes: usize, max_bytes: usize) -> Vec<Encoded> {
        with_groups!(self, groups => split::encode(groups, expected_bytes, max_bytes))
    }

    pub fn signal(&self) -> Signal {
        match self {
            Self::Traces(_) => Signal::Traces,
            Self::Metrics(_) => Signal::Metrics,
            Self::Logs(_) => Signal::Logs,
        }
    }

    /// The number of spans, data points or log records.
    pub fn count(&self) -> u64 {
        with_groups!(self, groups => groups.count())
    }

    /// The lower of two middle times, so that one of a pair cannot drag a clock into the future.
    pub fn median_time(&self) -> Option<Timestamp> {
        let mut times = Vec::new();
        let mut add = |time: Timestamp| times.extend(time.is_known().then_some(time));
        with_groups!(self, groups => groups.items().for_each(|item| item.times(&mut add)));
        let middle = times.len().checked_sub(1)? / 2;
        Some(*times.select_nth_unstable(middle).1)
    }
}

impl<'a, T: Item<'a>> Groups<'a, T> {
    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.resources.iter().flat_map(|group| &group.scopes).flat_map(|group| &group.items)
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.resources.iter_mut().flat_map(|group| &mut group.scopes).flat_map(|group| &mut group.items)
    }

    /// Each scope's items, beside their resource and scope.
    pub fn for_each_scope(&mut self, mut each: impl FnMut(&mut Resource<'a>, &mut Scope<'a>, &mut Vec<T>)) {
        for ResourceGroup { resource, scopes, .. } in &mut self.resources {
            for group in scopes {
                each(resource, &mut group.scope, &mut group.items);
            }
        }
    }

    fn inherited_attributes(&self) -> u64 {
        let of_scope = |resource: &Resource<'_>, group: &ScopeGroup<'a, T>| {
            let shared = (resource.attributes.len() + group.scope.attributes.len()) as u64;
            let of_item = |(own, parts): (usize, usize)| shared + (shared + own as u64) * parts as u64;
            shared + group.items.iter().map(Item::breadth).map(of_item).sum::<u64>()
        };
        let scopes = self
            .resources
            .iter()
            .flat_map(|group| group.scopes.iter().map(|own| of_scope(&group.resource, own)));
        scopes.sum()
    }

    pub fn remove_empty_groups(&mut self) {
        self.resources.retain_mut(|group| {
            group.scopes.retain(|group| !group.items.is_empty());
            !group.scopes.is_empty()
        });
    }

    pub fn count(&self) -> u64 {
        self.items().map(|item| item.count() as u64).sum()
    }
}

impl<'a, T> ResourceGroup<'a, T> {
    /// This group without its scopes.
    pub fn shell(&self) -> Self {
        let Self { resource, schema_url, rest, .. } = self;
        Self { resource: resource.clone(), scopes: Vec::new(), schema_url, rest: rest.clone() }
    }
}

impl<'a, T> ScopeGroup<'a, T> {
    /// This group without its items.
    pub fn shell(&self) -> Self {
        let Self { scope, schema_url, rest, .. } = self;
        Self { scope: scope.clone(), items: Vec::new(), schema_url, rest: rest.clone() }
    }
}
