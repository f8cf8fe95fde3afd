//! Finds e-mail addresses, API keys, card numbers and the user's own patterns in text.

use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::escapes::Unescaped;
use crate::config::{ConfigError, Content, Node, Table};

/// Latin, Greek and Cyrillic letters only: in a script without spaces, the mask would take the sentence.
const EMAIL: &str = r"(?x)
    [a-zA-Z0-9._%+\-\u{c0}-\u{52f}]+ @ (?:[a-zA-Z0-9\-\u{c0}-\u{52f}]+\.)+ [a-zA-Z\u{c0}-\u{52f}]{2,}";

/// Keys are known by their issuers' prefixes. Providers' errors show a key with stars in its middle.
const API_KEY: &str = r"(?x-u)
    \b(?: (?:sk|pk-lf|xai|pplx|nvapi|glpat|xox[abprs]) - [\w*\-]{16,}
        | (?:[sr]k_live|[sr]k_test|gsk|hf|r8|gh[pousr]|github_pat|lsv2) _ \w{16,}
        | AIza [\w\-]{30,}
        | A[KS]IA [A-Z0-9]{16}
        | eyJ [\w\-]{16,} [\w.\-]*
        | [Bb]earer \x20 [\w.~+/\-]{20,} =* )";

/// Groups of four, or American Express's and Diners' 4-6-5 and 4-6-4, or 13 digits.
const CARD_NUMBER: &str = r"(?x-u)
    \b [2-6]\d{3} (?: (?:[\x20\-]?\d{4}){3} \d{0,3} | [\x20\-]?\d{6} [\x20\-]?\d{4,5} | \d{9} ) \b";

/// `a@b.cc`: no built-in pattern matches less.
const SHORTEST_BUILT_IN: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BuiltIn {
    Email,
    ApiKey,
    CardNumber,
}

const BUILT_INS: &[(&str, BuiltIn)] =
    &[("email", BuiltIn::Email), ("api_key", BuiltIn::ApiKey), ("card_number", BuiltIn::CardNumber)];

pub struct Masker {
    /// On its own, it is searched for by its `@`, which is far quicker than by an automaton.
    email: Option<Regex>,
    /// Keys and card numbers, in one pass.
    secrets: Option<Regex>,
    /// With their replacements.
    own: Vec<(Regex, String)>,
}

type Found<'m> = Vec<(Range<usize>, &'m str)>;

impl Masker {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let built_ins: Vec<_> = match table.optional::<Vec<&Node>>("built_in_patterns")? {
            Some(names) => {
                names.iter().map(|name| name.choice("pattern", BUILT_INS)).collect::<Result<_, _>>()?
            }
            None => BUILT_INS.iter().map(|(_, built_in)| *built_in).collect(),
        };
        let compile = |patterns: &[(BuiltIn, &str)]| {
            let chosen = patterns.iter().filter(|(built_in, _)| built_ins.contains(built_in));
            let chosen: Vec<_> = chosen.map(|(_, pattern)| format!("(?:{pattern})")).collect();
            let regex = (!chosen.is_empty()).then(|| Regex::new(&chosen.join("|")));
            regex.transpose().map_err(|error| table.node.error(error))
        };
        let email = compile(&[(BuiltIn::Email, EMAIL)])?;
        let secrets = compile(&[(BuiltIn::ApiKey, API_KEY), (BuiltIn::CardNumber, CARD_NUMBER)])?;
        let own = table.or_default::<Vec<&Node>>("patterns")?.into_iter().map(own_pattern);
        Ok(Self { email, secrets, own: own.collect::<Result<_, _>>()? })
    }

    /// None if there is nothing to mask.
    pub fn mask(&self, source: &[u8]) -> Option<Vec<u8>> {
        if source.len() < SHORTEST_BUILT_IN && self.own.is_empty() {
            return None;
        }
        let unescaped = Unescaped::new(source);
        let mut found = self.find(unescaped.as_ref().map_or(source, |unescaped| &unescaped.text));
        if found.is_empty() {
            return None;
        }
        found.sort_by_key(|(range, _)| range.start);
        let in_source = |at| unescaped.as_ref().map_or(at, |unescaped| unescaped.in_source(at));
        let (mut masked, mut done) = (Vec::with_capacity(source.len()), 0);
        for (range, replacement) in found {
            // A match that overlaps the one before it only widens that mask.
            if let Some(between) = source.get(done..in_source(range.start)) {
                masked.extend_from_slice(between);
                masked.extend_from_slice(replacement.as_bytes());
            }
            done = done.max(in_source(range.end));
        }
        masked.extend_from_slice(source.get(done..).unwrap_or_default());
        Some(masked)
    }

    fn find(&self, text: &[u8]) -> Found<'_> {
        let mut found = Found::new();
        if let Some(email) = self.email.as_ref().filter(|_| text.find_byte(b'@').is_some()) {
            found.extend(email.find_iter(text).map(|address| (address.range(), "[EMAIL]")));
        }
        let mut from = 0;
        while let Some(secret) = self.secrets.as_ref().and_then(|secrets| secrets.find_at(text, from)) {
            let before = text.get(..secret.start()).unwrap_or_default();
            let replacement = replacement_of(secret.as_bytes(), before);
            // A card's number may start inside digits that are none.
            from = if replacement.is_some() { secret.end() } else { secret.start() + 1 };
            found.extend(replacement.map(|replacement| (secret.range(), replacement)));
        }
        for (pattern, replacement) in &self.own {
            let matches = pattern.find_iter(text).filter(|matched| !matched.is_empty());
            found.extend(matches.map(|matched| (matched.range(), replacement.as_str())));
        }
        found
    }
}

fn own_pattern(node: &Node) -> Result<(Regex, String), ConfigError> {
    let (pattern, replacement): (&Node, Option<&str>) = match node.content {
        Content::Map(_) => {
            node.table(|table| Ok((table.required("regex")?, table.optional("replacement")?)))?
        }
        _ => (node, None),
    };
    // Not Go's dialect, as the Collector's processors have it: its `\w` would stop at an accent in a name.
    let regex = crate::config::unicode_regex(pattern.text()?).map_err(|problem| pattern.error(problem))?;
    Ok((regex, replacement.unwrap_or("[MASKED]").to_owned()))
}

/// None for digits that are not a card's number.
fn replacement_of(secret: &[u8], before: &[u8]) -> Option<&'static str> {
    match before {
        _ if !secret.first()?.is_ascii_digit() => Some("[API_KEY]"),
        [.., b'0'..=b'9', b'.'] => None,
        _ if !passes_luhn(secret) => None,
        // A number in JSON, which must stay JSON.
        [.., b'"', b':'] | [.., b'"', b':', b' '] => Some("null"),
        _ => Some("[CARD_NUMBER]"),
    }
}

fn passes_luhn(number: &[u8]) -> bool {
    let digits = number.iter().rev().filter_map(|&byte| char::from(byte).to_digit(10));
    let weighted = digits.zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    weighted.map(|product| product / 10 + product % 10).sum::<u32>() % 10 == 0
}
