//! Finds attribute keys that are a slip of the finger away from a real one.

use std::collections::BTreeSet;

use super::census::Census;
use super::flow::key_uses;
use crate::declarations::Access;
use crate::genai::keys;
use crate::pipeline::Stage;
use crate::wording::quoted;
use crate::{Signal, Warning};

/// In a shorter key, two edits make another word.
const SHORTEST_KEY: usize = 10;

/// Each unknown key is compared with every real one, so a generated config is checked only this far.
const MAX_KEYS: usize = 500;

/// The keys that rules about LLM telemetry name most.
const WELL_KNOWN: &[&str] = &[
    keys::SERVICE_NAME,
    keys::ERROR_TYPE,
    keys::OPERATION,
    keys::PROVIDER,
    keys::SYSTEM,
    keys::CONVERSATION_ID,
    keys::REQUEST_ID,
    keys::REQUEST_MODEL,
    keys::MAX_TOKENS,
    keys::TEMPERATURE,
    keys::RESPONSE_ID,
    keys::RESPONSE_MODEL,
    keys::FINISH_REASONS,
    keys::INPUT_TOKENS,
    keys::OUTPUT_TOKENS,
    keys::CACHE_READ_TOKENS,
    keys::REASONING_TOKENS,
    keys::COST,
    keys::AGENT_NAME,
    keys::TOOL_NAME,
    keys::TOOL_ARGUMENTS,
    keys::TOOL_RESULT,
    keys::INPUT_MESSAGES,
    keys::OUTPUT_MESSAGES,
    keys::SYSTEM_INSTRUCTIONS,
    keys::ENGINE_DURATION,
    keys::TIME_TO_FIRST_TOKEN,
    keys::TIME_IN_QUEUE,
    keys::TIME_IN_PREFILL,
    keys::TIME_IN_DECODE,
    "gen_ai.prompt",
    "gen_ai.completion",
    "gen_ai.request.n",
    "gen_ai.usage.prompt_tokens",
    "gen_ai.usage.completion_tokens",
];

pub fn findings(stages: &[&Stage], signal: Signal, census: &Census) -> Vec<Warning> {
    let (sets, others): (Vec<_>, Vec<_>) =
        key_uses(stages, signal).into_iter().partition(|(_, used)| used.access == Access::Sets);
    let set = sets.iter().filter_map(|(_, used)| used.key.name());
    let real: BTreeSet<_> = WELL_KNOWN.iter().copied().chain(set).chain(census.keys(signal)).collect();
    // What our own processors remove is not the user's spelling.
    let written =
        others.into_iter().filter(|(_, used)| used.access == Access::Reads || used.holder.is_some());
    let unknown = written.filter_map(|(_, used)| {
        let key = used.key.name()?;
        ((SHORTEST_KEY..256).contains(&key.len()) && !real.contains(key)).then_some((key, used))
    });
    let findings = unknown.take(MAX_KEYS).filter_map(|(key, used)| {
        let near = real.iter().filter_map(|real| Some((slips(key, real)?, real))).min()?.1;
        let warning = Warning::new("key_misspelt", key, format!("{} looks like a misspelling", quoted(key)));
        Some(warning.help(format_args!("the nearest is {}", quoted(near))).at(used.position))
    });
    findings.collect()
}

/// One or two edits. Keys that differ only in a number, as those of messages do, are both meant.
fn slips(key: &str, real: &str) -> Option<usize> {
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let edits = (key.len().abs_diff(real.len()) <= 2).then(|| strsim::osa_distance(key, real))?;
    (edits <= 2 && letters(key) != letters(real)).then_some(edits)
}
