//! What a run did, for people: the counts, what changed, what each sampler kept, the warnings.

use std::collections::BTreeMap;

use indicatif::DecimalBytes;
use spansieve::{Counter, Report, Severity};

use crate::table::Align::{Left, Right};
use crate::table::Table;
use crate::terminal::{ERROR, FAINT, PLAIN, STRONG, WARNING, count, counted, percent, plain, warning_text};

const ITEMS: [&str; 3] = ["spans", "data_points", "log_records"];
const ENTRIES: [&str; 6] = ["received", "added", "emitted", "sampled_out", "filtered", "failed"];

/// `--report` has them all.
const MAX_CHANGES_A_PROCESSOR: usize = 8;
const MAX_GROUPS: usize = 10;

const BAR_CELLS: usize = 12;

/// Paragraphs with blank lines between them, ending in a newline.
pub fn render(report: &Report) -> String {
    paragraphs(report, true).join("\n")
}

/// Without what changed and without notes, for when findings follow that have them.
#[cfg(feature = "listen")]
pub fn render_briefly(report: &Report) -> String {
    paragraphs(report, false).join("\n")
}

fn paragraphs(report: &Report, in_full: bool) -> Vec<String> {
    let processors = (report.counters.chunk_by(|a, b| a.label("processor") == b.label("processor")))
        .filter_map(|rows| Some(SummaryRows { name: rows.first()?.label("processor")?, rows }));
    let (samplers, others): (Vec<_>, Vec<_>) = processors.partition(SummaryRows::is_sampler);

    let mut paragraphs = Vec::from_iter(counts(report));
    paragraphs.extend(sizes(report));
    paragraphs.extend(changes(&others).filter(|_| in_full));
    let price_table = report.price_table().filter(|_| in_full);
    paragraphs.extend(price_table.map(|table| format!("  {FAINT}List prices are from {table}.{FAINT:#}\n")));
    let samplers = samplers.iter().filter(|sampler| sampler.get("policy_evaluated_total") > 0.0);
    paragraphs.extend(samplers.map(|sampler| sampling(sampler, report)));
    // Warnings come last, where the eye is.
    for severity in in_full.then_some(Severity::Note).into_iter().chain([Severity::Warning]) {
        paragraphs.extend(report.warnings.iter().filter(|w| w.severity == severity).map(warning_text));
    }
    paragraphs
}

/// The spans, data points and log records that were lost because a processor failed on their batch.
pub fn failed_items(report: &Report) -> u64 {
    ITEMS.iter().map(|items| report.total(&format!("{items}_failed_total")) as u64).sum()
}

/// The counters of one processor or policy.
struct SummaryRows<'r> {
    name: &'r str,
    rows: &'r [Counter],
}

impl SummaryRows<'_> {
    fn get(&self, name: &str) -> f64 {
        self.rows.iter().filter(|row| row.name == name).map(|row| row.value).sum()
    }

    fn is_sampler(&self) -> bool {
        self.rows.iter().any(|row| row.label("policy").is_some())
    }

    fn policies(&self) -> impl Iterator<Item = SummaryRows<'_>> {
        (self.rows.chunk_by(|a, b| a.label("policy") == b.label("policy")))
            .filter_map(|rows| Some(SummaryRows { name: rows.first()?.label("policy")?, rows }))
    }
}

fn counts(report: &Report) -> Option<String> {
    let figure = |items: &str, entry: &str| report.total(&format!("{items}_{entry}_total"));
    let present: Vec<_> =
        ITEMS.into_iter().filter(|items| ENTRIES.iter().any(|e| figure(items, e) > 0.0)).collect();
    if present.is_empty() {
        return None;
    }
    let entries = ENTRIES.into_iter().filter(|&entry| entry != "added" || figure("data_points", entry) > 0.0);
    let titles: Vec<_> = entries.clone().map(words).collect();
    let columns = [("", Left)].into_iter().chain(titles.iter().map(|title| (title.as_str(), Right)));
    let mut table = Table::new(&columns.collect::<Vec<_>>());
    for items in present {
        let style = if figure(items, "failed") > 0.0 { ERROR } else { PLAIN };
        let figures = entries.clone().map(|entry| count(figure(items, entry)));
        table.styled_row(style, [words(items)].into_iter().chain(figures));
    }
    Some(table.to_string())
}

/// The savings need not add up, since processors also add attributes.
fn sizes(report: &Report) -> Option<String> {
    let titles = ["in", "out", "", "saved by redaction", "saved by sampling"].map(|title| (title, Right));
    let mut table = Table::new(&[&[("as protobuf", Left)][..], &titles].concat());
    for items in ITEMS {
        let figures = ["received", "emitted", "redacted", "sampled_out"]
            .map(|entry| report.total(&format!("{items}_{entry}_bytes_total")));
        let [received, emitted, ..] = figures;
        if received > 0.0 {
            let share = if emitted > received {
                format!("{:.0}%", 100.0 * emitted / received)
            } else {
                percent(emitted, received)
            };
            let [received, emitted, redacted, sampled_out] =
                figures.map(|bytes| DecimalBytes(bytes as u64).to_string());
            table.row([words(items), received, emitted, share, redacted, sampled_out]);
        }
    }
    table.has_rows().then(|| table.to_string())
}

/// Processors name their counters to be read out: `keys_renamed_total` is "391 keys renamed".
fn changes(processors: &[SummaryRows<'_>]) -> Option<String> {
    let mut table = Table::new(&[("", Left), ("", Right), ("", Left)]);
    for processor in processors {
        let changes: Vec<_> =
            processor.rows.iter().filter(|row| row.value > 0.0 && row.name.ends_with("_total")).collect();
        for (index, row) in changes.iter().take(MAX_CHANGES_A_PROCESSOR).enumerate() {
            let name = if index == 0 { processor.name } else { "" };
            let value = if row.value.fract() == 0.0 { count(row.value) } else { format!("{:.6}", row.value) };
            table.row([name, &value, &describe(row)]);
        }
        if let Some(more @ 1..) = changes.len().checked_sub(MAX_CHANGES_A_PROCESSOR) {
            table.styled_row(FAINT, ["", "", &format!("and {more} more, which --report lists")]);
        }
    }
    table.has_rows().then(|| format!("{STRONG}What changed{STRONG:#}\n{table}"))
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

fn headline(sampler: &SummaryRows<'_>, kept: f64, seen: f64, noun: &str) -> String {
    let verb =
        if sampler.get("sampler_dry_run") > 0.0 { "is on a dry run, and would have kept" } else { "kept" };
    let (name, share) = (plain(sampler.name), percent(kept, seen));
    let seen = counted(seen, noun, &format!("{noun}s"));
    format!("{STRONG}{name} {verb} {} of {seen} ({share}){STRONG:#}\n", count(kept))
}

fn sampling(sampler: &SummaryRows<'_>, report: &Report) -> String {
    let get = |name| sampler.get(name);
    if get("traces_decided_total") == 0.0 {
        // `probabilistic_sampler` evaluates spans and log records, and is its own one policy.
        return headline(sampler, get("policy_matched_total"), get("policy_evaluated_total"), "item");
    }
    let mut text = headline(sampler, get("traces_kept_total"), get("traces_decided_total"), "trace");
    if get("traces_slowest") > 0.0 {
        let (survived, slowest) = (count(get("traces_slowest_kept")), count(get("traces_slowest")));
        text += &format!("  Of the slowest 5% of traces, {survived} of {slowest} survived.\n");
    }
    if let together @ 1.0.. = get("traces_kept_together_total") {
        let traces = counted(together, "trace was", "traces were");
        text += &format!("  {traces} kept only because another of the same conversation was.\n");
    }
    text.extend(cut_traces(sampler));
    text += &format!("\n{}", policy_table(sampler, report));
    text.extend(sampler.policies().filter_map(|policy| group_rates(&policy)));
    text
}

/// Traces that got a span after their decision, and the waits that would have prevented it.
fn cut_traces(sampler: &SummaryRows<'_>) -> Option<String> {
    let cut = Some(sampler.get("traces_cut_total")).filter(|&cut| cut > 0.0)?;
    let needed = sampler.rows.iter().filter(|row| row.name == "sampler_wait_needed_seconds");
    let waits: Vec<_> =
        needed.filter_map(|row| Some(format!("{}: {}s", row.label("wait")?, row.value.ceil()))).collect();
    let advice = if waits.is_empty() {
        String::new()
    } else {
        format!("; {} would have waited for them", waits.join(" and "))
    };
    Some(format!(
        "  {WARNING}{} discarded before the last span had come{WARNING:#}{advice}.\n",
        counted(cut, "trace was", "traces were")
    ))
}

/// How an `adaptive` policy has shared its budget, the largest group first.
fn group_rates(policy: &SummaryRows<'_>) -> Option<String> {
    let mut groups = BTreeMap::<_, Vec<Counter>>::new();
    for row in policy.rows {
        row.label("group").into_iter().for_each(|group| groups.entry(group).or_default().push(row.clone()));
    }
    let mut groups: Vec<_> = groups.iter().map(|(name, rows)| SummaryRows { name, rows }).collect();
    let spans = |group: &SummaryRows<'_>| group.get("adaptive_group_spans_total");
    groups.sort_by(|a, b| spans(b).total_cmp(&spans(a)));

    let mut table = Table::new(&[
        ("group", Left),
        ("spans", Right),
        ("kept", Right),
        ("rate", Right),
        ("rate now", Right),
    ]);
    for group in groups.iter().take(MAX_GROUPS) {
        let (seen, kept) = (spans(group), group.get("adaptive_group_kept_spans_total"));
        let now = percent(group.get("adaptive_group_probability"), 1.0);
        table.row([group.name, &count(seen), &count(kept), &percent(kept, seen), &now]);
    }
    if let Some(more @ 1..) = groups.len().checked_sub(MAX_GROUPS) {
        table.styled_row(FAINT, [format!("and {more} more")]);
    }
    let (budget, others) =
        (policy.get("adaptive_budget_spans_per_second"), policy.get("adaptive_other_spans_per_second"));
    let name = plain(policy.name);
    table.has_rows().then(|| format!("\n  Spans a second for {name}: the budget is {budget}, and other policies lately keep {others:.1}.\n{table}"))
}

fn policy_table(sampler: &SummaryRows<'_>, report: &Report) -> Table {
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
