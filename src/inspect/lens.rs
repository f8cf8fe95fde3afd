//! Some of a config's processors, run in place, so that the spans and their notes can be read after.

use crate::otlp::{Arena, Batch};
use crate::pipeline::Stage;
use crate::pipeline::plan::Plan;
use crate::processors::{Context, Diagnosis, Shared};
use crate::{ConfigError, Options, Report, Signal, Timestamp};

const READER: &str = "genai";
const PRICER: &str = "genai_cost";

pub struct Lens {
    stages: Vec<Stage>,
    shared: Shared,
}

impl Lens {
    /// Puts spans into one vocabulary and prices them. A config that has `genai` or `genai_cost` does so
    /// its own way, with the edits that come before them: one may name the model, say.
    pub fn for_analysis(config: &str, options: &Options) -> Result<Self, ConfigError> {
        let mut stages = editing_stages(config, options)?;
        stages.retain(|stage| !is(stage, "genai_redact"));
        let last = stages.iter().rposition(|stage| is(stage, READER) || is(stage, PRICER));
        stages.truncate(last.map_or(0, |last| last + 1));
        for name in [PRICER, READER] {
            if !stages.iter().any(|stage| is(stage, name)) {
                let place = stages.iter().position(|stage| is(stage, PRICER)).unwrap_or(stages.len());
                let default = format!("processors: {{{name}: }}");
                stages.splice(place..place, editing_stages(&default, &Options::new(options.seed.0))?);
            }
        }
        Ok(Self { stages, shared: Shared::new(options.seed) })
    }

    /// Makes all of the config's edits, and drops nothing.
    pub fn for_preview(config: &str, options: &Options) -> Result<Self, ConfigError> {
        Ok(Self { stages: editing_stages(config, options)?, shared: Shared::new(options.seed) })
    }

    pub fn apply<'a>(&'a mut self, batch: &mut Batch<'a>, arena: &'a Arena) {
        let signal = batch.signal();
        let now = batch.median_time().unwrap_or_default();
        for stage in self.stages.iter_mut().filter(|stage| stage.factory.signals.contains(&signal)) {
            let shared = &mut self.shared;
            let mut cx = Context::new(arena, shared, now);
            // The replay of the config reports a failure. Here the batch goes on as far as it was edited.
            let _ = stage.processor_mut().process(batch, &mut cx);
        }
    }

    /// What `genai` and `genai_cost` have counted, and what they have to say.
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        for stage in self.stages.iter().filter(|stage| is(stage, READER) || is(stage, PRICER)) {
            stage.count(&mut report.counters);
            let warnings = &mut report.warnings;
            stage.diagnose(&mut Diagnosis { warnings, now: Timestamp(0), at_end: true });
        }
        report
    }
}

fn is(stage: &Stage, name: &str) -> bool {
    stage.factory.names.contains(&name)
}

/// Those of the traces pipeline that neither drop spans nor make metrics of them.
fn editing_stages(config: &str, options: &Options) -> Result<Vec<Stage>, ConfigError> {
    let plan = Plan::new(config, options)?;
    let order = plan.chain(Signal::Traces).unwrap_or_default().to_vec();
    let mut stages: Vec<_> = plan.stages.into_iter().map(Some).collect();
    let in_order = order.into_iter().filter_map(|index| stages.get_mut(index)?.take());
    Ok(in_order
        .filter(|stage| !stage.factory.samples && !is(stage, "filter") && !is(stage, "genai_metrics"))
        .collect())
}
