//! Makes sure that every signal is redacted, unless its pipeline says how.

use super::{Plan, build_stage};
use crate::config::{Node, Position};
use crate::declarations::Access;
use crate::genai::content;
use crate::pipeline::Stage;
use crate::processors::{FACTORIES, KeyReaders};
use crate::wording::quoted;
use crate::{ConfigError, Options, Signal};

impl Plan {
    /// Adds the default `genai_redact` to each chain that has none: before its first sampler, so that no
    /// prompt waits there, or else last.
    pub(super) fn add_default_redaction(&mut self, options: &Options) -> Result<(), ConfigError> {
        let default = self.stages.len();
        let mut is_used = false;
        for (signal, chain) in &mut self.chains {
            let Ok(chain) = chain else { continue };
            let stages: Vec<_> = chain.iter().filter_map(|&index| self.stages.get(index)).collect();
            if stages.iter().any(|stage| stage.declarations.redaction.is_some()) {
                continue;
            }
            let place = stages.iter().position(|stage| stage.factory.samples).unwrap_or(stages.len());
            stages.iter().skip(place).try_for_each(|stage| refuse_reading_content(stage, *signal))?;
            chain.insert(place, default);
            is_used = true;
        }
        if is_used {
            self.stages.push(self.default_redaction(options)?);
        }
        Signal::ALL.into_iter().for_each(|signal| self.introduce_readers(signal));
        Ok(())
    }

    /// Tells each redaction in a signal's chain which keys the other stages read.
    fn introduce_readers(&mut self, signal: Signal) {
        let mut stages: Vec<_> = self.stages_of(signal).collect();
        let derives = |stage: &Stage| stage.factory.names.contains(&"genai_metrics");
        let dimensions =
            stages.iter().filter(|stage| derives(stage)).flat_map(|stage| keys_read(stage, signal));
        let dimensions: Vec<_> = dimensions.map(|(key, _)| key.to_owned()).collect();
        let mut rules = Vec::new();
        for stage in stages.iter_mut().rev() {
            if stage.declarations.redaction.is_some() {
                let readers = KeyReaders { dimensions: dimensions.clone(), rules: rules.clone() };
                stage.learn_readers(readers);
            } else if !derives(stage) {
                rules.extend(keys_read(stage, signal).map(|(key, position)| (key.to_owned(), position)));
            }
        }
    }

    fn default_redaction(&self, options: &Options) -> Result<Stage, ConfigError> {
        let factory = FACTORIES.iter().find(|factory| factory.names.contains(&"genai_redact"));
        let factory =
            factory.ok_or_else(|| ConfigError::at(Position::default(), "genai_redact is missing"))?;
        let is_taken = self.stages.iter().any(|stage| stage.id == "genai_redact");
        let id = if is_taken { "genai_redact/default" } else { "genai_redact" };
        let (stage, _) = build_stage(id, factory, &Node::null(Position::default()), options, None)?;
        Ok(stage)
    }
}

/// A rule that stands after the default redaction can never find content.
fn refuse_reading_content(stage: &Stage, signal: Signal) -> Result<(), ConfigError> {
    let Some((key, position)) = keys_read(stage, signal).find(|(key, _)| content::is_content(key.as_bytes()))
    else {
        return Ok(());
    };
    let (key, id) = (quoted(key), quoted(&stage.id));
    Err(ConfigError::at(
        position,
        format_args!(
            "this reads {key}, which the default redaction has removed by then; list genai_redact after {id} \
             in the {} pipeline, with mode: keep if content is meant to leave",
            signal.name()
        ),
    ))
}

fn keys_read(stage: &Stage, signal: Signal) -> impl Iterator<Item = (&str, Position)> {
    let uses = stage.declarations.key_uses.iter();
    let reads =
        uses.filter(move |used| used.access == Access::Reads && used.signal.is_none_or(|own| own == signal));
    reads.filter_map(|read| Some((read.key.name()?, read.position)))
}
