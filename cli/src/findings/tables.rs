//! The findings as tables, one part for each question.

use std::io::{Result, Write};

use serde_json::Value;

use super::figures::{amount, count, dollars, list, seconds, share, tallies, text, time};
use crate::table::Align::{self, Left, Right};
use crate::table::Table;
use crate::terminal::{FAINT, STRONG, WARNING, plain};

/// `--json` has them all.
const MAX_ROWS: usize = 12;
const MAX_STEPS: usize = 60;
const MAX_HISTOGRAMS: usize = 40;
const MAX_STARTUPS: usize = 3;

const BAR_CELLS: f64 = 24.0;

/// A title, the field of each row that stands under it, and how that is written.
type Column<'a> = (&'a str, Align, &'a str, fn(&Value) -> String);

const CAUSES: [Column<'_>; 5] = [
    ("slow", Right, "slow", count),
    ("queue", Right, "queue", count),
    ("prefill", Right, "prefill", count),
    ("other", Right, "other", count),
    ("unknown", Right, "unknown", count),
];

pub fn write(out: &mut dyn Write, findings: &Value) -> Result<()> {
    let input =
        ["spans", "traces", "data_points", "log_records"].map(|field| (field, &findings["input"][field]));
    let present = input.iter().filter(|(_, figure)| **figure != 0);
    let present: Vec<_> =
        present.map(|(field, n)| format!("{} {}", field.replace('_', " "), count(n))).collect();
    writeln!(
        out,
        "{FAINT}Read: {}{FAINT:#}\n",
        if present.is_empty() { "nothing".into() } else { present.join(", ") }
    )?;
    for headline in list(&findings["headlines"]) {
        let (style, mark) = if headline["needs_attention"] == true { (WARNING, '!') } else { (STRONG, '-') };
        let [title, detail] = ["title", "detail"].map(|field| plain(text(&headline[field])));
        writeln!(out, "{style}{mark} {title}{style:#}\n  {detail}")?;
    }
    writeln!(out)?;
    first_token(out, &findings["first_token"])?;
    list(&findings["startup"]).iter().take(MAX_STARTUPS).try_for_each(|found| startup(out, found))?;
    histograms(out, list(&findings["histograms"]))?;
    usage(out, findings)?;
    soundness(out, &findings["soundness"])
}

fn heading(out: &mut dyn Write, question: &str) -> Result<()> {
    writeln!(out, "{STRONG}{question}{STRONG:#}")
}

fn table_of(columns: &[Column<'_>]) -> Table {
    Table::new(&columns.iter().map(|&(title, align, ..)| (title, align)).collect::<Vec<_>>())
}

fn cells<'a>(columns: &'a [Column<'_>], row: &'a Value) -> impl Iterator<Item = String> {
    columns.iter().map(|(.., field, write)| write(&row[field]))
}

/// Nothing, if there are no rows.
fn table(out: &mut dyn Write, columns: &[Column<'_>], rows: &[Value], most: usize) -> Result<()> {
    let mut table = table_of(columns);
    rows.iter().take(most).for_each(|row| table.row(cells(columns, row)));
    finish(out, &table, rows.len(), most)
}

fn finish(out: &mut dyn Write, table: &Table, rows: usize, most: usize) -> Result<()> {
    match rows {
        0 => Ok(()),
        _ if rows > most => {
            writeln!(out, "{table}  {FAINT}and {} more, which --json lists{FAINT:#}\n", rows - most)
        }
        _ => writeln!(out, "{table}"),
    }
}

/// `row`, with one more field.
fn with(row: &Value, field: &str, text: String) -> Value {
    let mut row = row.clone();
    row[field] = text.into();
    row
}

fn first_token(out: &mut dyn Write, waits: &Value) -> Result<()> {
    if waits["all"]["count"] == 0 {
        return Ok(());
    }
    heading(out, "Why was the first token slow?")?;
    let limit = |field: &str| waits[field].as_f64().unwrap_or_default();
    let groups = [
        with(&waits["slow"], "name", format!("slow, over {} s", limit("slow_over"))),
        with(&waits["fast"], "name", format!("fast, under {} s", limit("fast_under"))),
        with(&waits["all"], "name", "all".to_owned()),
    ];
    let columns: [Column<'_>; _] = [
        ("", Left, "name", text),
        ("requests", Right, "count", count),
        ("mean", Right, "mean", seconds),
        ("queue", Right, "mean_queue", seconds),
        ("prefill", Right, "mean_prefill", seconds),
        ("other", Right, "mean_other", seconds),
        ("queue > prefill", Right, "queue_over_prefill", count),
    ];
    table(out, &columns, &groups, MAX_ROWS)?;

    for cause in list(&waits["causes"]) {
        writeln!(
            out,
            "  Longest part {STRONG}{}: {}{STRONG:#}",
            text(&cause["cause"]),
            count(&cause["count"])
        )?;
        writeln!(out, "    {}\n", text(&cause["advice"]).replace(". ", ".\n    "))?;
    }

    let slow = |period: &Value| period["slow"].as_f64().unwrap_or_default();
    let periods = list(&waits["over_time"]).iter().filter(|period| slow(period) > 0.0);
    let peak = periods.clone().map(slow).fold(0.0, f64::max);
    let bar = |period| "█".repeat((slow(period) / peak * BAR_CELLS).ceil() as usize);
    let periods: Vec<_> = periods.map(|period| with(period, "bar", bar(period))).collect();
    let requests: Column<'_> = ("requests", Right, "requests", count);
    let columns = [&[("from", Left, "start", time as _), requests][..], &CAUSES, &[("", Left, "bar", text)]];
    table(out, &columns.concat(), &periods, periods.len())?;
    let columns =
        [&[("server", Left, "name", text as _), requests, ("mean", Right, "mean", seconds)][..], &CAUSES];
    table(out, &columns.concat(), list(&waits["by_server"]), MAX_ROWS)
}

fn startup(out: &mut dyn Write, startup: &Value) -> Result<()> {
    heading(out, "Where did start-up go?")?;
    let (service, start) = (plain(text(&startup["service"])), time(&startup["start"]));
    writeln!(
        out,
        "  {service} took {} from {start}. Steps nest: compare self times.",
        seconds(&startup["seconds"])
    )?;
    let indent = |step: &Value| "  ".repeat(step["depth"].as_u64().unwrap_or_default().min(20) as usize);
    let steps =
        list(&startup["steps"]).iter().map(|step| with(step, "name", indent(step) + &text(&step["name"])));
    let columns: [Column<'_>; _] = [
        ("step", Left, "name", text),
        ("starts at", Right, "offset", seconds),
        ("duration", Right, "seconds", seconds),
        ("self time", Right, "self_seconds", seconds),
    ];
    table(out, &columns, &steps.collect::<Vec<_>>(), MAX_STEPS)
}

fn histograms(out: &mut dyn Write, histograms: &[Value]) -> Result<()> {
    if histograms.is_empty() {
        return Ok(());
    }
    heading(out, "What is happening now?")?;
    let figures = |first| -> [Column<'_>; _] {
        let amounts = |field| (field, Right, field, amount as _);
        [(first, Right, "count", count), amounts("mean"), amounts("p50"), amounts("p90"), amounts("p99")]
    };
    let (total, window) = (figures("total"), figures("latest"));
    writeln!(out, "  Count, mean and quantiles since start, and then in the latest window.")?;
    if histograms.iter().any(|histogram| histogram["restarts"] != 0) {
        writeln!(out, "  The totals reach across a restart.")?;
    }
    let mut table = table_of(&[&[("", Left, "name", text as _)][..], &total, &window].concat());
    let shown = &histograms[..histograms.len().min(MAX_HISTOGRAMS)];
    for peers in shown.chunk_by(|a, b| a["name"] == b["name"]) {
        for (index, series) in peers.iter().enumerate() {
            let mut title = text(&series["name"]);
            if peers.len() > 1 {
                if index == 0 {
                    table.row([title]);
                }
                title = format!("  {}", distinction(series, peers));
            }
            let figures =
                statistics(&total, &series["total"]).chain(statistics(&window, &series["last_window"]));
            table.row([title].into_iter().chain(figures));
        }
    }
    finish(out, &table, histograms.len(), MAX_HISTOGRAMS)
}

/// A quantile in the open last bucket is only known to be over its figure.
fn statistics<'a>(columns: &'a [Column<'_>], row: &'a Value) -> impl Iterator<Item = String> {
    let is_bound = |field: &str| list(&row["past_last_bucket"]).iter().any(|past| past == field);
    (columns.iter().zip(cells(columns, row)))
        .map(move |((.., field, _), cell)| if is_bound(field) { format!(">{cell}") } else { cell })
}

/// Those labels that tell a series from the others of its name, each value once.
fn distinction(series: &Value, peers: &[Value]) -> String {
    let sender = ["service", "instance"]
        .into_iter()
        .filter(|field| peers.iter().any(|peer| peer[field] != series[field]));
    let labels = series["attributes"].as_object().into_iter().flatten();
    let labels = labels.filter(|(key, value)| peers.iter().any(|peer| peer["attributes"][key] != **value));
    let mut values: Vec<_> =
        sender.map(|field| &series[field]).chain(labels.map(|(_, value)| value)).map(text).collect();
    values.dedup();
    values.join(" ")
}

fn usage(out: &mut dyn Write, findings: &Value) -> Result<()> {
    let (usage, loops) = (&findings["usage"], list(&findings["tool_loops"]));
    if usage["calls"] == 0 && loops.is_empty() {
        return Ok(());
    }
    heading(out, "What does it cost?")?;
    if let Some(table) = findings["price_table"].as_str() {
        writeln!(out, "  {FAINT}List prices are from {}.{FAINT:#}", plain(table))?;
    }
    estimate(out, usage)?;
    let fixed = ["model", "service", "agent"].map(|group| (group, &usage[format!("by_{group}")]));
    let chosen =
        usage["by_attribute"].as_object().into_iter().flatten().map(|(key, rows)| (key.as_str(), rows));
    for (group, rows) in fixed.into_iter().chain(chosen) {
        let columns: [Column<'_>; _] = [
            (group, Left, "name", text),
            ("calls", Right, "calls", count),
            ("errors", Right, "errors", count),
            ("input", Right, "input_tokens", count),
            ("cached", Right, "cache_share", share),
            ("output", Right, "output_tokens", count),
            ("cost", Right, "cost_usd", dollars),
            ("finish reasons", Left, "finish_reasons", tallies),
        ];
        table(out, &columns, list(rows), MAX_ROWS)?;
    }
    let columns: [Column<'_>; _] = [
        ("most expensive traces", Left, "trace_id", text),
        ("calls", Right, "calls", count),
        ("tokens", Right, "tokens", count),
        ("cost", Right, "cost_usd", dollars),
        ("", Left, "name", text),
    ];
    table(out, &columns, list(&usage["dearest_traces"]), MAX_ROWS)?;
    let columns: [Column<'_>; _] = [
        ("tool loops", Left, "trace_id", text),
        ("repeats", Right, "repeats", count),
        ("trace's cost", Right, "cost_usd", dollars),
        ("tool", Left, "tool", text),
    ];
    table(out, &columns, loops, MAX_ROWS)
}

/// Sampled spans stand for more than themselves, so what is in the input is not what was spent.
fn estimate(out: &mut dyn Write, usage: &Value) -> Result<()> {
    if usage["estimate"].is_null() {
        return Ok(());
    }
    let mut weighted = with(&usage["estimate"], "name", "estimated before sampling".to_owned());
    if usage["cost_usd"].is_null() {
        weighted["cost_usd"] = Value::Null;
    }
    let columns: [Column<'_>; _] = [
        ("", Left, "name", text),
        ("calls", Right, "calls", count),
        ("input", Right, "input_tokens", count),
        ("output", Right, "output_tokens", count),
        ("cost", Right, "cost_usd", dollars),
    ];
    table(out, &columns, &[with(usage, "name", "in this data, as below".to_owned()), weighted], MAX_ROWS)
}

fn soundness(out: &mut dyn Write, soundness: &Value) -> Result<()> {
    let lists = [
        ("dialects", "dialects found"),
        ("keys_changed", "keys changed"),
        ("content", "content found"),
        ("unnamed_services", "unnamed services"),
        ("missing_parents", "spans whose parent is missing, by service"),
    ];
    if lists.iter().any(|(field, _)| !list(&soundness[field]).is_empty()) {
        heading(out, "How good is the telemetry?")?;
    }
    lists.into_iter().try_for_each(|(field, title)| {
        table(
            out,
            &[("count", Right, "count", count), (title, Left, "name", text)],
            list(&soundness[field]),
            MAX_ROWS,
        )
    })
}
