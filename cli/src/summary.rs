//! What a run did, for people: the books, what changed, what each sampler kept, the warnings.

use spansieve::{Counter, Report, Severity};

use crate::table::Align::{Left, Right};
use crate::table::Table;
use crate::terminal::{ERROR, FAINT, PLAIN, STRONG, WARNING, count, counted, percent, plain, warning_text};

pub const BOOKS: [&str; 3] = ["spans", "data_points", "log_records"];
const ENTRIES: [&str; 6] = ["received", "added", "emitted", "sampled_out", "filtered", "failed"];

/// `--report` has them all.
const MAX_CHANGES_A_PROCESSOR: usize = 8;

const BAR_CELLS: usize = 12;

/// Paragraphs with blank lines between them, ending in a newline.
pub fn render(report: &Report) -> String {
    let processors = (report.counters.chunk_by(|a, b| a.label("processor") == b.label("processor")))
        .filter_map(|rows| Some(Rows { name: rows.first()?.label("processor")?, rows }));
    let (samplers, others): (Vec<_>, Vec<_>) = processors.partition(Rows::is_sampler);

    let mut paragraphs = Vec::from_iter(books(report));
    paragraphs.extend(changes(&others));
    let samplers = samplers.iter().filter(|sampler| sampler.get("policy_evaluated_total") > 0.0);
    paragraphs.extend(samplers.map(|sampler| sampling(sampler, report)));
    // Warnings come last, where the eye is.
    for severity in [Severity::Note, Severity::Warning] {
        paragraphs.extend(report.warnings.iter().filter(|w| w.severity == severity).map(warning_text));
    }
    paragraphs.join("\n")
}

/// The counters of one processor or policy.
struct Rows<'r> {
    name: &'r str,
    rows: &'r [Counter],
}

impl Rows<'_> {
    fn get(&self, name: &str) -> f64 {
        self.rows.iter().filter(|row| row.name == name).map(|row| row.value).sum()
    }

    fn is_sampler(&self) -> bool {
        self.rows.iter().any(|row| row.label("policy").is_some())
    }

    fn policies(&self) -> impl Iterator<Item = Rows<'_>> {
        (self.rows.chunk_by(|a, b| a.label("policy") == b.label("policy")))
            .filter_map(|rows| Some(Rows { name: rows.first()?.label("policy")?, rows }))
    }
}

fn books(report: &Report) -> Option<String> {
    let figure = |items: &str, entry: &str| report.total(&format!("{items}_{entry}_total"));
    let books: Vec<_> =
        BOOKS.into_iter().filter(|items| ENTRIES.iter().any(|e| figure(items, e) > 0.0)).collect();
    if books.is_empty() {
        return None;
    }
    let entries = ENTRIES.into_iter().filter(|&entry| entry != "added" || figure("data_points", entry) > 0.0);
    let titles: Vec<_> = entries.clone().map(words).collect();
    let columns = [("", Left)].into_iter().chain(titles.iter().map(|title| (title.as_str(), Right)));
    let mut table = Table::new(&columns.collect::<Vec<_>>());
    for items in books {
        let style = if figure(items, "failed") > 0.0 { ERROR } else { PLAIN };
        let figures = entries.clone().map(|entry| count(figure(items, entry)));
        table.styled_row(style, [words(items)].into_iter().chain(figures));
    }
    Some(table.to_string())
}

/// Processors name their counters to be read out: `keys_renamed_total` is "391 keys renamed".
fn changes(processors: &[Rows<'_>]) -> Option<String> {
    let mut table = Table::new(&[("", Left), ("", Right), ("", Left)]);
    let mut has_rows = false;
    for processor in processors {
        let changes: Vec<_> =
            processor.rows.iter().filter(|row| row.value > 0.0 && row.name.ends_with("_total")).collect();
        for (index, row) in changes.iter().take(MAX_CHANGES_A_PROCESSOR).enumerate() {
            let name = if index == 0 { processor.name } else { "" };
            let value = if row.value.fract() == 0.0 { count(row.value) } else { format!("{:.4}", row.value) };
            table.row([name, &value, &describe(row)]);
            has_rows = true;
        }
        if let Some(more @ 1..) = changes.len().checked_sub(MAX_CHANGES_A_PROCESSOR) {
            table.styled_row(FAINT, ["", "", &format!("and {more} more, which --report lists")]);
        }
    }
    has_rows.then(|| format!("{STRONG}What changed{STRONG:#}\n{table}"))
}

fn describe(row: &Counter) -> String {
    let what = words(row.name.trim_start_matches("genai_").trim_end_matches("_total"));
    match row.label("from").zip(row.label("to")) {
        Some((from, to)) if from == to => return format!("{what}: the value of {from}"),
        Some((from, to)) => return format!("{what}: {from} → {to}"),
        None => {}
    }
    let labels = row.labels.iter().filter(|(key, _)| key != "processor");
    let details = labels.map(|(_, value)| value.as_str()).collect::<Vec<_>>().join(", ");
    if details.is_empty() { what } else { format!("{what}: {details}") }
}

fn headline(sampler: &Rows<'_>, kept: f64, seen: f64, noun: &str) -> String {
    let verb =
        if sampler.get("sampler_dry_run") > 0.0 { "is on a dry run, and would have kept" } else { "kept" };
    let (name, share) = (plain(sampler.name), percent(kept, seen));
    let seen = counted(seen, noun, &format!("{noun}s"));
    format!("{STRONG}{name} {verb} {} of {seen} ({share}){STRONG:#}\n", count(kept))
}

fn sampling(sampler: &Rows<'_>, report: &Report) -> String {
    let get = |name| sampler.get(name);
    if get("traces_decided_total") == 0.0 {
        // `probabilistic_sampler` judges spans and log records, and is its own one policy.
        return headline(sampler, get("policy_matched_total"), get("policy_evaluated_total"), "item");
    }
    let mut text = headline(sampler, get("traces_kept_total"), get("traces_decided_total"), "trace");
    if get("traces_slowest") > 0.0 {
        let (survived, slowest) = (count(get("traces_slowest_kept")), count(get("traces_slowest")));
        text += &format!("  Of the slowest 5% of traces, {survived} of {slowest} survived.\n");
    }
    format!("{text}\n{}", policy_table(sampler, report))
}

fn policy_table(sampler: &Rows<'_>, report: &Report) -> Table {
    let mut table = Table::new(&[
        ("policy", Left),
        ("matched", Right),
        ("", Left),
        ("", Right),
        ("kept by it alone", Right),
        ("share of bytes", Right),
        ("", Left),
    ]);
    for policy in sampler.policies() {
        let is_zero_kept = (report.warnings.iter())
            .any(|w| w.severity == Severity::Warning && w.code == "zero_kept" && w.subject == policy.name);
        let (style, remark) = match (is_zero_kept, policy.get("policy_shadow"), policy.get("policy_drops")) {
            (true, _, 0.0) => (WARNING, "← keeps nothing"),
            (_, 1.0, _) => (FAINT, "shadow: decides nothing"),
            (_, _, 1.0) => (PLAIN, "drops what it matches"),
            _ => (PLAIN, ""),
        };
        let (matched, evaluated) = (policy.get("policy_matched_total"), policy.get("policy_evaluated_total"));
        let bytes = percent(policy.get("policy_kept_bytes_total"), sampler.get("traces_decided_bytes_total"));
        let alone = count(policy.get("policy_kept_alone_total"));
        let (bar, share) = (bar(matched, evaluated), percent(matched, evaluated));
        table.styled_row(style, [policy.name, &count(matched), &bar, &share, &alone, &bytes, remark]);
    }
    table
}

/// Anything at all fills one cell, so that only nothing looks like nothing.
fn bar(part: f64, whole: f64) -> String {
    let filled =
        ((part / whole * BAR_CELLS as f64).round() as usize).clamp(usize::from(part > 0.0), BAR_CELLS);
    "█".repeat(filled) + &"·".repeat(BAR_CELLS - filled)
}

fn words(name: &str) -> String {
    name.replace("_usd", " in USD").replace('_', " ")
}
