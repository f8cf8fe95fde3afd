use std::sync::Arc;

use hmac::Mac;

use super::keep_when::KeepWhen;
use super::mask::{Masker, Masks};
use super::values::Hasher;
use crate::config::{ConfigError, Node, Table, Wildcards};
use crate::declarations::Redaction;
use crate::genai::content::{Class, KeyClass, Setting};
use crate::processors::{Access, Key, Setup};

const DEFAULT_MAX_LENGTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    Remove,
    /// Conversations in it are treated as content is.
    Mask(Masks),
    Hash,
    Truncate,
    /// An error keeps its types and frames.
    Frames,
}

const MASK: Treatment = Treatment::Mask(Masks::ForContent);

const MODES: &[(&str, Treatment)] = &[
    ("remove", Treatment::Remove),
    ("mask", MASK),
    ("hash", Treatment::Hash),
    ("truncate", Treatment::Truncate),
    ("keep", Treatment::Keep),
];

const ERROR_MODES: &[(&str, Treatment)] =
    &[("frames", Treatment::Frames), ("mask", MASK), ("drop", Treatment::Remove), ("keep", Treatment::Keep)];

/// The default is that of an empty config.
#[derive(Default)]
pub struct RedactSettings {
    pub rules: Treatments,
    pub keep_when: KeepWhen,
    pub masker: Masker,
    /// None without a `hash_key`.
    pub hasher: Option<Hasher>,
    pub max_length: usize,
    pub own_keys: OwnKeys,
    /// The keys that `genai_metrics` makes labels of.
    pub dimensions: Vec<String>,
}

/// What becomes of each class of value.
#[derive(Clone, Copy)]
pub struct Treatments {
    pub content: Treatment,
    pub errors: Treatment,
    pub keeps_unknown_text: bool,
    pub strict: bool,
    /// For a value in which only credentials and conversations are looked for.
    harmless: Treatment,
}

/// The user's additions to what we know.
#[derive(Clone, Default)]
pub struct OwnKeys {
    content: Option<Wildcards>,
    keep: Option<Wildcards>,
}

impl OwnKeys {
    #[inline]
    pub fn keeps(&self, key: &[u8]) -> bool {
        self.keep.as_ref().is_some_and(|list| list.matches(key))
    }

    #[inline]
    pub fn is_content(&self, key: &[u8]) -> bool {
        self.content.as_ref().is_some_and(|list| list.matches(key))
    }
}

impl RedactSettings {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let rules = Treatments::read(table)?;
        let max_length = match table.node("max_length") {
            Some(node) if rules.content != Treatment::Truncate => {
                return Err(node.error("max_length needs mode: truncate"));
            }
            node => node.map_or(Ok(DEFAULT_MAX_LENGTH), Node::read)?,
        };
        let keep_when = match table.node("keep_when") {
            Some(node) if rules.content == Treatment::Keep => {
                return Err(
                    node.error("mode: keep keeps the content of every item; leave out mode, or keep_when")
                );
            }
            node => node.map_or_else(|| Ok(KeepWhen::default()), KeepWhen::read)?,
        };
        let own_keys =
            OwnKeys { content: table.optional("content_keys")?, keep: table.optional("keep_keys")? };
        let (masker, hasher) = (Masker::read(table)?, read_hasher(table, rules.content)?);
        Ok(Self { rules, keep_when, masker, hasher, max_length, own_keys, dimensions: Vec::new() })
    }

    pub fn is_off(&self) -> bool {
        (self.rules.content, self.rules.errors, self.rules.strict)
            == (Treatment::Keep, Treatment::Keep, false)
    }

    /// Tells the plan that this is a redaction, and `check` which keys no item has afterwards.
    pub fn declare(&self, node: &Node, setup: &mut Setup<'_>) {
        let keeps_content = self.rules.content == Treatment::Keep || !self.keep_when.is_empty();
        setup.declarations.redaction = Some(Redaction { position: node.position, keeps_content });
        self.keep_when.declare(setup);
        if !self.keep_when.is_empty() {
            return;
        }
        let (rules, own_keys) = (self.rules, self.own_keys.clone());
        let is_removed = move |key: &[u8]| {
            let class =
                if own_keys.is_content(key) { Class::Content } else { KeyClass::of(key).class_anywhere() };
            !own_keys.keeps(key) && rules.of(class, Setting::Plain) == Treatment::Remove
        };
        setup.uses(node, Access::Removes, Key::Where(Arc::new(is_removed)));
    }
}

impl Default for Treatments {
    fn default() -> Self {
        let (content, errors, harmless) =
            (Treatment::Remove, Treatment::Frames, Treatment::Mask(Masks::Credentials));
        Self { content, errors, keeps_unknown_text: false, strict: false, harmless }
    }
}

impl Treatments {
    fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let default = Self::default();
        let content = table.node("mode").map_or(Ok(default.content), |mode| mode.choice("mode", MODES))?;
        let strict = table.or("strict", false)?;
        let errors = match table.node("errors") {
            Some(errors) => errors.choice("treatment of errors", ERROR_MODES)?,
            None if strict => Treatment::Remove,
            None if content == Treatment::Keep => Treatment::Keep,
            None => default.errors,
        };
        let keeps_unknown_text = match table.node("unknown_text") {
            Some(node) => {
                match node.choice("treatment of unknown text", &[("remove", false), ("keep", true)])? {
                    true if strict => {
                        return Err(
                            node.error("strict mode keeps no unknown key; list those to keep in keep_keys")
                        );
                    }
                    keeps => keeps,
                }
            }
            None => false,
        };
        let harmless = if content == Treatment::Keep { content } else { default.harmless };
        Ok(Self { content, errors, keeps_unknown_text, strict, harmless })
    }

    /// For an item that matches `keep_when`: it loses only its credentials, and errors that are to be dropped.
    pub fn keeping_content(self) -> Self {
        let errors = if self.errors == Treatment::Frames { self.harmless } else { self.errors };
        Self { content: self.harmless, errors, strict: false, ..self }
    }

    /// Whether content stays readable, so that there is no use in cutting it out of other text.
    pub fn shows_content(self) -> bool {
        matches!(self.content, Treatment::Keep | Treatment::Mask(_))
    }

    #[inline]
    pub fn of(self, class: Class, setting: Setting) -> Treatment {
        match class {
            Class::Metadata => self.harmless,
            Class::Content => self.content,
            Class::Credential if self.content == Treatment::Keep && !self.strict => Treatment::Keep,
            Class::Credential => Treatment::Remove,
            Class::ErrorText => match self.errors {
                Treatment::Keep => self.harmless,
                Treatment::Frames if setting < Setting::GenAi => MASK,
                errors => errors,
            },
            Class::Outline if self.content == Treatment::Remove => Treatment::Remove,
            Class::Outline => self.harmless,
            Class::FreeText | Class::Other if self.strict => Treatment::Remove,
            Class::FreeText if !self.keeps_unknown_text => self.content,
            _ if self.content == self.harmless => self.harmless,
            _ if self.content == MASK || setting >= Setting::GenAi => Treatment::Mask(Masks::ForText),
            _ => self.harmless,
        }
    }

    /// For the name of a span or an event, when it is no sentence.
    pub fn of_name(self, setting: Setting) -> Treatment {
        let setting = if self.strict { Setting::GenAi } else { setting };
        Self { strict: false, ..self }.of(Class::Other, setting)
    }
}

fn read_hasher(table: &mut Table<'_>, content: Treatment) -> Result<Option<Hasher>, ConfigError> {
    match table.or_default::<&str>("hash_key")? {
        "" if content == Treatment::Hash => Err(table.node.error(
            "mode: hash needs a secret hash_key, such as ${env:HASH_KEY}; with none, short prompts can be guessed",
        )),
        "" => Ok(None),
        key => Hasher::new_from_slice(key.as_bytes()).map(Some).map_err(|error| table.node.error(error)),
    }
}
