//! Builds the processors that a config runs, in the order that it runs them.

mod analysis;
mod builder;
mod catalog;
mod layout;
mod lenient;
pub mod load;
mod order;
mod redaction;

pub use builder::build_stage;
pub use catalog::{Runner, type_of};
pub use layout::{Layout, ServicePipeline};

use self::builder::PlanBuilder;
use super::stage::Stage;
use crate::config::Config;
use crate::{ConfigError, Options, Signal, Warning};

#[derive(Default)]
pub struct Plan {
    pub stages: Vec<Stage>,
    /// For each signal, its stages in order, or why it is refused.
    chains: Vec<(Signal, Result<Vec<usize>, String>)>,
    /// Notes and warnings about the config itself.
    pub warnings: Vec<Warning>,
}

impl Plan {
    pub fn new(config: &str, options: &Options) -> Result<Self, ConfigError> {
        let mut plan = Self::default();
        let config = load::chosen(config, options, &mut plan.warnings);
        let built = config
            .and_then(|config| plan.build(&config, options).map_err(|error| error.located_in(&config.root)));
        built.map_err(|error| error.with_file_name(options))?;
        Ok(plan)
    }

    /// The indexes of a signal's stages, or why the signal is refused.
    pub fn chain(&self, signal: Signal) -> Result<&[usize], String> {
        let chain = self.chains.iter().find(|(own, _)| *own == signal);
        chain.map_or(Ok(&[]), |(_, chain)| chain.as_deref().map_err(String::clone))
    }

    pub fn stages_of(&mut self, signal: Signal) -> impl Iterator<Item = &mut Stage> {
        let chain = self.chains.iter().find(|(own, _)| *own == signal);
        let chain = chain.and_then(|(_, chain)| chain.as_deref().ok()).unwrap_or_default();
        let mut stages: Vec<_> = self.stages.iter_mut().map(Some).collect();
        chain.iter().filter_map(move |&index| stages.get_mut(index)?.take())
    }

    fn build(&mut self, config: &Config, options: &Options) -> Result<(), ConfigError> {
        let layout = Layout::read(config)?;
        let mut builder = PlanBuilder::new(self, options, &layout.host_sections);
        let mut chains = Vec::new();
        for signal in Signal::ALL {
            let chain = match layout.route(signal, &options.pipelines, options.is_lenient)? {
                Ok(steps) => {
                    let chain = builder.chain(signal, &steps)?;
                    order::check(&steps, signal)?;
                    Ok(chain)
                }
                Err(refusal) => Err(refusal),
            };
            chains.push((signal, chain));
        }
        builder.finish();
        self.chains = chains;
        self.warnings.extend(layout.with_nested().flat_map(order::metrics_without_spans));
        self.add_default_redaction(options)
    }
}
