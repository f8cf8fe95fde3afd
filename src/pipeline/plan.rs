//! Builds the processors that a config runs, in the order that it runs them.

use super::stage::Stage;
use crate::config::{self, Content, Node};
use crate::declarations::Declarations;
use crate::processors::{FACTORIES, Factory, Setup};
use crate::wording::{nearest, quoted};
use crate::{ConfigError, Options, Signal, Warning};

mod analysis;
mod layout;
mod redaction;

pub use layout::Layout;

const DEFAULT_CONFIG: &str = "processors: {genai: , genai_cost: , genai_redact: }";

/// Processors that a host runs, and that we pass over.
const HOST_PROCESSORS: [&str; 2] = ["batch", "memory_limiter"];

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
        let mut root = config::parse(config, options, &mut plan.warnings)?;
        if root.is_null() {
            root = config::parse(DEFAULT_CONFIG, options, &mut plan.warnings)?;
        }
        plan.build(&root, options).map_err(|mut error| {
            // An empty value is rarely what was written, so say where it may have come from.
            if let Some(unset) = plan.warnings.iter().find(|warning| warning.code == "env_unset") {
                error.message += &format!(" (the variable {} is not set)", unset.subject);
            }
            error.located_in(&root)
        })?;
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

    fn build(&mut self, root: &Node, options: &Options) -> Result<(), ConfigError> {
        let layout = Layout::read(root)?;
        let mut passed_over = layout.host_sections.clone();
        for signal in Signal::ALL {
            let ids = match layout.processors_of(signal, &options.pipelines)? {
                Ok(ids) => ids,
                Err(refusal) => {
                    self.chains.push((signal, Err(refusal)));
                    continue;
                }
            };
            let mut chain = Vec::new();
            for id in ids {
                let (key, settings) = layout.definition(id)?;
                let Some(factory) = factory_of(key)? else {
                    passed_over.extend(Some(key.text()?).filter(|id| !passed_over.contains(id)));
                    continue;
                };
                if factory.signals.contains(&signal) {
                    let index = self.stage(key.text()?, factory, settings, &chain, options)?;
                    if chain.contains(&index) {
                        return Err(id.error(format_args!("{} is listed twice", quoted(id.text()?))));
                    }
                    chain.push(index);
                } else if layout.has_pipelines() {
                    return Err(id.error(format_args!(
                        "{} does not process {}",
                        quoted(id.text()?),
                        signal.name()
                    )));
                }
            }
            self.chains.push((signal, Ok(chain)));
        }
        self.add_default_redaction(options)?;
        if !passed_over.is_empty() {
            let names: Vec<_> = passed_over.into_iter().map(crate::wording::plain).collect();
            let message = format!("passed over, as the host's business: {}", names.join(", "));
            self.warnings.push(Warning::note("passed_over", "config", message));
        }
        Ok(())
    }

    /// The index of the stage with this id, which is built when a pipeline first lists it.
    fn stage(
        &mut self,
        id: &str,
        factory: &'static Factory,
        settings: &Node,
        earlier: &[usize],
        options: &Options,
    ) -> Result<usize, ConfigError> {
        if let Some(index) = self.stages.iter().position(|stage| stage.id == id) {
            return Ok(index);
        }
        let sampler =
            earlier.iter().filter_map(|&index| self.stages.get(index)).find(|stage| stage.factory.samples);
        let after_sampler = sampler.map(|stage| stage.id.as_str());
        let mut setup =
            Setup { id, options, after_sampler, warnings: vec![], declarations: Declarations::default() };
        let processor = (factory.build)(settings, &mut setup)?;
        self.warnings.extend(setup.warnings);
        self.stages.push(Stage::new(id, factory, setup.declarations, processor));
        Ok(self.stages.len() - 1)
    }
}

/// `transform/tokens` is of the type `transform`, and `traces/llm` of the signal `traces`.
pub fn type_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(factory, _)| factory)
}

/// None for a processor that the host runs.
pub fn factory_of(id: &Node) -> Result<Option<&'static Factory>, ConfigError> {
    let name = type_of(id.text()?);
    let factory = FACTORIES.iter().find(|factory| factory.names.contains(&name));
    if factory.is_some() || HOST_PROCESSORS.contains(&name) {
        return Ok(factory);
    }
    let names = FACTORIES.iter().filter_map(|factory| factory.names.first()).chain(&HOST_PROCESSORS).copied();
    let nearest = quoted(nearest(name, names).unwrap_or_default());
    Err(id.error(format_args!(
        "the processor {} is not supported; the nearest that is: {nearest}",
        quoted(name)
    )))
}

/// A processor names a file under a key that ends in `_file`.
pub fn named_files(root: &Node) -> Vec<String> {
    let processors = Layout::read(root).map(|layout| layout.processors).unwrap_or_default();
    let settings = processors.iter().filter(|(id, _)| matches!(factory_of(id), Ok(Some(_))));
    let settings = settings.flat_map(|(_, settings)| settings.entries().unwrap_or_default());
    let files = settings.filter_map(|(key, value)| match &value.content {
        Content::Scalar { text, .. } if key.text().ok()?.ends_with("_file") && !value.is_null() => {
            Some(text.clone())
        }
        _ => None,
    });
    files.collect()
}
