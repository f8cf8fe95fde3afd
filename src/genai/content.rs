//! Which values hold content, in any dialect and in none.
//!
//! A key on one of the dialects' lists is known. Any other is judged by the words of its name and by the form
//! of its value, if its item is about a model. Credentials and conversations are found anywhere.

mod conversation;
mod credentials;
mod error_text;
mod escapes;
mod form;
mod hint;
mod keys;
mod literal;
mod log_line;
mod prose;
mod scopes;
mod setting;
mod span_name;
mod table;
mod vocabulary;

use std::borrow::Cow;

use bstr::ByteSlice;

pub use self::conversation::find_conversations;
pub use self::credentials::{find_credentials, is_credential_flag, may_have_prefixed_key};
pub use self::error_text::{is_error_event, without_message};
pub use self::escapes::{replace, replace_unescaped};
pub use self::form::{is_blank, is_token};
use self::form::{is_error_code, is_figure, is_literal, is_switch, looks_like_content};
use self::hint::Hint;
pub use self::log_line::{Quotation, find_quotation};
use self::prose::{Leeway, Prose};
pub use self::scopes::ModelScopes;
pub use self::setting::{BodyKind, ClassOf, LogParts, ScopeKind, Setting, Sign, content_in_event_name};
pub use self::span_name::is_named_after_content;
pub use self::table::KeyClass;
use self::table::{KeyList, Leaf};
use crate::otlp::Value;

/// What stands in place of a passage, and of a credential.
pub const REMOVED: &str = "[REMOVED]";
pub const API_KEY: &str = "[API_KEY]";

/// What an attribute holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Prompts, completions, tool arguments, results and definitions, documents, raw payloads.
    Content,
    /// Content by its form alone.
    FreeText,
    /// The roles, types and ids of flattened messages: harmless, and useless without their text.
    Outline,
    /// It may quote a prompt.
    ErrorText,
    Credential,
    Metadata,
    /// A number, an id, a label, a key of another convention, or anything far from a model.
    Other,
}

/// Whether redaction removes this key from every item.
pub fn is_content(key: &[u8]) -> bool {
    matches!(KeyClass::of(key).class_anywhere(), Class::Content | Class::Credential)
}

/// Whether a label or a report that showed this key's values could leak content.
pub fn is_private(key: &[u8]) -> bool {
    matches!(KeyClass::of(key).class_anywhere(), Class::Content | Class::Credential | Class::ErrorText)
}

/// Whether this key is known never to hold content, so that a message may quote its values.
pub fn is_metadata(key: &[u8]) -> bool {
    KeyClass::of(key).class_anywhere() == Class::Metadata
}

/// Whether a report may show this value, which redaction would leave on an item about a model.
pub fn is_label(key: &[u8], value: Value<'_>) -> bool {
    matches!(KeyClass::of(key).class(value, Setting::GenAi), Class::Metadata | Class::Other)
        && match value {
            Value::Str(text) => {
                let is_address = text.rsplit_once_str("@").is_some_and(|(_, domain)| domain.contains(&b'.'));
                !is_address && matches!(safe_label(text), Cow::Borrowed(_))
            }
            Value::Bytes(_) | Value::Array(_) | Value::Map(_) => false,
            _ => true,
        }
}

/// A label's text without credentials and conversations.
#[inline]
pub fn safe_label(text: &[u8]) -> Cow<'_, [u8]> {
    if !find_conversations(text).is_empty() {
        return Cow::Owned(REMOVED.into());
    }
    let find = |text: &[u8]| find_credentials(text).into_iter().map(|range| (range, API_KEY)).collect();
    replace_unescaped(text, find).map_or(Cow::Borrowed(text), Cow::Owned)
}

/// Whether the name of an event, a key or a field is a sentence.
#[inline]
pub fn is_free_name(name: &[u8]) -> bool {
    !is_token(name) && (name.contains(&b'\n') || Prose::of(name).is_free_text(Leeway::Name))
}

impl KeyClass {
    /// The class that follows from the key alone, on an item that has nothing to do with a model.
    pub fn class_anywhere(self) -> Class {
        match self.list {
            Some(KeyList::Namespace | KeyList::Dump) | None if self.hint != Hint::Credential => Class::Other,
            // Whether such a key stays depends on its value: `llm.token_count.prompt` is a number.
            Some(KeyList::MetadataFamily) if self.hint == Hint::Content => Class::Other,
            Some(KeyList::MetadataFamily) if self.hint != Hint::Credential => Class::Metadata,
            _ => self.class("text".into(), Setting::Plain),
        }
    }

    /// Whether one of the lists says that this key is content or an error's text.
    pub fn is_known_content(self) -> bool {
        matches!(
            self.list,
            Some(KeyList::Content | KeyList::Messages | KeyList::Outline | KeyList::ErrorText)
        )
    }

    pub fn is_id(self) -> bool {
        self.hint == Hint::Id
    }

    /// Whether a key that no list has is named like an error's message, and holds more than a code.
    pub fn is_error_message(self, value: Value<'_>) -> bool {
        self.hint == Hint::Error && value.as_text().is_some_and(|text| !is_error_code(text))
    }

    pub fn is_credential(self, value: Value<'_>) -> bool {
        self.hint == Hint::Credential
            && match value {
                // A count or a switch. A PIN is longer.
                Value::Empty | Value::Bool(_) | Value::Double(_) | Value::Int(..1000) => false,
                Value::Str(text) => !is_blank(text) && !is_switch(text),
                _ => true,
            }
    }

    #[inline]
    pub fn class(self, value: Value<'_>, setting: Setting) -> Class {
        match self.list {
            Some(KeyList::Metadata) if value.as_text().is_none_or(|text| is_token(text)) => Class::Metadata,
            Some(KeyList::MetadataFamily) if value.as_number().is_some() => Class::Metadata,
            _ => self.judge(value, setting),
        }
    }

    fn judge(self, value: Value<'_>, setting: Setting) -> Class {
        let setting = if self.sign > Sign::None { setting.max(Setting::GenAi) } else { setting };
        let is_sentence = |text: &[u8]| {
            setting >= Setting::GenAi && !is_literal(text) && Prose::of(text).is_free_text(Leeway::Listed)
        };
        match self.list {
            Some(KeyList::Metadata) if value.as_text().is_some_and(|text| is_sentence(text)) => {
                Class::FreeText
            }
            Some(KeyList::Metadata) => Class::Metadata,
            _ if self.is_credential(value) => Class::Credential,
            Some(KeyList::Content | KeyList::Messages) => Class::Content,
            Some(KeyList::ErrorText) => Class::ErrorText,
            Some(KeyList::Outline) => Class::Outline,
            Some(KeyList::Standard) => Class::Other,
            // A prefix does not vouch for a key that someone else has put under it.
            Some(KeyList::MetadataFamily) => match self.judge_unknown(value, setting.min(Setting::GenAi)) {
                Class::Other => Class::Metadata,
                class => class,
            },
            Some(KeyList::Namespace | KeyList::Dump) => {
                self.judge_unknown(value, setting.max(Setting::GenAi))
            }
            None => self.judge_unknown(value, setting),
        }
    }

    fn judge_unknown(self, value: Value<'_>, setting: Setting) -> Class {
        let is_number = matches!(value, Value::Bool(_) | Value::Int(_) | Value::Double(_));
        match setting {
            Setting::Conversation if self.is_request_part && !is_number => return Class::Content,
            Setting::Plain | Setting::Conversation => return Class::Other,
            Setting::GenAi | Setting::Payload => {}
        }
        let is_payload = setting == Setting::Payload;
        let in_dump = is_payload || self.list == Some(KeyList::Dump);
        let holds = |test: fn(&[u8]) -> bool| value.as_text().is_some_and(|text| test(text));
        match (self.hint, self.leaf) {
            (_, Some(Leaf::Metadata | Leaf::Outline))
                if in_dump && !looks_like_content(value, Hint::Name) =>
            {
                Class::Metadata
            }
            (Hint::Content, _) if is_payload => Class::Content,
            _ if is_number => Class::Other,
            (Hint::Error, _) if !holds(is_error_code) => Class::ErrorText,
            _ if value == Value::Empty || holds(is_blank) => Class::Other,
            _ if is_payload => Class::Content,
            (Hint::Content | Hint::Sentence, _) => Class::Content,
            (Hint::ContentOrFigure, _) if !holds(is_figure) => Class::Content,
            (Hint::Fields, _) if holds(|text| !is_literal(text)) => Class::Content,
            (_, Some(Leaf::DumpedContent)) if in_dump => Class::Content,
            (hint, _) if looks_like_content(value, hint) => Class::FreeText,
            _ => Class::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class(key: &str, value: Value<'_>, setting: Setting) -> Class {
        KeyClass::of(key.as_bytes()).class(value, setting)
    }

    #[test]
    fn the_narrowest_rule_decides() {
        for (key, expected) in [
            ("gen_ai.prompt", Class::Content),
            ("gen_ai.prompt.12.tool_calls.0.arguments", Class::Content),
            ("gen_ai.prompt.0.role", Class::Outline),
            ("gen_ai.prompt.variable.role", Class::Content),
            ("gen_ai.prompt.name", Class::Metadata),
            ("gen_ai.completion.0.finish_reason", Class::Metadata),
            ("gen_ai.usage.details.audio", Class::Metadata),
            ("gen_ai.server.last_prompt", Class::Content),
            ("llm.token_count.prompt", Class::Metadata),
            ("spansieve.repeated.llm.token_count.prompt", Class::Metadata),
            ("llm.bedrock.system", Class::Content),
            ("llm.bedrock.model", Class::Metadata),
            ("llm.tenant", Class::Other),
            ("gen_ai.tool.3.description", Class::Content),
            ("gen_ai.tool.name", Class::Metadata),
            ("exception.message", Class::ErrorText),
            ("ai.request.headers.authorization", Class::Credential),
            ("inputs", Class::Other),
            ("", Class::Other),
        ] {
            assert_eq!(class(key, "7".into(), Setting::Plain), expected, "{key}");
        }
    }

    #[test]
    fn a_common_word_is_content_only_beside_a_model_and_never_as_a_number() {
        assert_eq!(class("rag.query", "why".into(), Setting::GenAi), Class::Content);
        assert_eq!(class("rag.query", "why".into(), Setting::Plain), Class::Other);
        assert_eq!(class("tokens.input", Value::Int(7), Setting::GenAi), Class::Other);
    }
}
