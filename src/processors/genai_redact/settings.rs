use std::sync::Arc;

use hmac::Mac;

use super::mask::Masker;
use super::values::Hasher;
use crate::config::{ConfigError, Node, Table, Wildcards};
use crate::declarations::Redaction;
use crate::genai::content::{Class, KeyClass, Setting};
use crate::otlp::Value;
use crate::processors::{Access, Key, Setup};

const DEFAULT_MAX_LENGTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    Remove,
    Mask,
    Hash,
    Truncate,
}

const MODES: &[(&str, Treatment)] = &[
    ("remove", Treatment::Remove),
    ("mask", Treatment::Mask),
    ("hash", Treatment::Hash),
    ("truncate", Treatment::Truncate),
    ("keep", Treatment::Keep),
];

const ERROR_MODES: &[(&str, Treatment)] =
    &[("mask", Treatment::Mask), ("drop", Treatment::Remove), ("keep", Treatment::Keep)];

pub struct Settings {
    pub content: Treatment,
    pub errors: Treatment,
    pub strict: bool,
    pub masker: Masker,
    pub hasher: Hasher,
    pub max_length: usize,
    pub own_keys: OwnKeys,
}

/// The user's additions to what we know.
#[derive(Clone)]
pub struct OwnKeys {
    content: Option<Wildcards>,
    keep: Option<Wildcards>,
}

impl OwnKeys {
    #[inline]
    pub fn class(&self, key: &[u8], named: KeyClass, value: Value<'_>, setting: Setting) -> Class {
        let listed = |list: &Option<Wildcards>| list.as_ref().is_some_and(|list| list.matches(key));
        if listed(&self.keep) {
            Class::Metadata
        } else if listed(&self.content) {
            Class::Content
        } else {
            named.class(value, setting)
        }
    }
}

impl Settings {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let content = table.node("mode").map_or(Ok(Treatment::Remove), |mode| mode.choice("mode", MODES))?;
        let strict = table.or("strict", false)?;
        let errors = match table.node("errors") {
            Some(errors) => errors.choice("treatment of errors", ERROR_MODES)?,
            None if strict => Treatment::Remove,
            None if content == Treatment::Keep => Treatment::Keep,
            None => Treatment::Mask,
        };
        let max_length = match table.node("max_length") {
            Some(node) if content != Treatment::Truncate => {
                return Err(node.error("max_length needs mode: truncate"));
            }
            node => node.map_or(Ok(DEFAULT_MAX_LENGTH), Node::read)?,
        };
        let own_keys =
            OwnKeys { content: table.optional("content_keys")?, keep: table.optional("keep_keys")? };
        let (masker, hasher) = (Masker::read(table)?, read_hasher(table, content)?);
        Ok(Self { content, errors, strict, masker, hasher, max_length, own_keys })
    }

    pub fn treatment(&self, class: Class, setting: Setting) -> Treatment {
        match (class, self.content) {
            (Class::Content, content) => content,
            (Class::ErrorText, _) => self.errors,
            (Class::Outline, Treatment::Remove) => Treatment::Remove,
            (Class::Outline | Class::Metadata, _) => Treatment::Keep,
            (Class::Unknown, _) if self.strict => Treatment::Remove,
            (Class::Unknown, Treatment::Mask) => Treatment::Mask,
            (Class::Unknown, Treatment::Keep) => Treatment::Keep,
            // A library's next version may put content under a key that we have not met.
            (Class::Unknown, _) if setting > Setting::Plain => Treatment::Mask,
            (Class::Unknown, _) => Treatment::Keep,
        }
    }

    /// Whether a map under this key is judged field by field. A harmless name does not vouch for them.
    pub fn looks_inside(&self, class: Class, key: &[u8]) -> bool {
        match class {
            Class::Metadata => !self.own_keys.keep.as_ref().is_some_and(|list| list.matches(key)),
            Class::Unknown => !self.strict,
            _ => false,
        }
    }

    /// Tells `check` which keys no span has afterwards.
    pub fn declare(&self, node: &Node, setup: &mut Setup<'_>) {
        let keeps_content = self.content == Treatment::Keep;
        setup.declarations.redaction = Some(Redaction { position: node.position, keeps_content });
        let mut removed = vec![Class::Content, Class::Outline, Class::ErrorText, Class::Unknown];
        removed.retain(|&class| self.treatment(class, Setting::Plain) == Treatment::Remove);
        let own_keys = self.own_keys.clone();
        let is_removed = move |key: &[u8]| {
            removed.contains(&own_keys.class(key, KeyClass::of(key), Value::Empty, Setting::Plain))
        };
        setup.uses(node, Access::Removes, Key::Where(Arc::new(is_removed)));
    }
}

fn read_hasher(table: &mut Table<'_>, content: Treatment) -> Result<Hasher, ConfigError> {
    let key: &str = table.or_default("hash_key")?;
    if key.is_empty() && content == Treatment::Hash {
        return Err(table.node.error(
            "mode: hash needs a secret hash_key, such as ${env:HASH_KEY}; with none, short prompts can be guessed",
        ));
    }
    Hasher::new_from_slice(key.as_bytes()).map_err(|error| table.node.error(error))
}
