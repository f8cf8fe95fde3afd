//! Finds attribute keys that are a slip of the finger away from a real one.

use std::collections::{BTreeMap, BTreeSet};

use super::census::Census;
use super::flow::key_uses;
use crate::declarations::{Access, KeyUse};
use crate::genai::keys;
use crate::pipeline::Stage;
use crate::wording::quoted;
use crate::{Signal, Warning};

/// Each unknown key is compared with every real one, so a generated config is checked only this far.
const MAX_KEYS: usize = 500;
const MAX_KEY_LENGTH: usize = 256;

const SEPARATORS: [char; 3] = ['.', '_', '-'];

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
    "gen_ai.response.finish_reason",
    "gen_ai.usage.prompt_tokens",
    "gen_ai.usage.completion_tokens",
];

pub fn findings(stages: &[&Stage], signal: Signal, census: &Census) -> Vec<Warning> {
    let uses = key_uses(stages, signal);
    let named: Vec<_> = uses.iter().filter_map(|(_, used)| Some((used.key.name()?, *used))).collect();
    let is_write = |used: &KeyUse| matches!(used.access, Access::Sets | Access::Changes);
    let set: BTreeSet<_> = named.iter().filter(|(_, used)| is_write(used)).map(|(key, _)| *key).collect();
    let known: BTreeSet<_> = WELL_KNOWN.iter().copied().chain(census.keys(signal)).collect();

    // A rule that names two like keys, as a rename does, means both.
    let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
    for (key, used) in &named {
        lines.entry(*key).or_default().insert((used.position.file, used.position.line));
    }
    let share_a_rule =
        |a: &str, b: &str| lines.get(a).zip(lines.get(b)).is_some_and(|(a, b)| !a.is_disjoint(b));

    // What our own processors remove is not the user's spelling.
    let written = named.iter().filter(|(_, used)| used.access == Access::Reads || used.holder.is_some());
    let unknown =
        written.filter(|(key, _)| key.len() < MAX_KEY_LENGTH && !set.contains(key) && !known.contains(key));
    let findings = unknown.take(MAX_KEYS).filter_map(|&(key, used)| {
        // Without dots it is a label in Prometheus's style, unless the data shows otherwise.
        let is_mispunctuated = |real: &str| {
            (key.contains('.') || census.has_key(signal, real)) && letters(key).eq(letters(real))
        };
        let near = (known.iter().filter(|real| is_mispunctuated(real) || has_one_slip(key, real)))
            .chain(set.iter().filter(|real| has_one_slip(key, real)))
            .find(|real| !share_a_rule(key, real))?;
        let warning = Warning::new("key_misspelt", key, format!("{} looks like a misspelling", quoted(key)));
        Some(warning.help(format_args!("the nearest is {}", quoted(near))).at(used.position))
    });
    findings.collect()
}

fn letters(key: &str) -> impl Iterator<Item = char> {
    key.chars().filter(|c| !SEPARATORS.contains(c)).map(|c| c.to_ascii_lowercase())
}

/// Whether the keys differ in one word, and by less than another word would: `pod` is no slip of `job`.
fn has_one_slip(key: &str, real: &str) -> bool {
    let (words, real_words) = (key.split(SEPARATORS), real.split(SEPARATORS));
    if key.len().abs_diff(real.len()) > 2 || words.clone().count() != real_words.clone().count() {
        return false;
    }
    let mut differing = words.zip(real_words).filter(|(word, real)| word != real);
    let (Some((word, real)), None) = (differing.next(), differing.next()) else { return false };
    // Keys that differ only in a number, as those of messages do, are both meant.
    let without_digits = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    let is_swap = strsim::levenshtein(word, real) == 2;
    match strsim::osa_distance(word, real) {
        _ if without_digits(word) == without_digits(real) => false,
        1 => is_swap || real.len() >= 5 || (real.len() == 4 && word.len() != 4),
        2 => real.len() >= 8,
        _ => false,
    }
}
