//! What a key's name says about its value, from the lists of all dialects.

use std::sync::LazyLock;

use super::hint::{CallPart, Hint, NameWords};
use super::{Sign, keys};
use crate::genai::dialect::ContentKeys;
use crate::genai::dialects::DIALECTS;
use crate::hash::{HashMap, Seed};

/// No family's name is longer, so a long key costs no more look-ups than a short one.
const MAX_FAMILY_BYTES: usize = 48;

/// The list that a key or its family is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyList {
    Content,
    ErrorText,
    Metadata,
    /// It is not listed itself, but starts as metadata does.
    MetadataFamily,
    /// A key of another convention whose value a user may have typed.
    Standard,
    /// Messages flattened into indexed keys.
    Messages,
    /// The roles, types and ids of such messages.
    Outline,
    /// A library's own keys, of which we may not know them all.
    Namespace,
    /// A namespace that also holds copies of a provider's fields.
    Dump,
}

/// What the last part of a key means among a provider's own fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    DumpedContent,
    Outline,
    Metadata,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyClass {
    pub(super) list: Option<KeyList>,
    pub(super) leaf: Option<Leaf>,
    pub(super) hint: Hint,
    /// It goes with a conversation that stands beside it, as `content` and `system` do.
    pub(super) is_request_part: bool,
    pub(super) sign: Sign,
    pub(super) call_part: Option<CallPart>,
}

impl KeyClass {
    pub fn of(key: &[u8]) -> Self {
        let key = key.strip_prefix(b"spansieve.repeated.").unwrap_or(key);
        let leaf = LEAVES.get(key.rsplit(|&byte| byte == b'.').next().unwrap_or(key)).copied();
        let list = match (LISTS.get(key), families(key).find_map(|family| LISTS.get(family))) {
            (Some(list), _) => Some(*list),
            (_, Some(KeyList::Metadata)) => Some(KeyList::MetadataFamily),
            (_, Some(KeyList::Messages)) if key.ends_with(b".finish_reason") => Some(KeyList::Metadata),
            (_, Some(KeyList::Messages)) if leaf == Some(Leaf::Outline) || key.ends_with(b".type") => {
                Some(KeyList::Outline)
            }
            (_, list) => list.copied(),
        };
        let words = NameWords::of(key);
        let hint = if super::is_free_name(key) { Hint::Sentence } else { Hint::of_words(&words) };
        Self {
            list,
            leaf,
            hint,
            is_request_part: words.is_request_part(),
            sign: Self::sign_of_words(key, &words),
            call_part: words.call_part(),
        }
    }

    /// What a key, or the name of an event or a metric, says of a model.
    pub(super) fn sign_of(name: &[u8]) -> Sign {
        Self::sign_of_words(name, &NameWords::of(name))
    }

    fn sign_of_words(name: &[u8], words: &NameWords<'_>) -> Sign {
        let first_part = name.split_inclusive(|&byte| byte == b'.').next().unwrap_or(name);
        if !MODEL_KEYS.contains_key(first_part) && !words.is_model_data() {
            if words.is_tool_name() { Sign::Item } else { Sign::None }
        } else if keys::SET_BY_APPLICATIONS.iter().any(|start| name.starts_with(start.as_bytes())) {
            Sign::Item
        } else {
            Sign::Scope
        }
    }
}

/// `a.b.c` is of the families `a.b.` and `a.`, the narrower first.
fn families(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    let front = key.get(..MAX_FAMILY_BYTES).unwrap_or(key);
    let dots = front.iter().enumerate().rev().filter(|(_, byte)| **byte == b'.');
    dots.filter_map(|(dot, _)| key.get(..=dot))
}

pub fn all_content_keys() -> impl Iterator<Item = &'static ContentKeys> {
    DIALECTS.iter().map(|dialect| &dialect.content)
}

fn lists() -> impl Iterator<Item = (&'static str, KeyList)> {
    let of_dialects = all_content_keys().chain([&keys::GENERAL]).flat_map(|own| {
        [
            (own.keys, KeyList::Content),
            (own.error_text, KeyList::ErrorText),
            (own.metadata, KeyList::Metadata),
            (own.messages, KeyList::Messages),
            (own.namespaces, KeyList::Namespace),
            (own.dumps, KeyList::Dump),
        ]
    });
    of_dialects.chain([(keys::STANDARD, KeyList::Standard)])
}

pub static PAYLOAD_SPANS: LazyLock<Vec<&str>> =
    LazyLock::new(|| all_content_keys().flat_map(|own| own.spans).copied().collect());

static LISTS: LazyLock<HashMap<&[u8], KeyList>> = LazyLock::new(|| table(lists()));

static LEAVES: LazyLock<HashMap<&[u8], Leaf>> = LazyLock::new(|| {
    table([
        (keys::DUMPED_CONTENT_LEAVES, Leaf::DumpedContent),
        (keys::OUTLINE_LEAVES, Leaf::Outline),
        (keys::METADATA_LEAVES, Leaf::Metadata),
    ])
});

static MODEL_KEYS: LazyLock<HashMap<&[u8], ()>> =
    LazyLock::new(|| table(all_content_keys().map(|own| (own.model_keys, ()))));

fn table<T: Copy>(lists: impl IntoIterator<Item = (&'static str, T)>) -> HashMap<&'static [u8], T> {
    let mut table = Seed::default().hash_map();
    for (list, value) in lists {
        table.extend(list.split_whitespace().map(|key| (key.as_bytes(), value)));
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_lists_disagree_and_every_family_can_be_found() {
        for (keys, list) in lists() {
            for key in keys.split_whitespace() {
                assert_eq!(LISTS[key.as_bytes()], list, "{key}");
                assert!(!key.ends_with('.') || key.len() <= MAX_FAMILY_BYTES, "{key}");
            }
        }
    }
}
