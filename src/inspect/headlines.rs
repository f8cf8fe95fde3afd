//! The answers in a sentence or two each, for those who read no further.

use super::answers::{Answers, Headline};
use super::first_token::Cause;
use super::histograms::{self, Overview};
use super::names::Count;
use super::soundness::Soundness;
use crate::wording::{plain, quoted, rounded};

/// None for a question that the input does not bear on.
pub fn of(answers: &Answers) -> Vec<Headline> {
    [first_token, startup, now, cost, tool_loops, soundness]
        .iter()
        .filter_map(|write| write(answers))
        .collect()
}

fn first_token(answers: &Answers) -> Option<Headline> {
    let waits = &answers.first_token;
    let (requests, limit) = (counted(waits.all.count, "request"), waits.slow_over);
    let (Some(commonest), Some(mean)) = (waits.causes.first(), waits.slow.mean) else {
        let title = format!("No first token took over {limit} s");
        let detail = format!("The mean of {requests} is {} s.", rounded(waits.all.mean?));
        return Some(Headline { topic: "first_token", needs_attention: false, title, detail });
    };
    let title = format!("{} of {requests} waited over {limit} s", grouped(waits.slow.count));
    let part = |seconds: Option<f64>, place| format!(", {:.2} s of it {place}", seconds.unwrap_or(0.0));
    let (part, advice) = match commonest.cause {
        Cause::Queue => {
            (part(waits.slow.mean_queue, "in the queue"), "Add replicas or concurrency, not a faster GPU.")
        }
        Cause::Prefill => (part(waits.slow.mean_prefill, "in prefill"), "Shorten or cache prompts."),
        Cause::Other => (String::new(), "Most lost their time outside the queue and prefill."),
        Cause::Unknown => (String::new(), "The spans do not say why."),
    };
    let detail = format!("The mean is {mean:.2} s{part}. {advice}");
    Some(Headline { topic: "first_token", needs_attention: true, title, detail })
}

fn startup(answers: &Answers) -> Option<Headline> {
    let longest = answers.startup.first()?;
    let mut steps: Vec<_> = longest.steps.iter().collect();
    steps.sort_by(|a, b| b.self_seconds.total_cmp(&a.self_seconds));
    let worst = steps
        .iter()
        .take(2)
        .map(|step| format!("{} ({} s)", quoted(&*step.name), rounded(step.self_seconds)));
    let which = if answers.startup.len() > 1 { "The longest start-up" } else { "Start-up" };
    Some(Headline {
        topic: "startup",
        needs_attention: false,
        title: format!("{which} took {} s", rounded(longest.seconds)),
        detail: format!("The most self time is in {}.", worst.collect::<Vec<_>>().join(" and ")),
    })
}

fn now(answers: &Answers) -> Option<Headline> {
    // Spans tell the cause better, so the histograms are asked for it only where there are none.
    let slow_seconds = (answers.first_token.all.count == 0).then_some(answers.first_token.slow_over);
    let Overview { needs_attention, title, detail } =
        histograms::overview(&answers.histograms, slow_seconds)?;
    Some(Headline { topic: "histograms", needs_attention, title, detail })
}

fn cost(answers: &Answers) -> Option<Headline> {
    let (totals, most_expensive) = (answers.usage.all.totals, answers.usage.by_model.first()?);
    let calls = counted(totals.calls, "call");
    let mut detail = format!(
        "{} input and {} output tokens.",
        grouped(totals.input_tokens),
        grouped(totals.output_tokens)
    );
    let title = match totals.cost_usd.filter(|cost| *cost > 0.0) {
        Some(cost) => {
            let share = 100.0 * most_expensive.figures.totals.cost_usd.unwrap_or(0.0) / cost;
            detail += &format!(" {share:.0}% of the cost is {}.", plain(&*most_expensive.name));
            if totals.unpriced_calls > 0 {
                detail += &format!(" No price for {}.", counted(totals.unpriced_calls, "call"));
            }
            let decimals = match cost {
                1.0.. => 2,
                0.001.. => 4,
                _ => 6,
            };
            format!("{calls} cost ${cost:.decimals$}")
        }
        None if totals.unpriced_calls > 0 => format!("{calls}, with no price known"),
        None => calls,
    };
    Some(Headline { topic: "usage", needs_attention: false, title, detail })
}

fn tool_loops(answers: &Answers) -> Option<Headline> {
    let longest = answers.tool_loops.first()?;
    let (tool, repeats) = (quoted(&*longest.tool), longest.repeats);
    Some(Headline {
        topic: "usage",
        needs_attention: true,
        title: counted(answers.tool_loop_count, "tool loop"),
        detail: format!("One trace called {tool} {repeats} times with the same arguments."),
    })
}

fn soundness(answers: &Answers) -> Option<Headline> {
    let found = &answers.soundness;
    let item = match (answers.input.spans, answers.input.log_records, answers.input.data_points) {
        (0, 0, _) if found.items_with_content == 0 => return None,
        (_, 0, 0) => "span",
        _ => "record",
    };
    let sum = |rows: &[Count]| rows.iter().map(|row| row.count).sum();
    let flaws = [
        (
            found.items_with_content,
            item,
            "with prompts or other content",
            "spansieve removes content and credentials before a backend sees them.",
        ),
        (
            sum(&found.unnamed_services),
            item,
            "from a service with no name",
            "Set OTEL_SERVICE_NAME where it runs.",
        ),
        (
            sum(&found.missing_parents),
            "span",
            "whose parent is missing",
            "The caller's spans may be in another file.",
        ),
        (found.duplicate_spans, "span", "sent twice", "Each is counted once."),
    ];
    let mut flaws = (flaws.into_iter().filter(|(count, ..)| *count > 0))
        .map(|(count, noun, flaw, advice)| (format!("{} {flaw}", counted(count, noun)), advice));
    let unchecked = unchecked(found, item);
    let Some((title, advice)) = flaws.next() else {
        let title = match unchecked {
            None => "No flaw found in the telemetry",
            Some(_) => "Some text could not be checked for prompts",
        };
        let parents = if answers.input.spans > 0 { ", no missing parent" } else { "" };
        let start =
            unchecked.map_or_else(|| "No".to_owned(), |unchecked| format!("{unchecked} The rest has no"));
        let detail = format!("{start} content{parents} and no unnamed service.");
        return Some(Headline {
            topic: "soundness",
            needs_attention: false,
            title: title.to_owned(),
            detail,
        });
    };
    let detail = flaws.fold(advice.to_owned(), |detail, (flaw, _)| format!("{detail} Also {flaw}."));
    let detail = unchecked.into_iter().fold(detail, |detail, unchecked| format!("{detail} {unchecked}"));
    Some(Headline { topic: "soundness", needs_attention: true, title, detail })
}

/// A sentence on the text that may hold prompts, and of which nothing can tell.
fn unchecked(found: &Soundness, item: &str) -> Option<String> {
    let kinds = [
        (found.unchecked_errors, "error text", "near a model"),
        (found.unchecked_items, item, "with free text but no sign of a model"),
    ];
    let kinds = kinds.into_iter().filter(|(count, ..)| *count > 0);
    let kinds: Vec<_> = kinds.map(|(count, noun, rest)| format!("{} {rest}", counted(count, noun))).collect();
    (!kinds.is_empty()).then(|| format!("Not checked for prompts: {}.", kinds.join(", and ")))
}

/// `36,985`.
fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
