//! Runs the user's config over the input, as `spansieve process` would.

use crate::processors::PolicyMatches;
use crate::{ConfigError, Encoding, Options, Output, Pipeline, Report, Request, Signal, Warning};

pub struct Replay {
    pipeline: Pipeline,
    /// One for each signal that the config has no pipeline for. Such input is still inspected.
    refusals: Vec<Warning>,
}

/// The spans as they reached a processor that may drop them.
pub struct DropPoint {
    pub processor: String,
    pub spans: Vec<Request>,
}

impl Replay {
    pub fn new(config: &str, options: &Options) -> Result<Self, ConfigError> {
        let pipeline = Pipeline::new(config, options.clone().set_output_encoding(Encoding::Protobuf))?;
        Ok(Self { pipeline, refusals: Vec::new() })
    }

    /// The list to which samplers will add their decisions.
    pub fn decisions(&mut self) -> &mut Vec<PolicyMatches> {
        self.pipeline.shared.decisions.get_or_insert_default()
    }

    /// From now on, keeps a copy of the spans that reach each sampler and filter.
    pub fn keep_drop_points(&mut self) {
        for stage in self.pipeline.stages_mut(Signal::Traces) {
            if stage.factory.samples || stage.factory.names.contains(&"filter") {
                stage.reached = Some(Vec::new());
            }
        }
    }

    /// In the pipeline's order.
    pub fn take_drop_points(&mut self) -> Vec<DropPoint> {
        let request = |payload| Request { signal: Signal::Traces, encoding: Encoding::Protobuf, payload };
        let drop_points = self.pipeline.stages_mut(Signal::Traces).filter_map(|stage| {
            let spans = stage.reached.take()?.into_iter().map(request).collect();
            Some(DropPoint { processor: stage.id.clone(), spans })
        });
        drop_points.collect()
    }

    pub fn process(&mut self, signal: Signal, protobuf: &[u8], emit: impl FnMut(Request)) {
        match self.pipeline.process(signal, Encoding::Protobuf, protobuf, None) {
            Ok(output) => self.emit_all(output, |pipeline| pipeline.tick(None), emit),
            Err(_) if self.refusals.iter().any(|refusal| refusal.subject == signal.name()) => {}
            Err(error) => {
                let message = format!("the config refuses {}", signal.name());
                self.refusals.push(Warning::new(error.code, signal.name(), message).evidence(error));
            }
        }
    }

    pub fn finish(&mut self, emit: impl FnMut(Request)) -> Report {
        let output = self.pipeline.drain(None);
        self.emit_all(output, |pipeline| pipeline.drain(None), emit);
        let mut report = self.pipeline.report();
        report.warnings.append(&mut self.refusals);
        report
    }

    fn emit_all(
        &mut self,
        mut output: Output,
        next: fn(&mut Pipeline) -> Output,
        mut emit: impl FnMut(Request),
    ) {
        loop {
            output.batches.into_iter().for_each(&mut emit);
            if !output.more {
                return;
            }
            output = next(&mut self.pipeline);
        }
    }
}
