//! Tells whether a span is named after what it was asked to do.

use bstr::ByteSlice;

use super::form::{is_blank, is_token};
use super::literal::{Parts, Syntax};
use super::prose::Prose;
use super::table::all_content_keys;
use super::{Class, ClassOf, Setting, is_free_name};
use crate::otlp::Span;

/// A shorter value may be in a name by chance.
const MIN_QUOTED_BYTES: usize = 6;

/// That is so if its library is known for it, if the name is a sentence or has arguments, or if the name and
/// the span's own content share their words.
pub fn is_named_after_content(span: &Span<'_>, scope: &[u8], class_of: &mut impl ClassOf) -> bool {
    let name = span.name;
    if is_token(name) {
        return false;
    }
    // Libraries add the kind of span, as in `.task`.
    let words = name.rsplitn(2, |&byte| byte == b'.').last().unwrap_or_default();
    let prose = Prose::of(words);
    let is_sentence_like = prose.words() > 2 && prose.is_lower_case();
    let shares_words = |text: &[u8]| {
        is_sentence_like && memchr::memmem::find(text, words).is_some()
            || (MIN_QUOTED_BYTES..=name.len()).contains(&text.len())
                && !is_token(text)
                && name.contains_str(text)
    };
    let mut endings = all_content_keys().flat_map(|own| own.span_name_endings);
    endings.any(|(own, ending)| scope == own.as_bytes() && name.ends_with_str(ending))
        || is_free_name(name)
        || is_free_name(words)
        || has_quoted_argument(name)
        || span.attributes.entries().iter().any(|own| {
            own.value().as_text().is_some_and(|text| shares_words(text))
                && class_of(own).class(own.value(), Setting::GenAi) == Class::Content
        })
}

/// As in `search("flu")` or `search {"query": "flu"}`.
fn has_quoted_argument(name: &[u8]) -> bool {
    let arguments = name.find_byteset(b"({").and_then(|start| name.get(start..)).unwrap_or_default();
    matches!(arguments, [.., b')' | b'}'])
        && Parts::new(arguments).any(|part| part.syntax == Syntax::Quoted && !is_blank(part.text))
}
