//! `genai_redact`: takes content and credentials out of spans, logs and metrics, and leaves their metadata.

mod audit;
mod items;
mod keep_when;
mod mask;
mod pass;
mod removals;
mod series;
mod settings;
mod span_name;
mod values;

pub use self::audit::ContentAudit;
use self::pass::RedactPass;
use self::removals::Removals;
use self::series::SeriesNumbers;
use self::settings::RedactSettings;
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::Signal;
use crate::config::{ConfigError, Node, Position};
use crate::hash::Seed;
use crate::otlp::Batch;
use crate::report::Counters;

pub const FACTORY: Factory =
    Factory { names: &["genai_redact"], signals: &Signal::ALL, samples: false, build };

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let settings = node.table(RedactSettings::read)?;
    settings.declare(node, setup);
    Ok(Box::new(Redactor::new(setup.id, settings, setup.options.seed)))
}

/// The keys that other processors of a pipeline read.
pub struct KeyReaders {
    /// Those of `genai_metrics`, wherever it stands. The user has said that these are labels.
    pub dimensions: Vec<String>,
    /// Those of later policies and rules, with their places.
    pub rules: Vec<(String, Position)>,
}

struct Redactor {
    id: String,
    settings: RedactSettings,
    removals: Removals,
    series: SeriesNumbers,
}

impl Redactor {
    fn new(id: &str, settings: RedactSettings, seed: Seed) -> Self {
        Self { id: id.to_owned(), settings, removals: Removals::default(), series: SeriesNumbers::new(seed) }
    }
}

impl Processor for Redactor {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        if self.settings.is_off() {
            return Ok(());
        }
        let mut pass = RedactPass::new(&self.settings, &mut self.removals, cx);
        match batch {
            Batch::Traces(groups) => pass.spans(groups),
            Batch::Metrics(groups) => pass.metrics(groups, &mut self.series),
            Batch::Logs(groups) => pass.logs(groups),
        }
        cx.redacted_bytes = pass.saved_bytes.try_into().unwrap_or(0);
        Ok(())
    }

    fn learn_readers(&mut self, readers: KeyReaders) {
        self.settings.dimensions.extend(readers.dimensions);
        self.removals.watch(readers.rules);
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        self.removals.diagnose(&self.id, diagnosis.warnings);
        diagnosis.warnings.extend(self.settings.keep_when.warning(&self.id));
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add("values_removed_total", &[], self.removals.removed);
        counters.add("values_masked_total", &[], self.removals.rewritten);
    }
}
