//! A pipeline's figures, as rows that any host can export, and as the JSON report.

use serde_json::{Map, Value, json};

use crate::{Severity, Warning};

/// The parts of the JSON report that gather the counters named after them.
const SECTIONS: [&str; 5] = ["spans", "data_points", "log_records", "batches", "traces"];

/// One figure. A name that ends in `_total` only ever grows; any other is a gauge.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    /// Such as `spans_received_total`, `spans_held` or `policy_matched_total`.
    pub name: String,
    /// Such as `processor` and `policy`.
    pub labels: Vec<(String, String)>,
    /// Counts are exact up to 2^53.
    pub value: f64,
}

impl Counter {
    /// The value of one label.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// `spans_received_total` is the field `received` of the section `spans`.
    fn field_of(&self, section: &str) -> Option<&str> {
        let field = self.name.strip_prefix(section)?.strip_prefix('_')?;
        Some(field.strip_suffix("_total").unwrap_or(field))
    }
}

/// What a pipeline has done so far, and what it has to say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The counts of each signal, each policy's figures, and what each processor counts.
    pub counters: Vec<Counter>,
    /// The warnings and notes that are active.
    pub warnings: Vec<Warning>,
}

impl Report {
    /// The sum of the counters with this name, whatever their labels.
    pub fn total(&self, name: &str) -> f64 {
        self.counters
            .iter()
            .filter(|counter| counter.name == name)
            .fold(0.0, |sum, counter| sum + counter.value)
    }

    /// The price table that calls were looked up in, if any were, as in `genai-prices 0.4.1 of 2026-12-21`.
    pub fn price_table(&self) -> Option<String> {
        let table = self.counters.iter().find(|own| own.name == "price_table_loaded" && own.value > 0.0)?;
        let date = table.label("date").filter(|date| !date.is_empty()).map(|date| format!(" of {date}"));
        Some(format!("{}{}", table.label("version")?, date.unwrap_or_default()))
    }

    /// The report as `--report` writes it.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.to_value())
    }

    pub(crate) fn to_value(&self) -> Value {
        let mut report = Map::new();
        for section in SECTIONS {
            report.insert(section.to_owned(), self.section(section).into());
        }
        let with = |severity| self.warnings.iter().filter(|w| w.severity == severity).collect::<Vec<_>>();
        let rows = self.counters.iter().map(|counter| {
            let labels: Map<_, _> = counter.labels.iter().map(|(k, v)| (k.clone(), json!(v))).collect();
            json!({"name": counter.name, "labels": labels, "value": number(counter.value)})
        });
        report.insert("policies".to_owned(), self.policies().into());
        report.insert("warnings".to_owned(), json!(with(Severity::Warning)));
        report.insert("notes".to_owned(), json!(with(Severity::Note)));
        report.insert("counters".to_owned(), rows.collect());
        report.into()
    }

    fn section(&self, section: &str) -> Map<String, Value> {
        let mut fields = Map::new();
        if section == "traces" {
            fields.extend(["decided", "kept"].map(|field| (field.to_owned(), json!(0))));
        }
        for counter in &self.counters {
            if let Some(field) = counter.field_of(section) {
                fields.insert(field.to_owned(), number(self.total(&counter.name)));
            }
        }
        fields
    }

    /// A policy's rows stand together, so a change of labels starts the next policy.
    fn policies(&self) -> Vec<Value> {
        let rows: Vec<_> = self.counters.iter().filter(|c| c.field_of("policy").is_some()).collect();
        let policies = rows.chunk_by(|a, b| a.labels == b.labels).filter_map(|rows| {
            let first = rows.first()?;
            let mut policy = Map::new();
            policy.insert("name".to_owned(), json!(first.label("policy")));
            policy.insert("processor".to_owned(), json!(first.label("processor")));
            for row in rows {
                policy.insert(row.field_of("policy")?.to_owned(), number(row.value));
            }
            Some(policy.into())
        });
        policies.collect()
    }
}

fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}

/// Where a processor writes its figures. Each row is labelled with the processor's id.
pub(crate) struct Counters<'r> {
    pub rows: &'r mut Vec<Counter>,
    pub processor: &'r str,
}

impl Counters<'_> {
    pub fn add(&mut self, name: &str, labels: &[(&str, &str)], count: u64) {
        self.add_real(name, labels, count as f64);
    }

    pub fn add_real(&mut self, name: &str, labels: &[(&str, &str)], value: f64) {
        let own = [("processor", self.processor)];
        let labels = own.iter().chain(labels).map(|&(key, value)| (key.to_owned(), value.to_owned()));
        self.rows.push(Counter { name: name.to_owned(), labels: labels.collect(), value });
    }
}
