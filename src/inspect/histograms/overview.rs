//! The first-token histograms of all engines and replicas together, in a sentence or two.

use super::distribution::{Distribution, QuantileEstimate};
use super::series::Histogram;

/// A p90 this many times another needs attention.
const WORSE: f64 = 1.5;

pub struct Overview {
    pub needs_attention: bool,
    pub title: String,
    pub detail: String,
}

/// It covers every series of the first histogram's name. None if that is not about first tokens.
/// Where a p90 is over `slow_seconds`, it also says what to do.
pub fn overview(histograms: &[Histogram], slow_seconds: Option<f64>) -> Option<Overview> {
    let leader = histograms.first().filter(|histogram| histogram.is_first_token)?;
    let peers = named(histograms, &leader.identity.name);
    let overall = p90(peers.iter().map(|series| &series.total_values))?;
    let latest = sum(latest_windows(&peers)).and_then(|window| Some((window.quantile(0.9)?, window.count)));
    let (title, mut detail) = match latest {
        Some((p90, count)) => {
            let requests = if count == 1 { "request" } else { "requests" };
            let detail = format!("That window has {count} {requests}. Since start, p90 is {overall}.");
            (format!("First-token p90 is {p90} in the latest window"), detail)
        }
        None => (
            format!("First-token p90 is {overall} since start"),
            "There is no later window with requests in it to compare.".to_owned(),
        ),
    };
    let straggler = straggler(&peers);
    if peers.len() > 1 {
        detail += &format!(" This is over all {} series.", peers.len());
    }
    let has_worsened = latest.is_some_and(|(p90, _)| p90.value > overall.value * WORSE);
    let worst = latest.map_or(overall.value, |(p90, _)| p90.value.max(overall.value));
    let is_slow = slow_seconds.is_some_and(|limit| worst > limit);
    let needs_attention = is_slow || has_worsened || straggler.is_some() || overall.is_past_last_bucket;
    detail.extend(straggler.into_iter().chain(phases(histograms, &leader.identity.name, is_slow)));
    Some(Overview { needs_attention, title, detail })
}

fn named<'h>(histograms: &'h [Histogram], name: &str) -> Vec<&'h Histogram> {
    histograms.iter().filter(|series| *series.identity.name == *name).collect()
}

fn sum<'d>(parts: impl Iterator<Item = &'d Distribution>) -> Option<Distribution> {
    parts.cloned().reduce(|sum, part| sum.plus(&part))
}

fn p90<'d>(parts: impl Iterator<Item = &'d Distribution>) -> Option<QuantileEstimate> {
    sum(parts)?.quantile(0.9)
}

/// A series that stopped reporting before the newest window began has no part in it.
fn latest_windows<'h>(peers: &[&'h Histogram]) -> impl Iterator<Item = &'h Distribution> {
    let windows = peers.iter().filter_map(|series| series.last_window.as_ref());
    let newest_start = windows.max_by(|a, b| a.end.total_cmp(&b.end)).map_or(0.0, |newest| newest.start);
    let is_current =
        move |series: &&&Histogram| series.last_window.as_ref().is_some_and(|w| w.end >= newest_start);
    peers.iter().filter(is_current).map(|series| &series.last_window_values)
}

/// Names the slowest series, if it is much slower than the others.
fn straggler(peers: &[&Histogram]) -> Option<String> {
    let with_p90 = peers.iter().filter_map(|&series| Some((series, series.total_values.quantile(0.9)?)));
    let (slowest, own) = with_p90.max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    let others = peers.iter().filter(|series| series.identity != slowest.identity);
    let rest = p90(others.clone().map(|series| &series.total_values))?;
    let name = slowest.identity.apart_from(others.map(|series| &series.identity));
    (own.value > rest.value * WORSE)
        .then(|| format!(" The slowest is {name}, with {own} against {rest} for the rest."))
}

/// vLLM also times the two phases before a first token, which tells the cause without any spans.
fn phases(histograms: &[Histogram], first_token: &str, is_slow: bool) -> Option<String> {
    let engine = first_token.strip_suffix("time_to_first_token_seconds")?;
    let mean = |name: &str| sum(named(histograms, name).iter().map(|series| &series.total_values))?.mean();
    let [queue, prefill] =
        ["queue", "prefill"].map(|phase| mean(&format!("{engine}request_{phase}_time_seconds")));
    let (queue, prefill) = queue.zip(prefill)?;
    let other = mean(first_token)? - queue - prefill;
    let advice = match queue.max(prefill) {
        _ if !is_slow => "",
        longest if other > longest => " Most of the time went outside both.",
        _ if queue > prefill => " Add replicas or concurrency, not a faster GPU.",
        _ => " Shorten or cache prompts.",
    };
    Some(format!(
        " On average a request spent {queue:.2} s in the queue and {prefill:.2} s in prefill.{advice}"
    ))
}
