//! A span before and after the config, side by side.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde::Serialize;

use super::fields::{self, FieldVisitor, SpanPart, written};
use super::input::SpanInGroup;
use crate::Timestamp;
use crate::hash::{IndexMap, Seed};
use crate::inspect::names::name;
use crate::otlp::Value;

const MAX_VALUE_BYTES: usize = 20_000;
/// Of each section's rows, and of the sections, this many that change are shown, and this many others.
const MAX_ROWS: usize = 2000;
const MAX_SECTIONS: usize = 200;

type SheetRows = BTreeMap<String, String>;

/// A span's fields under titles, in the order to show them.
pub struct Sheet {
    span_start: Timestamp,
    sections: IndexMap<String, SheetRows>,
    /// How many parts have had each title.
    titles: BTreeMap<String, u32>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SpanComparison {
    sections: Vec<ComparedSection>,
    sections_left_out: usize,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct ComparedSection {
    title: String,
    rows: Vec<Change>,
    rows_left_out: usize,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct Change {
    key: String,
    before: Option<String>,
    after: Option<String>,
    /// Of the whole values, which may be longer than what is shown.
    differs: bool,
}

impl Sheet {
    pub fn of(found: SpanInGroup<'_, '_>, seed: Seed) -> Self {
        let sections = seed.index_map();
        let mut sheet = Self { span_start: found.span.start_time, sections, titles: BTreeMap::new() };
        fields::visit(found, &mut sheet);
        sheet
    }

    /// With no `after`, the span was lost before any processor had finished with it.
    pub fn beside(self, after: Option<Self>) -> SpanComparison {
        let mut after = after.map(|after| after.sections).unwrap_or_else(|| self.sections.clone());
        let mut sections = Vec::new();
        for (title, before) in self.sections {
            let after = after.get_mut(&title).map(std::mem::take).unwrap_or_default();
            sections.push(ComparedSection::of(title, before, after));
        }
        sections.extend(
            after.into_iter().map(|(title, rows)| ComparedSection::of(title, SheetRows::new(), rows)),
        );
        sections.retain(|section| !section.rows.is_empty());
        let differs = |section: &ComparedSection| section.rows.iter().any(|row| row.differs);
        let sections_left_out = limit(&mut sections, MAX_SECTIONS, differs);
        SpanComparison { sections, sections_left_out }
    }

    fn add(&mut self, key: String, value: String) {
        if let Some((_, rows)) = self.sections.last_mut() {
            // A key that stands twice shows both of its values.
            rows.entry(key).and_modify(|first| first.extend(["\n", &value])).or_insert(value);
        }
    }
}

impl FieldVisitor for Sheet {
    /// An event or a link is known by what outlasts the removal of others, and not by its place.
    fn part(&mut self, part: SpanPart<'_, '_>) {
        let title = match part {
            SpanPart::Attributes => "Attributes".to_owned(),
            SpanPart::Span => "Span".to_owned(),
            SpanPart::Event(event) => {
                let seconds = event.time.since(self.span_start).as_secs_f64();
                format!("Event {} at {seconds:.3} s", &*name(event.name))
            }
            SpanPart::Link(span_id) => format!("Link to {span_id}"),
            SpanPart::Scope => "Scope".to_owned(),
            SpanPart::Resource => "Resource".to_owned(),
        };
        let turn = self.titles.entry(title.clone()).or_default();
        *turn += 1;
        self.sections.insert(if *turn == 1 { title } else { format!("{title} ({turn})") }, SheetRows::new());
    }

    /// Strings are quoted, so that `"5"` becoming `5` shows.
    fn attribute(&mut self, key: &[u8], value: Value<'_>) {
        let value = match value {
            Value::Str(text) => format!("\"{text}\""),
            other => written(other),
        };
        self.add(key.as_bstr().to_string(), value);
    }

    fn property(&mut self, name: &str, value: &[u8]) {
        self.add(name.to_owned(), value.as_bstr().to_string());
    }
}

impl ComparedSection {
    fn of(title: String, before: SheetRows, mut after: SheetRows) -> Self {
        let old = before.into_iter().map(|(key, value)| {
            let after = after.remove(&key);
            Change::new(key, Some(value), after)
        });
        let mut rows: Vec<_> = old.collect();
        rows.extend(after.into_iter().map(|(key, value)| Change::new(key, None, Some(value))));
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        let rows_left_out = limit(&mut rows, MAX_ROWS, |row| row.differs);
        Self { title, rows, rows_left_out }
    }
}

impl Change {
    fn new(key: String, before: Option<String>, after: Option<String>) -> Self {
        Self { key, differs: before != after, before: before.map(shortened), after: after.map(shortened) }
    }
}

/// Keeps the first `max` items that differ and the first `max` that do not, so that a change is never
/// hidden behind what stays the same. Returns how many were left out.
fn limit<T>(items: &mut Vec<T>, max: usize, differs: impl Fn(&T) -> bool) -> usize {
    let (all, mut changed, mut same) = (items.len(), 0, 0);
    items.retain(|item| {
        let count = if differs(item) { &mut changed } else { &mut same };
        *count += 1;
        *count <= max
    });
    all - items.len()
}

fn shortened(mut text: String) -> String {
    let length = text.len();
    if length > MAX_VALUE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_VALUE_BYTES));
        text += &format!("… ({length} bytes in all)");
    }
    text
}
