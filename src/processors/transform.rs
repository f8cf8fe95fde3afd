//! `transform`: runs OTTL statements.

use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::Signal;
use crate::config::{ConfigError, Content, Node};
use crate::otlp::Batch;
use crate::ottl::{ErrorMode, Halt, Statements};
use crate::report::Counters;

pub const FACTORY: Factory = Factory { names: &["transform"], signals: &Signal::ALL, samples: false, build };

const LISTS: [(&str, Signal); 3] = [
    ("trace_statements", Signal::Traces),
    ("metric_statements", Signal::Metrics),
    ("log_statements", Signal::Logs),
];

struct TransformProcessor {
    id: String,
    groups: Vec<Statements>,
}

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let mut groups = Vec::new();
    node.table(|table| {
        table.unsupported(&["profile_statements", "flatten", "flatten_data"])?;
        let mode = table.or_default("error_mode")?;
        for (key, signal) in LISTS {
            let items = table.node(key).map_or(Ok(&[][..]), Node::items)?;
            // A flat list is one group, whose statements share a context and a cache.
            if items.iter().any(|item| matches!(item.content, Content::Scalar { .. })) {
                if let Some(group) = items.iter().find(|item| is_group(item)) {
                    return Err(group.error("this list holds both statements and groups; use one form"));
                }
                groups.push(Statements::compile(items, &[], signal, None, mode)?);
            } else {
                for item in items {
                    groups.push(group(item, signal, mode)?);
                }
            }
        }
        Ok(())
    })?;
    groups.iter().for_each(|group| setup.learn(group.declarations()));
    Ok(Box::new(TransformProcessor { id: setup.id.to_owned(), groups }))
}

/// A statement with `: ` in it is a map to YAML too, but its key is no single word.
pub(super) fn is_group(item: &Node) -> bool {
    let first_key = item.entries().ok().and_then(<[_]>::first).and_then(|(key, _)| key.text().ok());
    first_key.is_some_and(|key| !key.contains(['(', '[', '"']))
}

fn group(node: &Node, signal: Signal, mode: ErrorMode) -> Result<Statements, ConfigError> {
    if !is_group(node) {
        return Statements::compile(std::slice::from_ref(node), &[], signal, None, mode);
    }
    node.table(|table| {
        table.unsupported(&["shared_cache"])?;
        let (context, mode) = (table.optional("context")?, table.or("error_mode", mode)?);
        let conditions = table.node("conditions").map_or(Ok(&[][..]), Node::items)?;
        Statements::compile(
            table.required::<&Node>("statements")?.items()?,
            conditions,
            signal,
            context,
            mode,
        )
    })
}

impl Processor for TransformProcessor {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        Ok(self.groups.iter().try_for_each(|group| group.apply(batch, cx.arena, cx.wall_time))?)
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        self.groups.iter().for_each(|group| group.diagnose(&self.id, diagnosis.warnings));
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add("ottl_errors_total", &[], self.groups.iter().map(Statements::errors).sum());
    }
}

impl From<Halt> for Failure {
    fn from(Halt(reason): Halt) -> Self {
        Self(reason)
    }
}
