//! Finds the processors that are defined, but that no pipeline lists.

use std::collections::BTreeSet;

use crate::config::{ErrorKind, Node};
use crate::pipeline::plan::{Layout, Runner, build_stage};
use crate::wording::quoted;
use crate::{ConfigError, Options, Warning};

pub fn processors(layout: &Layout<'_>, options: &Options) -> Vec<Warning> {
    let listed = || layout.pipelines.iter().flat_map(|pipeline| pipeline.processors);
    // A list that comes from a variable may name any of them.
    if layout.pipelines.is_empty() || listed().any(|id| !id.unresolved.is_empty()) {
        return Vec::new();
    }
    let listed: BTreeSet<_> = listed().filter_map(|id| id.text().ok()).collect();
    // A chart lists its own processors, and Helm values only adjust or remove them.
    let is_the_charts =
        |id: &Node| layout.is_partial && matches!(Runner::of(id), Runner::Host | Runner::Collector(_));
    let unused =
        layout.processors.iter().filter(|(key, _)| !is_the_charts(key)).filter_map(|(key, settings)| {
            let id = key.text().ok().filter(|id| !listed.contains(id))?;
            let mut warning = Warning::new(
                "unused_processor",
                id,
                format!("{} is in no pipeline, so it never runs", quoted(id)),
            );
            if let Some(error) = mistake(key, settings, options) {
                warning = warning.evidence(format_args!("it would not load either: {error}"));
            }
            Some(warning.help("list it under service.pipelines, or remove it").at(key.position))
        });
    unused.collect()
}

fn mistake(key: &Node, settings: &Node, options: &Options) -> Option<ConfigError> {
    let Runner::Us(factory) = Runner::of(key) else { return None };
    settings.require_resolved().ok()?;
    let error = build_stage(key.text().ok()?, factory, settings, options, None).err()?;
    (error.kind != ErrorKind::Unsupported).then_some(error)
}
