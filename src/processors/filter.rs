//! `filter`: drops what matches any of its conditions.

use super::transform::is_group;
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::config::{ConfigError, Node, Position, Table};
use crate::declarations::Fired;
use crate::otlp::{Batch, Groups, Item, with_points};
use crate::ottl::{Conditions, ErrorMode, Halt, Level, View};
use crate::report::Counters;
use crate::selection::{self, Properties, Selection};
use crate::wording::{counted, quoted};
use crate::{Signal, Timestamp, Warning};

pub const FACTORY: Factory = Factory { names: &["filter"], signals: &Signal::ALL, samples: false, build };

/// How many items of a live stream must all be dropped before that is worth a warning.
const ENOUGH_ITEMS: u64 = 100;

/// Where a config says what to drop of one signal.
struct FilterKeys {
    signal: Signal,
    conditions: &'static str,
    /// The older form: a section with a list for each level.
    section: &'static str,
    levels: &'static [(&'static str, Level)],
    /// The oldest: the section that holds `include` and `exclude`, and their keys.
    selection: (&'static str, &'static Properties),
}

const KEYS: [FilterKeys; 3] = [
    FilterKeys {
        signal: Signal::Traces,
        conditions: "trace_conditions",
        section: "traces",
        levels: &[("resource", Level::Resource), ("span", Level::Span), ("spanevent", Level::SpanEvent)],
        selection: ("spans", selection::ANY_SIGNAL),
    },
    FilterKeys {
        signal: Signal::Metrics,
        conditions: "metric_conditions",
        section: "metrics",
        levels: &[("resource", Level::Resource), ("metric", Level::Metric), ("datapoint", Level::DataPoint)],
        selection: ("metrics", selection::FILTER_METRICS),
    },
    FilterKeys {
        signal: Signal::Logs,
        conditions: "log_conditions",
        section: "logs",
        levels: &[("resource", Level::Resource), ("log_record", Level::Log)],
        selection: ("logs", selection::FILTER_LOGS),
    },
];

struct FilterProcessor {
    id: String,
    position: Position,
    sieves: Vec<Sieve>,
    events_removed: u64,
}

/// The rules for one signal, and what has got through them.
struct Sieve {
    signal: Signal,
    conditions: Vec<Conditions>,
    /// What is kept.
    selection: Option<(Selection, Fired)>,
    seen: u64,
    kept: u64,
}

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let sieves = node.table(|table| {
        table.unsupported(&["profiles", "profile_conditions"])?;
        let mode = table.or_default("error_mode")?;
        KEYS.iter().map(|keys| Sieve::read(table, keys, mode, setup)).collect()
    })?;
    Ok(Box::new(FilterProcessor {
        id: setup.id.to_owned(),
        position: node.position,
        sieves,
        events_removed: 0,
    }))
}

impl Sieve {
    fn read(
        table: &mut Table<'_>,
        keys: &FilterKeys,
        mode: ErrorMode,
        setup: &mut Setup<'_>,
    ) -> Result<Self, ConfigError> {
        let mut sieve =
            Self { signal: keys.signal, conditions: Vec::new(), selection: None, seen: 0, kept: 0 };
        for item in table.node(keys.conditions).map_or(Ok(&[][..]), Node::items)? {
            if !is_group(item) {
                sieve.add(std::slice::from_ref(item), None, mode)?;
                continue;
            }
            item.table(|group| {
                let (context, mode) = (group.optional("context")?, group.or("error_mode", mode)?);
                sieve.add(group.required::<&Node>("conditions")?.items()?, context, mode)
            })?;
        }
        let (selection_section, properties) = keys.selection;
        for name in std::collections::BTreeSet::from([keys.section, selection_section]) {
            let Some(section) = table.node(name) else { continue };
            section.table(|table| {
                for &(key, level) in keys.levels.iter().filter(|_| name == keys.section) {
                    sieve.add(table.node(key).map_or(Ok(&[][..]), Node::items)?, Some(level), mode)?;
                }
                if name == selection_section {
                    let selection =
                        Selection::read(table, properties, Some(keys.signal), &mut setup.declarations)?;
                    sieve.selection = (!selection.is_everything())
                        .then(|| (selection, setup.declarations.rule(section, "matcher", Some(keys.signal))));
                }
                Ok(())
            })?;
        }
        sieve.conditions.iter().for_each(|conditions| setup.learn(conditions.declarations()));
        Ok(sieve)
    }

    /// Without a `context`, each condition has its own.
    fn add(&mut self, nodes: &[Node], context: Option<Level>, mode: ErrorMode) -> Result<(), ConfigError> {
        for nodes in nodes.chunks(if context.is_some() { usize::MAX } else { 1 }) {
            self.conditions.push(Conditions::for_signal(nodes, self.signal, context, mode)?);
        }
        Ok(())
    }

    fn drops(&self, level: Level, view: &View<'_>) -> Result<bool, Halt> {
        for conditions in self.conditions.iter().filter(|conditions| conditions.level() == level) {
            if conditions.matches(view)? {
                return Ok(true);
            }
        }
        let is_item = matches!(level, Level::Span | Level::Metric | Level::Log);
        let Some((selection, fired)) = self.selection.as_ref().filter(|_| is_item) else { return Ok(false) };
        let left_out = !selection.picks(view);
        fired.mark_if(left_out);
        Ok(left_out)
    }

    /// For each of an item's events or points, whether it goes. Empty if no condition is about them.
    fn parts_dropped(&self, level: Level, view: View<'_>, count: usize) -> Result<Vec<bool>, Halt> {
        if !self.conditions.iter().any(|conditions| conditions.level() == level) {
            return Ok(Vec::new());
        }
        (0..count).map(|index| self.drops(level, &View { index, ..view })).collect()
    }

    /// Drops resources and scopes that match or are left empty, and the items that `keep` refuses.
    fn sift<T>(
        &self,
        groups: &mut Groups<'_, T>,
        now: Timestamp,
        mut keep: impl FnMut(View<'_>, &mut T) -> Result<bool, Halt>,
    ) -> Result<(), Halt> {
        try_retain(&mut groups.resources, |outer| {
            let view = View {
                resource: Some(&outer.resource),
                resource_schema_url: outer.schema_url,
                now: Some(now),
                ..View::default()
            };
            if self.drops(Level::Resource, &view)? {
                return Ok(false);
            }
            try_retain(&mut outer.scopes, |inner| {
                let view = View { scope: Some(&inner.scope), scope_schema_url: inner.schema_url, ..view };
                if self.drops(Level::Scope, &view)? {
                    return Ok(false);
                }
                try_retain(&mut inner.items, |item| keep(view, item))?;
                Ok(!inner.items.is_empty())
            })?;
            Ok(!outer.scopes.is_empty())
        })
    }
}

fn try_retain<T>(items: &mut Vec<T>, mut keep: impl FnMut(&mut T) -> Result<bool, Halt>) -> Result<(), Halt> {
    let mut halt = None;
    items.retain_mut(|item| halt.is_some() || keep(item).map_err(|error| halt = Some(error)).unwrap_or(true));
    halt.map_or(Ok(()), Err)
}

fn remove_marked<T>(parts: &mut Vec<T>, dropped: &[bool]) {
    let mut dropped = dropped.iter();
    parts.retain(|_| dropped.next() != Some(&true));
}

impl Processor for FilterProcessor {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let Some(sieve) = self.sieves.iter_mut().find(|sieve| sieve.signal == batch.signal()) else {
            return Ok(());
        };
        let seen = batch.count();
        match batch {
            Batch::Traces(groups) => sieve.sift(groups, cx.wall_time, |view, span| {
                let view = View { span: Some(span), ..view };
                if sieve.drops(Level::Span, &view)? {
                    return Ok(false);
                }
                let dropped = sieve.parts_dropped(Level::SpanEvent, view, span.events.len())?;
                self.events_removed += dropped.iter().filter(|dropped| **dropped).count() as u64;
                remove_marked(&mut span.events, &dropped);
                Ok(true)
            }),
            Batch::Metrics(groups) => sieve.sift(groups, cx.wall_time, |view, metric| {
                let view = View { metric: Some(metric), ..view };
                if sieve.drops(Level::Metric, &view)? {
                    return Ok(false);
                }
                let dropped = sieve.parts_dropped(Level::DataPoint, view, metric.count())?;
                with_points!(&mut metric.data, data => remove_marked(&mut data.points, &dropped), ());
                Ok(dropped.is_empty() || metric.count() > 0)
            }),
            Batch::Logs(groups) => sieve.sift(groups, cx.wall_time, |view, log| {
                Ok(!sieve.drops(Level::Log, &View { log: Some(log), ..view })?)
            }),
        }?;
        sieve.seen += seen;
        sieve.kept += batch.count();
        Ok(())
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        for sieve in &self.sieves {
            sieve.conditions.iter().for_each(|conditions| conditions.diagnose(&self.id, diagnosis.warnings));
            if sieve.kept == 0 && sieve.seen >= if diagnosis.at_end { 1 } else { ENOUGH_ITEMS } {
                let message = format!(
                    "{} dropped all of {}",
                    quoted(&self.id),
                    counted(sieve.seen, sieve.signal.item())
                );
                let mut warning =
                    Warning::new("all_filtered", format!("{}:{}", self.id, sieve.signal.name()), message);
                let rules = sieve.conditions.iter().flat_map(|conditions| &conditions.declarations().rules);
                if let Some(rule) =
                    rules.filter(|rule| rule.fired.times() > 0).max_by_key(|rule| rule.fired.times())
                {
                    warning = warning
                        .evidence(format_args!("the condition on line {} matched most", rule.position.line));
                }
                let help = "conditions name what to drop, and != is also true of a missing attribute; include names what to keep";
                diagnosis.warnings.push(warning.help(help).at(self.position));
            }
        }
    }

    fn count(&self, counters: &mut Counters<'_>) {
        let conditions = self.sieves.iter().flat_map(|sieve| &sieve.conditions);
        counters.add("ottl_errors_total", &[], conditions.map(Conditions::errors).sum());
        counters.add("events_removed_total", &[], self.events_removed);
    }
}
