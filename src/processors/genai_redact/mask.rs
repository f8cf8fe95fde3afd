//! Finds e-mail addresses, API keys, card numbers and the user's own patterns in text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::config::{ConfigError, Content, Node, Table};
use crate::genai::content;

/// Latin, Greek and Cyrillic letters only: in a script without spaces, the mask would take the sentence.
const EMAIL: &str = r"(?x)
    [a-zA-Z0-9._%+\-\u{c0}-\u{52f}]+ @ (?:[a-zA-Z0-9\-\u{c0}-\u{52f}]+\.)+ [a-zA-Z\u{c0}-\u{52f}]{2,}";

/// Groups of four, or American Express's and Diners' 4-6-5 and 4-6-4, or 13 digits.
const CARD_NUMBER: &str = r"(?x-u)
    \b [2-6]\d{3} (?: (?:[\x20\-]?\d{4}){3} \d{0,3} | [\x20\-]?\d{6} [\x20\-]?\d{4,5} | \d{9} ) \b";

const MIN_CARD_DIGITS: usize = 13;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BuiltIn {
    Email,
    ApiKey,
    CardNumber,
}

const BUILT_INS: &[(&str, BuiltIn)] =
    &[("email", BuiltIn::Email), ("api_key", BuiltIn::ApiKey), ("card_number", BuiltIn::CardNumber)];

static EMAIL_REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(EMAIL).ok());
static CARD_REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(CARD_NUMBER).ok());

/// What is masked. Each level has those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Masks {
    Credentials,
    /// Addresses and the user's patterns. One long id in ten would pass for a card's number.
    ForIds,
    /// Card numbers.
    ForText,
    /// Card numbers that are integers.
    ForContent,
}

pub struct Masker {
    built_ins: Vec<BuiltIn>,
    /// With their replacements.
    own: Vec<(Regex, String)>,
}

type Found<'m> = Vec<(Range<usize>, &'m str)>;

impl Default for Masker {
    fn default() -> Self {
        Self { built_ins: BUILT_INS.iter().map(|(_, built_in)| *built_in).collect(), own: Vec::new() }
    }
}

impl Masker {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let built_ins = match table.optional::<Vec<&Node>>("built_in_patterns")? {
            Some(names) => {
                names.iter().map(|name| name.choice("pattern", BUILT_INS)).collect::<Result<_, _>>()?
            }
            None => Self::default().built_ins,
        };
        let own = table.or_default::<Vec<&Node>>("patterns")?.into_iter().map(own_pattern);
        Ok(Self { built_ins, own: own.collect::<Result<_, _>>()? })
    }

    /// Whether the text is too plain for any mask, as most labels and ids are.
    #[inline]
    pub fn skips(&self, text: &[u8], masks: Masks) -> bool {
        self.own.is_empty()
            && content::is_token(text)
            && (masks < Masks::ForText || !has_digits_for_a_card(text))
            && !content::may_have_prefixed_key(text)
    }

    /// None if there is nothing to mask.
    pub fn mask(&self, source: &[u8], masks: Masks) -> Option<Vec<u8>> {
        content::replace_unescaped(source, |text| self.find(text, masks))
    }

    fn find(&self, text: &[u8], masks: Masks) -> Found<'_> {
        let mut found = Found::new();
        if self.built_ins.contains(&BuiltIn::ApiKey) {
            found.extend(content::find_credentials(text).into_iter().map(|range| (range, content::API_KEY)));
        }
        if masks == Masks::Credentials {
            return found;
        }
        if self.built_ins.contains(&BuiltIn::Email) && text.contains(&b'@') {
            let addresses = EMAIL_REGEX.iter().flat_map(|email| email.find_iter(text));
            found.extend(addresses.map(|address| (address.range(), "[EMAIL]")));
        }
        if self.built_ins.contains(&BuiltIn::CardNumber) && masks >= Masks::ForText {
            find_cards(text, &mut found);
        }
        for (pattern, replacement) in &self.own {
            let matches = pattern.find_iter(text).filter(|matched| !matched.is_empty());
            found.extend(matches.map(|matched| (matched.range(), replacement.as_str())));
        }
        found
    }
}

fn has_digits_for_a_card(text: &[u8]) -> bool {
    text.len() >= MIN_CARD_DIGITS
        && text.iter().filter(|byte| byte.is_ascii_digit()).count() >= MIN_CARD_DIGITS
}

fn find_cards(text: &[u8], found: &mut Found<'_>) {
    let Some(cards) = has_digits_for_a_card(text).then(|| CARD_REGEX.as_ref()).flatten() else { return };
    let mut from = 0;
    while let Some(digits) = cards.find_at(text, from) {
        let replacement = replacement_of(digits.as_bytes(), text.get(..digits.start()).unwrap_or_default());
        // A card's number may start inside digits that are none.
        from = if replacement.is_some() { digits.end() } else { digits.start() + 1 };
        found.extend(replacement.map(|replacement| (digits.range(), replacement)));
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
fn replacement_of(digits: &[u8], before: &[u8]) -> Option<&'static str> {
    match before {
        [.., b'0'..=b'9', b'.'] => None,
        _ if !passes_luhn(digits) => None,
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
