//! Which keys hold counts of tokens, in any spelling.

use std::sync::LazyLock;

use bstr::ByteSlice;

use super::dialects::DIALECTS;
use super::keys;
use crate::hash::{HashMap, Seed};

/// Which side of a call a key counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UsageSide {
    /// The input, a part of it, or a total that includes it.
    Input,
    Output,
}

const STANDARD_COUNTS: &str = "gen_ai.usage.";

/// Each key or family of keys, with the standard key that a rule makes of it.
static COUNTS: LazyLock<HashMap<&[u8], Option<&str>>> = LazyLock::new(|| {
    let mut counts = Seed::default().hash_map();
    let listed = DIALECTS.iter().flat_map(|dialect| dialect.usage_keys.split_whitespace());
    counts.extend(listed.map(|key| (key.as_bytes(), None)));
    let rules = DIALECTS.iter().flat_map(|dialect| dialect.rules.iter().chain(dialect.shared_rules));
    let renames =
        rules.filter(|rule| rule.moves && rule.to.starts_with(STANDARD_COUNTS) && rule.to != keys::COST);
    counts.extend(renames.map(|rule| (rule.from.as_bytes(), Some(rule.to))));
    counts
});

/// None for a key that no dialect knows as a count.
pub fn usage_side(key: &[u8]) -> Option<UsageSide> {
    let families = key.find_iter(".").take(4).filter_map(|dot| key.get(..=dot));
    let standard = std::iter::once(key).chain(families).find_map(|own| COUNTS.get(own))?;
    let name = standard.map_or(key, str::as_bytes).to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains_str(word));
    if has(&["cost", "tier", "geo"]) {
        None
    } else if has(&["output", "completion", "reasoning", "thought", "thinking", "candidates"]) {
        Some(UsageSide::Output)
    } else {
        Some(UsageSide::Input)
    }
}

/// Whether a key ends as libraries usually name a call's count of tokens, or a dump of its counts.
pub fn is_named_like_a_count(key: &[u8]) -> bool {
    const NAMES: [&str; 14] = [
        "usage",
        "totaltokens",
        "inputtokens",
        "prompttokens",
        "outputtokens",
        "completiontokens",
        "inputtokencount",
        "prompttokencount",
        "outputtokencount",
        "completiontokencount",
        "tokensinput",
        "tokensprompt",
        "tokensin",
        "promptevalcount",
    ];
    let end = key.get(key.len().saturating_sub(64)..).unwrap_or(key);
    let letters: Vec<u8> =
        end.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect();
    let is_limit = ["max", "limit", "remaining", "budget"].iter().any(|word| letters.contains_str(word));
    !is_limit && NAMES.iter().any(|name| letters.ends_with_str(name))
}
