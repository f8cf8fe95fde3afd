//! The part of a config that says how to read and price its input.

use super::Plan;
use crate::pipeline::Stage;
use crate::{ConfigError, Options, Signal};

const READER: &str = "genai";
const PRICER: &str = "genai_cost";

impl Plan {
    /// Keeps `genai` and `genai_cost`, or adds them, with the edits that come before them: one may name the
    /// model, say. Nothing in the result drops or redacts anything.
    pub fn for_analysis(self, options: &Options) -> Result<Self, ConfigError> {
        let mut stages = self.editing_stages();
        let last = stages.iter().rposition(|stage| is(stage, READER) || is(stage, PRICER));
        stages.truncate(last.map_or(0, |last| last + 1));
        for name in [PRICER, READER] {
            if !stages.iter().any(|stage| is(stage, name)) {
                let place = stages.iter().position(|stage| is(stage, PRICER)).unwrap_or(stages.len());
                let default = Self::new(&format!("processors: {{{name}: }}"), &Options::new(options.seed.0))?;
                stages.splice(place..place, default.editing_stages());
            }
        }
        let chain = |signal| {
            let serving =
                stages.iter().enumerate().filter(|(_, stage)| stage.factory.signals.contains(&signal));
            (signal, Ok(serving.map(|(index, _)| index).collect()))
        };
        Ok(Self { chains: Signal::ALL.map(chain).into(), stages, ..Self::default() })
    }

    /// Those of the traces pipeline, or of the logs pipeline where there is none.
    fn editing_stages(self) -> Vec<Stage> {
        let order =
            self.chain(Signal::Traces).or_else(|_| self.chain(Signal::Logs)).unwrap_or_default().to_vec();
        let mut stages: Vec<_> = self.stages.into_iter().map(Some).collect();
        let in_order = order.into_iter().filter_map(|index| stages.get_mut(index)?.take());
        let takes_away =
            |stage: &Stage| ["filter", "genai_redact", "genai_metrics"].iter().any(|name| is(stage, name));
        in_order.filter(|stage| !stage.factory.samples && !takes_away(stage)).collect()
    }
}

fn is(stage: &Stage, name: &str) -> bool {
    stage.factory.names.contains(&name)
}
