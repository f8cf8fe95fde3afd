//! What is wrong with where our processors stand, whatever the data.

use super::catalog::type_of;
use super::layout::{Layout, ListedProcessor};
use crate::config::Node;
use crate::wording::quoted;
use crate::{ConfigError, Signal, Warning};

/// A type, one that must come before it if both are there, and what goes wrong otherwise.
const DEPENDENCIES: [(&str, &str, &str); 3] = [
    ("genai_cost", "genai", "it would not price calls that are still in a library's own words"),
    ("genai_metrics", "genai", "it would not count calls that are still in a library's own words"),
    ("genai_metrics", "genai_cost", "its metrics would have no cost"),
];

fn is(id: &Node, name: &str) -> bool {
    id.text().map(type_of) == Ok(name)
}

/// Refuses a processor that stands before the only one whose work it needs.
pub fn check(steps: &[ListedProcessor<'_>], signal: Signal) -> Result<(), ConfigError> {
    // Calls are in spans and log records. Metrics only pass these processors.
    if signal == Signal::Metrics {
        return Ok(());
    }
    let first = |name| steps.iter().enumerate().find(|(_, step)| is(step.id, name));
    for (dependent, needed, consequence) in DEPENDENCIES {
        if let (Some((at, early)), Some((needed_at, late))) = (first(dependent), first(needed))
            && at < needed_at
        {
            let (own, other) = (quoted(early.id.text()?), quoted(late.id.text()?));
            return Err(early
                .listed
                .error(format_args!("{own} runs before {other}, so {consequence}; put {other} first")));
        }
    }
    Ok(())
}

/// A warning for each `genai_metrics` that only metrics pipelines list.
pub fn metrics_without_spans(layout: &Layout<'_>) -> Vec<Warning> {
    let listed = || {
        layout.pipelines.iter().flat_map(|pipeline| pipeline.processors.iter().map(move |id| (pipeline, id)))
    };
    let gets_calls =
        |id: &Node| listed().any(|(pipeline, own)| own.text() == id.text() && !is(pipeline.name, "metrics"));
    let idle = listed().filter(|(_, id)| is(id, "genai_metrics") && !gets_calls(id));
    let warning = |id: &Node| {
        let name = id.text().unwrap_or_default();
        Warning::new("no_spans", name, format!("{} sees no spans, so it derives no metrics", quoted(name)))
            .evidence(format_args!("line {}: only a metrics pipeline lists it", id.position.line))
            .help("list it in the traces pipeline, before any sampler")
            .at(id.position)
    };
    idle.map(|(_, id)| warning(id)).collect()
}
