//! Finds the processors that are defined, but that no pipeline lists.

use std::collections::BTreeSet;

use crate::config::Node;
use crate::declarations::Declarations;
use crate::pipeline::plan::{Layout, factory_of};
use crate::processors::Setup;
use crate::wording::quoted;
use crate::{ConfigError, Options, Warning};

pub fn processors(layout: &Layout<'_>, options: &Options) -> Vec<Warning> {
    let listed: BTreeSet<_> =
        layout.pipelines.iter().flat_map(|(_, ids)| *ids).filter_map(|id| id.text().ok()).collect();
    let defined = layout.processors.iter().filter(|_| layout.has_pipelines());
    let unused = defined.filter_map(|(key, settings)| {
        let id = key.text().ok().filter(|id| !listed.contains(id))?;
        let mut warning = Warning::new(
            "unused_processor",
            id,
            format!("{} is in no pipeline, so it never runs", quoted(id)),
        );
        if let Err(error) = build(key, settings, options) {
            warning = warning.evidence(format_args!("it would not load either: {error}"));
        }
        Some(warning.help("list it under service.pipelines, or remove it").at(key.position))
    });
    unused.collect()
}

fn build(key: &Node, settings: &Node, options: &Options) -> Result<(), ConfigError> {
    let mut setup = Setup {
        id: key.text()?,
        options,
        after_sampler: None,
        warnings: Vec::new(),
        declarations: Declarations::default(),
    };
    factory_of(key)?.map_or(Ok(()), |factory| (factory.build)(settings, &mut setup).map(drop))
}
