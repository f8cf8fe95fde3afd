//! What a rule runs on: one item, and all that encloses it.

use super::store::Store;
use crate::otlp::{Arena, Attributes, Event, LogRecord, Metric, Resource, Scope, Span, Text, Timestamp};

/// What a condition is asked about.
#[derive(Clone, Copy, Default)]
pub struct View<'a> {
    pub resource: Option<&'a Resource<'a>>,
    pub resource_schema_url: Text<'a>,
    pub scope: Option<&'a Scope<'a>>,
    pub scope_schema_url: Text<'a>,
    pub span: Option<&'a Span<'a>>,
    pub metric: Option<&'a Metric<'a>>,
    pub log: Option<&'a LogRecord<'a>>,
    /// Which of the span's events, or of the metric's points.
    pub index: usize,
    pub now: Option<Timestamp>,
}

/// Conditions are lent what they read and statements what they edit, so that one evaluator serves both.
pub enum Slot<'s, T> {
    Absent,
    Read(&'s T),
    Write(&'s mut T),
}

impl<'s, T> Slot<'s, T> {
    fn reading(part: Option<&'s T>) -> Self {
        part.map_or(Self::Absent, Self::Read)
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&T> {
        match self {
            Self::Absent => None,
            Self::Read(part) => Some(part),
            Self::Write(part) => Some(part),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        if let Self::Write(part) = self { Some(part) } else { None }
    }
}

pub struct EvalContext<'s, 'a> {
    pub resource: Slot<'s, Resource<'a>>,
    pub resource_schema_url: Slot<'s, Text<'a>>,
    pub scope: Slot<'s, Scope<'a>>,
    pub scope_schema_url: Slot<'s, Text<'a>>,
    pub span: Slot<'s, Span<'a>>,
    pub metric: Slot<'s, Metric<'a>>,
    pub log: Slot<'s, LogRecord<'a>>,
    pub index: usize,
    pub now: Option<Timestamp>,
    /// Scratch space, which lasts for one item.
    pub cache: Attributes<'a>,
    /// Made by statements, to be added to the scope.
    pub new_metrics: Vec<Metric<'a>>,
    /// The metric is itself a new one. No more are made from it, or an unguarded copy would never end.
    pub is_new: bool,
    pub store: Store<'a>,
}

impl<'s, 'a> EvalContext<'s, 'a> {
    pub fn empty(arena: &'a Arena, now: Option<Timestamp>) -> Self {
        Self {
            resource: Slot::Absent,
            resource_schema_url: Slot::Absent,
            scope: Slot::Absent,
            scope_schema_url: Slot::Absent,
            span: Slot::Absent,
            metric: Slot::Absent,
            log: Slot::Absent,
            index: 0,
            now,
            cache: Attributes::default(),
            new_metrics: Vec::new(),
            is_new: false,
            store: Store(arena),
        }
    }

    pub fn reading(view: &'s View<'a>, arena: &'a Arena) -> Self {
        Self {
            resource: Slot::reading(view.resource),
            resource_schema_url: Slot::Read(&view.resource_schema_url),
            scope: Slot::reading(view.scope),
            scope_schema_url: Slot::Read(&view.scope_schema_url),
            span: Slot::reading(view.span),
            metric: Slot::reading(view.metric),
            log: Slot::reading(view.log),
            index: view.index,
            ..Self::empty(arena, view.now)
        }
    }

    pub fn event(&self) -> Option<&Event<'a>> {
        self.span.get()?.events.get(self.index)
    }

    pub fn event_mut(&mut self) -> Option<&mut Event<'a>> {
        self.span.get_mut()?.events.get_mut(self.index)
    }
}
