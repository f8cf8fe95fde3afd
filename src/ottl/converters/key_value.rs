//! Text such as `user=ada role="site admin"`, to and from a map.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::otlp::{Value, text};
use crate::ottl::call::{Arguments, Param, Takes, optional};
use crate::ottl::datum::Datum;
use crate::ottl::eval_context::EvalContext;
use crate::ottl::fault::{Fault, Outcome};
use crate::ottl::stringify;

const EQUALS: &str = "=";
const SPACE: &str = " ";

pub const DELIMITER: Param = optional("delimiter", Takes::Delimiter(EQUALS));
pub const PAIR_DELIMITER: Param = optional("pair_delimiter", Takes::Delimiter(SPACE));

/// What stands between a key and its value, and between two pairs.
fn delimiters<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<[&'a [u8]; 2]> {
    let given = |index, default| arguments.given(index, cx)?.map_or(Ok(text(default)), Datum::text);
    Ok([given(1, EQUALS)?, given(2, SPACE)?])
}

pub fn write<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let delimiters @ [inside, between] = delimiters(arguments, cx)?;
    let mut pairs: Vec<_> = arguments.get(0, cx)?.map()?.iter().collect();
    if arguments.given(3, cx)?.map_or(Ok(false), Datum::bool)? {
        pairs.sort_by_key(|(key, _)| *key);
    }
    let quoted = |raw: &[u8]| {
        let escaped = raw.replace("\"", "\\\"");
        let needs_quotes = delimiters.iter().any(|delimiter| escaped.contains_str(delimiter));
        if needs_quotes { [b"\"", escaped.as_slice(), b"\""].concat() } else { escaped }
    };
    let pieces = pairs
        .into_iter()
        .flat_map(|(key, value)| [between.to_vec(), quoted(key), inside.to_vec(), quoted(&stringify(value))]);
    Ok(cx.store.join(pieces.skip(1).map(Ok))?.into())
}

/// Every value is a string. Of two pairs with one key, the later wins.
pub fn parse<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let [inside, between] = delimiters(arguments, cx)?;
    let mut rest: &[u8] = arguments.text(0, cx)?;
    if rest.is_empty() || rest.len() > super::MAX_PARSED_BYTES {
        return Err(Fault::new("the string is empty, or over the limit of 4 MiB"));
    }
    let mut pairs = BTreeMap::new();
    while !rest.is_empty() {
        let pair = take_pair(&mut rest, between)?;
        if !pair.is_empty() {
            let (key, value) =
                pair.split_once_str(inside).ok_or_else(|| Fault::new("a pair has no delimiter"))?;
            pairs.insert(
                key.trim_with(char::is_whitespace).to_vec(),
                value.trim_with(char::is_whitespace).to_vec(),
            );
        }
    }
    Ok(cx.store.map(pairs.iter().map(|(key, value)| Ok((key, Value::Str(text(value))))))?.into())
}

/// Takes the text up to the next `delimiter` that is outside quotes, and removes its quotes. A backslash
/// makes the next quote a plain character, and stays, as in the Collector.
fn take_pair(rest: &mut &[u8], delimiter: &[u8]) -> Outcome<Vec<u8>> {
    let (mut pair, mut open_quote, mut is_escaped) = (Vec::new(), None, false);
    while let Some((&byte, after)) = rest.split_first() {
        if let (None, Some(next_pair)) = (open_quote, rest.strip_prefix(delimiter)) {
            *rest = next_pair;
            break;
        }
        match (open_quote, byte) {
            (None, b'"' | b'\'') if !is_escaped => open_quote = Some(byte),
            (Some(quote), _) if byte == quote && !is_escaped => open_quote = None,
            _ => pair.push(byte),
        }
        is_escaped = byte == b'\\' && !is_escaped;
        *rest = after;
    }
    open_quote.map_or(Ok(pair), |_| Err(Fault::new("a quote is never closed")))
}
