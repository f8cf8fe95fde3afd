//! Builds each signal's stages, and each processor only once.

use super::catalog::{self, Runner};
use super::layout::ListedProcessor;
use super::{Plan, lenient};
use crate::config::{ErrorKind, Node, Position};
use crate::declarations::{Access, Declarations, Key, KeyUse};
use crate::pipeline::Stage;
use crate::processors::{Factory, Setup};
use crate::wording::{plain, quoted};
use crate::{ConfigError, Options, Signal, Warning};

pub struct PlanBuilder<'b, 'n> {
    plan: &'b mut Plan,
    options: &'b Options,
    /// Where each id so far is defined, and the index of its stage unless it was left out.
    built: Vec<(&'n Node, Option<usize>)>,
    /// Sections and processors that are the host's.
    ignored: Vec<&'n str>,
}

impl<'b, 'n> PlanBuilder<'b, 'n> {
    pub fn new(plan: &'b mut Plan, options: &'b Options, host_sections: &[&'static str]) -> Self {
        Self { plan, options, built: Vec::new(), ignored: host_sections.to_vec() }
    }

    /// The indexes of the stages that run.
    pub fn chain(
        &mut self,
        signal: Signal,
        steps: &[ListedProcessor<'n>],
    ) -> Result<Vec<usize>, ConfigError> {
        let (mut chain, mut left_out) = (Vec::new(), None);
        for step in steps {
            let (id, runner) = (step.id.text()?, Runner::of(step.id));
            match runner {
                Runner::Host => self.ignored.extend(Some(id).filter(|id| !self.ignored.contains(id))),
                // Without pipelines, a processor runs on the signals that it serves.
                Runner::Us(factory) if !factory.signals.contains(&signal) => {
                    if !std::ptr::eq(step.listed, step.id) {
                        return Err(step.listed.error(format_args!(
                            "{} does not process {}",
                            quoted(id),
                            signal.name()
                        )));
                    }
                }
                _ => match self.stage(step, runner, &chain)? {
                    Some(index) if chain.contains(&index) => {
                        return Err(step.listed.error(format_args!("{} is listed twice", quoted(id))));
                    }
                    Some(index) => {
                        chain.push(index);
                        if let (Some(position), Some(stage)) =
                            (left_out.take(), self.plan.stages.get_mut(index))
                        {
                            // What was left out may set any key before this stage reads it.
                            let (access, key, signal) = (Access::Changes, Key::ANY, Some(signal));
                            stage
                                .declarations
                                .key_uses
                                .insert(0, KeyUse { position, access, key, signal, holder: None });
                        }
                    }
                    None => left_out = Some(step.id.position),
                },
            }
        }
        Ok(chain)
    }

    pub fn finish(self) {
        if !self.ignored.is_empty() {
            let names: Vec<_> = self.ignored.into_iter().map(plain).collect();
            let message = format!("ignored, because a Collector runs them: {}", names.join(", "));
            self.plan.warnings.push(Warning::note("passed_over", "config", message).at(Position::default()));
        }
    }

    /// The index of a step's stage, which is built when a pipeline first lists it.
    fn stage(
        &mut self,
        step: &ListedProcessor<'n>,
        runner: Runner,
        earlier: &[usize],
    ) -> Result<Option<usize>, ConfigError> {
        if let Some((_, index)) = self.built.iter().find(|(id, _)| std::ptr::eq(*id, step.id)) {
            return Ok(*index);
        }
        let stage = match runner {
            Runner::Us(factory) => self.build(step, factory, earlier)?,
            _ => self.leave_out(step.id, runner).map(|()| None)?,
        };
        let index = stage.is_some().then_some(self.plan.stages.len());
        self.plan.stages.extend(stage);
        self.built.push((step.id, index));
        Ok(index)
    }

    fn build(
        &mut self,
        step: &ListedProcessor<'_>,
        factory: &'static Factory,
        earlier: &[usize],
    ) -> Result<Option<Stage>, ConfigError> {
        let Plan { stages, warnings, .. } = &mut *self.plan;
        let sampler =
            earlier.iter().filter_map(|&index| stages.get(index)).find(|stage| stage.factory.samples);
        let (id, after_sampler) = (step.id.text()?, sampler.map(|stage| stage.id.as_str()));
        let build = |settings: &Node| build_stage(id, factory, settings, self.options, after_sampler);
        let built = if self.options.is_lenient {
            lenient::build(step.id, step.settings, self.options, warnings, build)?
        } else {
            step.settings.require_resolved()?;
            Some(build(step.settings)?)
        };
        let Some((stage, own_warnings)) = built else { return Ok(None) };
        warnings.extend(own_warnings.into_iter().filter(|_| !step.is_outer));
        Ok(Some(stage))
    }

    /// Only a lenient load goes on without a processor, since its work would be missing.
    fn leave_out(&mut self, id: &Node, runner: Runner) -> Result<(), ConfigError> {
        let refusal = catalog::refusal(id);
        if !self.options.is_lenient {
            return id.require_resolved().and(Err(refusal));
        }
        match runner {
            _ if !id.unresolved.is_empty() => self.plan.warnings.extend(lenient::unresolved_findings(id)),
            // Loading has said why its config could not be followed.
            Runner::Spansieve => {
                self.plan.warnings.push(lenient::not_run(id, &id.error("its own config is not here")))
            }
            _ if refusal.kind == ErrorKind::Unsupported => {
                self.plan.warnings.push(lenient::not_run(id, &refusal))
            }
            _ => return Err(refusal),
        }
        Ok(())
    }
}

/// A stage, and the warnings that are active for as long as it runs.
pub fn build_stage(
    id: &str,
    factory: &'static Factory,
    settings: &Node,
    options: &Options,
    after_sampler: Option<&str>,
) -> Result<(Stage, Vec<Warning>), ConfigError> {
    let mut setup =
        Setup { id, options, after_sampler, warnings: vec![], declarations: Declarations::default() };
    let processor = (factory.build)(settings, &mut setup)?;
    Ok((Stage::new(id, factory, setup.declarations, processor), setup.warnings))
}
