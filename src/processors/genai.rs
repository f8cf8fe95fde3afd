//! `genai`: translates every dialect into the GenAI conventions, names engines' services, and marks the
//! spans that repeat another's usage.

mod engine_metrics;
mod fleet;
mod mappings;
mod repair;
mod repeats;

use self::engine_metrics::EngineMetrics;
use self::fleet::Fleet;
use self::mappings::Mappings;
use super::{Access, Context, Diagnosis, Factory, Failure, Key, Processor, Setup};
use crate::config::{ConfigError, Node};
use crate::genai::{DIALECTS, DialectSet, ItemContext, KeyIndex, Translator, engine_of, keys};
use crate::otlp::{Arena, Attributes, Batch, Groups, LogRecord, Metric, Role, Span, StatusCode};
use crate::report::Counters;
use crate::wording::counted;
use crate::{Signal, Warning};

pub const FACTORY: Factory = Factory { names: &["genai"], signals: &Signal::ALL, samples: false, build };

struct Genai {
    mappings: Mappings,
    translator: Translator,
    fleet: Fleet,
    engine_metrics: EngineMetrics,
    tallies: [DialectCounts; DIALECTS.len()],
    repeats: u64,
    calls_forgotten: u64,
}

/// What has come in one dialect.
#[derive(Clone, Copy, Default)]
struct DialectCounts {
    spans: u64,
    log_records: u64,
    requests_without_model: u64,
}

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let genai = node.table(|table| {
        let keep_originals = table.or("keep_originals", false)?;
        Ok(Genai {
            mappings: Mappings::read(table, keep_originals, setup)?,
            translator: Translator::new(table.or_default("conventions")?, keep_originals, setup.options.seed),
            fleet: Fleet::read(table)?,
            engine_metrics: EngineMetrics::read(table)?,
            tallies: Default::default(),
            repeats: 0,
            calls_forgotten: 0,
        })
    })?;
    let (removed, set) = genai.translator.key_uses();
    for key in set.into_iter().chain([keys::SERVICE_NAME, keys::REPEAT]) {
        setup.uses(node, Access::Sets, Key::Named(key.to_owned()));
    }
    for key in removed {
        setup.uses(node, Access::Removes, Key::Named(key.to_owned()));
    }
    Ok(Box::new(genai))
}

impl Processor for Genai {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        match batch {
            Batch::Traces(traces) => self.translate_traces(traces, &mut cx.shared.keys, cx.arena),
            Batch::Logs(logs) => self.translate_logs(logs, &mut cx.shared.keys, cx.arena),
            Batch::Metrics(metrics) => {
                self.name_metric_services(metrics, cx.arena);
                cx.added = self.engine_metrics.normalize(metrics);
            }
        }
        cx.classify(batch);
        self.repeats += repeats::mark(batch, &mut cx.shared.keys, cx.arena);
        self.calls_forgotten = cx.shared.traces.calls_forgotten();
        Ok(())
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        for (dialect, tally) in DIALECTS.iter().zip(&self.tallies) {
            if tally.requests_without_model > 0 {
                let spans = counted(tally.requests_without_model, "request span");
                let note = Warning::note(
                    "model_unknown",
                    dialect.name,
                    format!("{} names no model on {spans}", dialect.name),
                );
                diagnosis.warnings.push(note.help(format_args!(
                    "to tell models apart, set `model` in genai, or start the server with OTEL_RESOURCE_ATTRIBUTES={}=NAME",
                    keys::REQUEST_MODEL
                )));
            }
        }
    }

    fn count(&self, counters: &mut Counters<'_>) {
        for (dialect, tally) in DIALECTS.iter().zip(&self.tallies) {
            for (name, count) in
                [("genai_spans_total", tally.spans), ("genai_log_records_total", tally.log_records)]
            {
                if count > 0 {
                    counters.add(name, &[("dialect", dialect.name)], count);
                }
            }
        }
        let mut conversions: Vec<_> = self.translator.conversions().into_iter().collect();
        conversions.extend(self.mappings.conversions());
        conversions.sort_unstable();
        for rows in conversions.chunk_by(|a, b| a.0 == b.0) {
            if let Some(((from, to), _)) = rows.first() {
                let count = rows.iter().map(|(_, count)| count).sum();
                counters.add("genai_keys_converted_total", &[("from", from), ("to", to)], count);
            }
        }
        for (service, count) in &self.fleet.named {
            counters.add("genai_services_named_total", &[("service", service)], *count);
        }
        self.engine_metrics.count(counters);
        counters.add("genai_cache_corrections_total", &[], self.translator.cache_corrections);
        counters.add("genai_repeats_total", &[], self.repeats);
        counters.add("genai_calls_forgotten_total", &[], self.calls_forgotten);
    }
}

impl Genai {
    /// Returns the place of the main dialect, if there is any.
    fn translate<'a>(
        &mut self,
        attributes: &mut Attributes<'a>,
        origin: ItemContext<'a, '_>,
        of_scope: DialectSet,
        index: &mut KeyIndex,
        arena: &'a Arena,
    ) -> Option<usize> {
        if attributes.is_empty() {
            return None;
        }
        self.mappings.apply(attributes, arena);
        self.translator.translate(attributes, origin, of_scope, index, arena)
    }

    fn translate_traces<'a>(
        &mut self,
        traces: &mut Groups<'a, Span<'a>>,
        index: &mut KeyIndex,
        arena: &'a Arena,
    ) {
        for group in &mut traces.resources {
            let model = self.fleet.model(&group.resource.attributes, arena);
            let mut engine = None;
            for scoped in &mut group.scopes {
                let (scope, of_scope) = (scoped.scope.name, DialectSet::of_scope(scoped.scope.name));
                engine = engine.or(of_scope.engine());
                for span in &mut scoped.items {
                    for event in &mut span.events {
                        self.translate(
                            &mut event.attributes,
                            ItemContext { scope, ..ItemContext::default() },
                            of_scope,
                            index,
                            arena,
                        );
                    }
                    repair::restore_operation(span);
                    let origin = ItemContext {
                        scope,
                        span_name: span.name,
                        span_events: &span.events,
                        start_time: span.start_time,
                        failed: span.status.code == StatusCode::ERROR,
                        ..ItemContext::default()
                    };
                    let place = self.translate(&mut span.attributes, origin, of_scope, index, arena);
                    let Some((dialect, tally)) =
                        place.and_then(|at| DIALECTS.get(at).zip(self.tallies.get_mut(at)))
                    else {
                        continue;
                    };
                    tally.spans += 1;
                    repair::set_error_status(span);
                    // An earlier processor cannot have read this dialect.
                    if span.notes.role == Role::Other {
                        span.notes.role = Role::Unclassified;
                    }
                    if dialect.engine.is_some() {
                        engine = engine.or(Some(dialect.name));
                        let is_named = fleet::name_model(&mut span.attributes, model);
                        tally.requests_without_model += u64::from(!is_named);
                    }
                }
            }
            self.fleet.name_service(&mut group.resource.attributes, engine, arena);
        }
    }

    fn translate_logs<'a>(
        &mut self,
        logs: &mut Groups<'a, LogRecord<'a>>,
        index: &mut KeyIndex,
        arena: &'a Arena,
    ) {
        for group in &mut logs.resources {
            let mut engine = None;
            for scoped in &mut group.scopes {
                let (scope, of_scope) = (scoped.scope.name, DialectSet::of_scope(scoped.scope.name));
                engine = engine.or(of_scope.engine());
                for record in &mut scoped.items {
                    let origin =
                        ItemContext { scope, event_name: record.event_name, ..ItemContext::default() };
                    let place = self.translate(&mut record.attributes, origin, of_scope, index, arena);
                    if let Some(tally) = place.and_then(|place| self.tallies.get_mut(place)) {
                        tally.log_records += 1;
                    }
                }
            }
            self.fleet.name_service(&mut group.resource.attributes, engine, arena);
        }
    }

    fn name_metric_services<'a>(&mut self, metrics: &mut Groups<'a, Metric<'a>>, arena: &'a Arena) {
        for group in &mut metrics.resources {
            let engine = group
                .scopes
                .iter()
                .flat_map(|scoped| &scoped.items)
                .find_map(|metric| engine_of(metric.name));
            self.fleet.name_service(&mut group.resource.attributes, engine, arena);
        }
    }
}
