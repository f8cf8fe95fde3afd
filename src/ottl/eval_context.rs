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
pub enum ItemSlot<'s, T> {
    Absent,
    Read(&'s T),
    Write(&'s mut T),
}

impl<'s, T> ItemSlot<'s, T> {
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
    pub resource: ItemSlot<'s, Resource<'a>>,
    pub resource_schema_url: ItemSlot<'s, Text<'a>>,
    pub scope: ItemSlot<'s, Scope<'a>>,
    pub scope_schema_url: ItemSlot<'s, Text<'a>>,
    pub span: ItemSlot<'s, Span<'a>>,
    pub metric: ItemSlot<'s, Metric<'a>>,
    pub log: ItemSlot<'s, LogRecord<'a>>,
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
            resource: ItemSlot::Absent,
            resource_schema_url: ItemSlot::Absent,
            scope: ItemSlot::Absent,
            scope_schema_url: ItemSlot::Absent,
            span: ItemSlot::Absent,
            metric: ItemSlot::Absent,
            log: ItemSlot::Absent,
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
            resource: ItemSlot::reading(view.resource),
            resource_schema_url: ItemSlot::Read(&view.resource_schema_url),
            scope: ItemSlot::reading(view.scope),
            scope_schema_url: ItemSlot::Read(&view.scope_schema_url),
            span: ItemSlot::reading(view.span),
            metric: ItemSlot::reading(view.metric),
            log: ItemSlot::reading(view.log),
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
