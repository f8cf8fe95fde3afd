//! Where the journal stands in a config, and where the records of an earlier config belong in it.

use crate::ConfigError;
use crate::pipeline::Stage;
use crate::pipeline::plan::type_of;
use crate::wording::quoted;

/// A sampler in which spans wait.
pub struct JournaledSampler {
    pub id: String,
    /// Its place in the traces pipeline.
    pub position: usize,
    pub next_processor: String,
    /// No prompt is left in the spans that reach it.
    pub is_redacted: bool,
}

/// Refuses a config that would write prompts to the journal, unless it has chosen to keep them.
pub fn journaled_samplers(stages: &[&Stage]) -> Result<Vec<JournaledSampler>, ConfigError> {
    let redactions = |from: usize| stages.iter().skip(from).filter_map(|stage| stage.declarations.redaction);
    let keeps_content = redactions(0).any(|redaction| redaction.keeps_content);
    let samplers = stages.iter().enumerate().filter(|(_, stage)| stage.holds_spans);
    let journaled = samplers.map(|(position, stage)| match redactions(position).next() {
        Some(later) if !keeps_content => Err(ConfigError::at(
            later.position,
            format_args!(
                "this redaction runs after {id}, whose waiting spans are written to the journal, so their \
                 prompts would reach the disk; list it before {id}, or choose to store prompts with mode: keep \
                 or keep_when",
                id = quoted(&stage.id)
            ),
        )),
        _ => Ok(JournaledSampler {
            id: stage.id.clone(),
            position,
            next_processor: stages.get(position + 1).map(|next| next.id.clone()).unwrap_or_default(),
            is_redacted: !keeps_content,
        }),
    });
    journaled.collect()
}

/// The place of the sampler that takes over from the one with this id.
pub fn successor(stages: &[&Stage], sampler: &[u8]) -> Option<usize> {
    let find = |fits: &dyn Fn(&Stage) -> bool| stages.iter().position(|stage| fits(stage));
    find(&|stage| stage.id.as_bytes() == sampler)
        .or_else(|| find(&|stage| stage.holds_spans))
        .or_else(|| find(&|stage| type_of(&stage.id) == "tail_sampling"))
}

/// The index of the processor that takes over the state of the one with this id.
pub fn heir(stages: &[Stage], processor: &str) -> Option<usize> {
    let same_id = stages.iter().position(|stage| stage.id == processor);
    same_id.or_else(|| stages.iter().position(|stage| type_of(&stage.id) == type_of(processor)))
}
