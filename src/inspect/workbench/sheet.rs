//! All that a span says, as text to compare.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::inspect::names::name;
use crate::inspect::values::shown;
use crate::otlp::{Attributes, Resource, Scope, Span, Value};

const LONGEST_VALUE_BYTES: usize = 20_000;
const MAX_ROWS: usize = 2000;
const MAX_EVENTS: usize = 200;

const KINDS: [&str; 6] = ["unspecified", "internal", "server", "client", "producer", "consumer"];
const STATUSES: [&str; 3] = ["unset", "ok", "error"];

type Rows = BTreeMap<String, String>;

/// Rows under titles, in the order to show them.
#[derive(Default)]
pub struct Sheet(Vec<(String, Rows)>);

#[derive(Serialize)]
pub struct Section {
    title: String,
    rows: Vec<Change>,
}

#[derive(Default, Serialize)]
struct Change {
    key: String,
    before: Option<String>,
    after: Option<String>,
}

impl Sheet {
    pub fn of(span: &Span<'_>, scope: &Scope<'_>, resource: &Resource<'_>) -> Self {
        let word = |words: &[&str], number: i32| {
            words.get(number as usize).map_or_else(|| number.to_string(), |word| (*word).to_owned())
        };
        let fields = [
            ("name", span.name.to_string()),
            ("span id", span.span_id.to_string()),
            ("kind", word(&KINDS, span.kind.0)),
            ("status", word(&STATUSES, span.status.code.0)),
            ("status message", span.status.message.to_string()),
            ("trace state", span.trace_state.to_string()),
            ("scope", scope.name.to_string()),
        ];
        let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
        let mut sections = vec![
            ("Attributes".to_owned(), rows(&span.attributes)),
            ("Span".to_owned(), fields.map(|(key, value)| (key.to_owned(), shortened(value))).collect()),
        ];
        // An event is known by its time and name, which outlast the removal of others.
        let mut seen = BTreeMap::<_, u32>::new();
        for event in span.events.iter().take(MAX_EVENTS) {
            let seconds = event.time.since(span.start_time).as_secs_f64();
            let title = format!("Event {} at {seconds:.3} s", &*name(event.name));
            let turn = seen.entry(title.clone()).or_default();
            *turn += 1;
            let mut rows = rows(&event.attributes);
            rows.insert("(name)".to_owned(), shortened(event.name.to_string()));
            sections.push((if *turn == 1 { title } else { format!("{title} ({turn})") }, rows));
        }
        sections.push(("Resource".to_owned(), rows(&resource.attributes)));
        Self(sections)
    }

    pub fn beside(self, after: Self) -> Vec<Section> {
        let mut pairs: Vec<_> = self.0.into_iter().map(|(title, rows)| (title, rows, Rows::new())).collect();
        for (title, rows) in after.0 {
            match pairs.iter_mut().find(|(own, ..)| *own == title) {
                Some((.., after)) => *after = rows,
                None => pairs.push((title, Rows::new(), rows)),
            }
        }
        pairs
            .into_iter()
            .map(|(title, before, after)| Section { title, rows: changes(before, after) })
            .collect()
    }
}

fn changes(before: Rows, mut after: Rows) -> Vec<Change> {
    let old =
        before.into_iter().map(|(key, value)| Change { after: after.remove(&key), before: Some(value), key });
    let mut changes: Vec<_> = old.collect();
    changes.extend(after.into_iter().map(|(key, value)| Change { key, before: None, after: Some(value) }));
    changes.sort_by(|a, b| a.key.cmp(&b.key));
    changes
}

/// Strings are quoted, so that `"5"` becoming `5` shows.
fn rows(attributes: &Attributes<'_>) -> Rows {
    let text = |value| match value {
        Value::Str(text) => format!("\"{text}\""),
        other => shown(other),
    };
    let mut rows: Rows = attributes
        .iter()
        .take(MAX_ROWS)
        .map(|(key, value)| (key.to_string(), shortened(text(value))))
        .collect();
    if attributes.len() > MAX_ROWS {
        rows.insert("(not shown)".to_owned(), format!("{} more", attributes.len() - MAX_ROWS));
    }
    rows
}

fn shortened(mut text: String) -> String {
    let length = text.len();
    if length > LONGEST_VALUE_BYTES {
        text.truncate(text.floor_char_boundary(LONGEST_VALUE_BYTES));
        text += &format!("… ({length} bytes in all)");
    }
    text
}
