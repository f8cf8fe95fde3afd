//! `genai_metrics`: derives the standard metrics, and a few more, from spans.

mod export;
mod instruments;
mod measure;
mod series;
mod settings;
mod source;

use self::measure::Meter;
use self::series::Series;
use self::settings::Settings;
use self::source::SourceMetrics;
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::config::{ConfigError, Node};
use crate::otlp::{Batch, Groups, Metric, Temporality};
use crate::report::Counters;
use crate::wording::{counted, quoted};
use crate::{Signal, Timestamp, Warning};

pub const FACTORY: Factory =
    Factory { names: &["genai_metrics"], signals: &[Signal::Traces, Signal::Metrics], samples: false, build };

/// Prometheus refuses a second value for a series within one millisecond.
const MIN_STEP: std::time::Duration = std::time::Duration::from_millis(1);

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    if !setup.options.can_hold {
        return Err(node.error(
            "genai_metrics sends metrics on a timer, which this host cannot do; run it in the Collector",
        ));
    }
    let settings = node.table(|table| Settings::read(table, setup))?;
    if let Some(sampler) = setup.after_sampler {
        let message = format!(
            "{} stands after {}, so it counts only the traces that are kept",
            quoted(setup.id),
            quoted(sampler)
        );
        let help = "list it before the sampler, or its token and cost totals will be too low";
        setup.warnings.push(Warning::new("metrics_after_sampler", setup.id, message).help(help));
    }
    Ok(Box::new(Derive {
        id: setup.id.to_owned(),
        meter: Meter::new(setup.options.seed),
        settings,
        source: SourceMetrics::default(),
        due: None,
        last_sent: Timestamp::default(),
        sent_deltas: Vec::new(),
    }))
}

struct Derive {
    id: String,
    settings: Settings,
    meter: Meter,
    source: SourceMetrics,
    /// None until the first span.
    due: Option<Timestamp>,
    last_sent: Timestamp,
    /// What the batch that was last released borrows from.
    sent_deltas: Vec<Series>,
}

impl Processor for Derive {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let Batch::Traces(traces) = batch else { return Ok(()) };
        cx.shared.calls.judge(traces);
        self.due.get_or_insert(cx.now + self.settings.interval);
        self.meter.store.start_time = cx.wall_time.max(self.last_sent);
        traces.for_each_scope(|resource, _, spans| {
            spans.iter_mut().for_each(|span| self.meter.measure(span, resource, &self.settings));
        });
        Ok(())
    }

    fn watch_metrics(&mut self, metrics: &Groups<'_, Metric<'_>>) {
        self.source.note(metrics);
    }

    fn release<'a>(&'a mut self, cx: &mut Context<'a, '_>) -> Option<Batch<'a>> {
        let store = &mut self.meter.store;
        if cx.now < self.due? && !(cx.draining && store.has_news) {
            return None;
        }
        // At the end of time there is no later, and this must not stay due for ever.
        self.due = Some(cx.now + self.settings.interval).filter(|&due| due > cx.now);
        self.last_sent = cx.wall_time.max(self.last_sent.max(store.start_time) + MIN_STEP);
        store.has_news = false;
        let series: Vec<_> = if self.settings.temporality == Temporality::DELTA {
            self.sent_deltas = store.take();
            self.sent_deltas.iter().collect()
        } else {
            store.series().collect()
        };
        (!series.is_empty()).then(|| export::batch(series, &self.settings, self.last_sent))
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        let store = &self.meter.store;
        diagnosis
            .warnings
            .extend(self.source.warning(&self.id, |name| store.has_derived(name, &self.settings)));
        if store.overflowed > 0 {
            let message =
                format!("{} has reached its limit of {} series", quoted(&self.id), self.settings.max_series);
            let folded = counted(store.overflowed, "measurement");
            diagnosis.warnings.push(
                Warning::new("series_overflow", &self.id, message)
                    .evidence(format_args!("{folded} went to the series labelled otel.metric.overflow"))
                    .help("take a label with many values out of dimensions, or raise max_series"),
            );
        }
    }

    fn count(&self, counters: &mut Counters<'_>) {
        let store = &self.meter.store;
        counters.add("derived_series", &[], store.series().len() as u64);
        counters.add("measurements_overflowed_total", &[], store.overflowed);
        counters.add("tool_loops_total", &[], self.meter.tool_loops);
    }
}
