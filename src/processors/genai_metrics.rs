//! `genai_metrics`: derives the standard metrics, and a few more, from spans and log records.

mod charge;
mod export;
mod instruments;
mod labels;
mod measure;
mod missing_dimensions;
mod saved_charge;
mod series;
mod settings;
mod usage;
mod waiting;

use self::export::Exporter;
use self::measure::Meter;
use self::series::SeriesStore;
use self::settings::MetricsSettings;
use self::usage::UsageContext;
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::config::{ConfigError, Node};
use crate::otlp::Batch;
use crate::report::Counters;
use crate::wording::{counted, quoted};
use crate::{Signal, Warning};

pub const FACTORY: Factory =
    Factory { names: &["genai_metrics"], signals: &Signal::ALL, samples: false, build };

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    if !setup.options.can_hold {
        return Err(node.error(
            "genai_metrics sends metrics on a timer, which this host cannot do; run it in the Collector",
        ));
    }
    let settings = node.table(|table| MetricsSettings::read(table, setup))?;
    if let Some(sampler) = setup.after_sampler {
        let message = format!(
            "{} stands after {}, so it sees only the traces that are kept",
            quoted(setup.id),
            quoted(sampler)
        );
        let help = "list it before the sampler; here its totals are estimates from the spans' weights, and too low where a span has none";
        setup.warnings.push(Warning::new("metrics_after_sampler", setup.id, message).help(help));
    }
    let meter = Meter::new(&settings, setup.options.seed);
    Ok(Box::new(MetricsProcessor {
        id: setup.id.to_owned(),
        meter,
        settings,
        store: SeriesStore::new(setup.options.seed),
        exporter: Exporter::default(),
        unreadable_records: 0,
    }))
}

struct MetricsProcessor {
    id: String,
    settings: MetricsSettings,
    meter: Meter,
    store: SeriesStore,
    exporter: Exporter,
    unreadable_records: u64,
}

impl Processor for MetricsProcessor {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        if batch.signal() != Signal::Metrics {
            cx.classify(batch);
            self.exporter.start(&mut self.store, &self.settings, cx);
            self.meter.measure(batch, &mut UsageContext::new(&mut self.store, &self.settings, cx));
        }
        Ok(())
    }

    fn release<'a>(&'a mut self, cx: &mut Context<'a, '_>) -> Option<Batch<'a>> {
        self.exporter.set_time(&mut self.store, cx);
        self.meter.usage.settle(
            cx.draining,
            cx.stopping,
            &mut UsageContext::new(&mut self.store, &self.settings, cx),
        );
        self.exporter.next_batch(&mut self.store, &self.settings, cx)
    }

    fn restore(&mut self, key: u128, bytes: &[u8], cx: &mut Context<'_, '_>) {
        self.exporter.start(&mut self.store, &self.settings, cx);
        match saved_charge::load(
            bytes,
            &self.settings.dimensions,
            &mut self.meter.labels,
            &mut cx.shared.traces,
        ) {
            Ok(charge) => self.meter.usage.restore(
                charge,
                key,
                &mut UsageContext::new(&mut self.store, &self.settings, cx),
            ),
            Err(_) => {
                self.unreadable_records += 1;
                cx.shared.saved_state.remove(key);
            }
        }
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        diagnosis.warnings.extend(self.exporter.renamed_note(&self.id));
        self.meter.usage.missing.diagnose(&self.settings, diagnosis.warnings);
        let overflowed = self.store.overflowed;
        if overflowed > 0 {
            let message = format!("a metric of {} has reached its limit of series", quoted(&self.id));
            let folded = counted(overflowed, "measurement");
            diagnosis.warnings.push(
                Warning::new("series_overflow", &self.id, message)
                    .evidence(format_args!("{folded} went to series labelled otel.metric.overflow"))
                    .help("take a label with many values out of dimensions, or raise max_series")
                    .past_events(overflowed),
            );
        }
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add("derived_series", &[], self.store.len() as u64);
        counters.add("measurements_overflowed_total", &[], self.store.overflowed);
        counters.add("calls_lost_from_journal_total", &[], self.unreadable_records);
        counters.add("tool_loops_total", &[], self.meter.tool_loops);
        counters.add("calls_waiting_for_dimensions", &[], self.meter.usage.waiting.len() as u64);
    }
}
