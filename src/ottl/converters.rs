//! The functions that compute a value.

mod format;
mod key_value;

use std::borrow::Cow;
use std::hash::Hasher;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use self::key_value::{DELIMITER, PAIR_DELIMITER};
use super::call::{Arguments, Convert, Function, Param, Takes, any, optional, param};
use super::datum::{Comparator, Datum};
use super::eval_context::EvalContext;
use super::fault::{Fault, Outcome};
use super::store::Store;
use super::stringify;
use crate::config::matchable;
use crate::otlp::{Value, text};

/// A parsed document takes up to 40 times its text.
const MAX_PARSED_BYTES: usize = 4 << 20;

const fn row(name: &'static str, params: &'static [Param], run: Convert) -> Function<Convert> {
    Function { name, params, run }
}

const TARGET: Param = any("target");
const ONE: &[Param] = &[TARGET];
const MATCH: &[Param] = &[TARGET, param("pattern", Takes::Pattern)];
const DURATION: &[Param] = &[any("duration")];
const TIME: &[Param] = &[any("time")];

pub const CONVERTERS: &[Function<Convert>] = &[
    // Tests.
    row("IsMatch", MATCH, |a, s| {
        let pattern = a.pattern(1)?;
        Ok(string_like(a.get(0, s)?)?.is_some_and(|text| pattern.is_match(&matchable(&text))).into())
    }),
    row("HasPrefix", &[TARGET, any("prefix")], |a, s| Ok(a.text(0, s)?.starts_with(a.text(1, s)?).into())),
    row("HasSuffix", &[TARGET, any("suffix")], |a, s| Ok(a.text(0, s)?.ends_with(a.text(1, s)?).into())),
    row("ContainsValue", &[TARGET, any("item")], |a, s| {
        let item = a.get(1, s)?;
        Ok(a.list(0, s)?.into_iter().any(|element| Comparator::Equal.holds(element, item)).into())
    }),
    row("IsRootSpan", &[], |_, s| Ok(s.span.get().is_some_and(|span| span.parent_span_id.is_none()).into())),
    row("IsString", ONE, |a, s| is("string", a.get(0, s)?)),
    row("IsInt", ONE, |a, s| is("int", a.get(0, s)?)),
    row("IsDouble", ONE, |a, s| is("double", a.get(0, s)?)),
    row("IsBool", ONE, |a, s| is("bool", a.get(0, s)?)),
    row("IsMap", ONE, |a, s| is("map", a.get(0, s)?)),
    row("IsList", ONE, |a, s| is("array", a.get(0, s)?)),
    // Conversions.
    row("Int", ONE, |a, s| to_int(a.get(0, s)?)),
    row("Double", ONE, |a, s| to_double(a.get(0, s)?)),
    row("Bool", ONE, |a, s| to_bool(a.get(0, s)?)),
    row("String", ONE, |a, s| match string_like(a.get(0, s)?)? {
        Some(Cow::Owned(string)) => Ok(s.store.text(string)?.into()),
        Some(Cow::Borrowed(string)) => Ok(string.into()),
        None => Ok(Datum::NIL),
    }),
    row("ParseJSON", ONE, |a, s| parse_json(a.text(0, s)?, s.store)),
    row("Coalesce", &[any("values")], |a, s| {
        Ok(a.list(0, s)?.into_iter().find(|datum| !datum.is_nil()).into())
    }),
    row("TraceID", ONE, |a, s| id(a.get(0, s)?, 16, s.store)),
    row("SpanID", ONE, |a, s| id(a.get(0, s)?, 8, s.store)),
    row("Log", ONE, |a, s| match to_double(a.get(0, s)?)?.number()? {
        ..=0.0 => Err(Fault::new("the logarithm needs a number above 0")),
        number => Ok(number.ln().into()),
    }),
    // Text.
    row("Concat", &[any("vals"), any("delimiter")], concat),
    row("Format", &[any("format"), any("vals")], format::format),
    row("Split", &[TARGET, any("delimiter")], split),
    row("Substring", &[TARGET, any("start"), any("length"), optional("utf8_safe", Takes::Any)], substring),
    row("Trim", &[TARGET, optional("replacement", Takes::Any)], |a, s| {
        let unwanted = a.given(1, s)?.map_or(Ok(text(" ")), Datum::text)?;
        Ok(a.text(0, s)?.trim_with(|c| unwanted.chars().any(|own| own == c)).into())
    }),
    row("TrimPrefix", &[TARGET, any("prefix")], |a, s| {
        let whole: &[u8] = a.text(0, s)?;
        Ok(whole.strip_prefix(a.text(1, s)?.as_bytes()).unwrap_or(whole).into())
    }),
    row("TrimSuffix", &[TARGET, any("suffix")], |a, s| {
        let whole: &[u8] = a.text(0, s)?;
        Ok(whole.strip_suffix(a.text(1, s)?.as_bytes()).unwrap_or(whole).into())
    }),
    row("ToLowerCase", ONE, |a, s| mapped(lower, a, s)),
    row("ToUpperCase", ONE, |a, s| mapped(upper, a, s)),
    row("ConvertCase", &[TARGET, param("to_case", Takes::OneOf(&["lower", "upper"]))], |a, s| {
        mapped(if a.text(1, s)? == "lower" { lower } else { upper }, a, s)
    }),
    row("ExtractPatterns", MATCH, extract_patterns),
    row("ParseKeyValue", &[TARGET, DELIMITER, PAIR_DELIMITER], key_value::parse),
    row(
        "ToKeyValueString",
        &[TARGET, DELIMITER, PAIR_DELIMITER, optional("sort_output", Takes::Any)],
        key_value::write,
    ),
    row("MD5", ONE, |a, s| mapped(hex_digest::<Md5>, a, s)),
    row("SHA1", ONE, |a, s| mapped(hex_digest::<Sha1>, a, s)),
    row("SHA256", ONE, |a, s| mapped(hex_digest::<Sha256>, a, s)),
    row("SHA512", ONE, |a, s| mapped(hex_digest::<Sha512>, a, s)),
    row("FNV", ONE, |a, s| Ok(fnv(a.text(0, s)?).into())),
    row("Base64Encode", ONE, |a, s| mapped(|bytes| BASE64_STANDARD.encode(bytes).into(), a, s)),
    // Maps and arrays.
    row("Len", ONE, len),
    row("Keys", ONE, |a, s| {
        Ok(s.store.array(a.get(0, s)?.map()?.iter().map(|(key, _)| Ok(Value::Str(key))))?.into())
    }),
    row("Values", ONE, |a, s| {
        Ok(s.store.array(a.get(0, s)?.map()?.iter().map(|(_, value)| Ok(value)))?.into())
    }),
    // Time.
    row("Now", &[], |_, s| {
        s.now
            .map(|now| Datum::Time(now.0 as i64))
            .ok_or_else(|| Fault::new("a sampling policy cannot use Now"))
    }),
    row("Duration", DURATION, |a, s| duration(a.text(0, s)?)),
    row("Nanoseconds", DURATION, |a, s| Ok(a.get(0, s)?.duration()?.into())),
    row("Microseconds", DURATION, |a, s| Ok((a.get(0, s)?.duration()? / 1_000).into())),
    row("Milliseconds", DURATION, |a, s| Ok((a.get(0, s)?.duration()? / 1_000_000).into())),
    row("Seconds", DURATION, |a, s| Ok(in_units(a.get(0, s)?.duration()?, SECOND))),
    row("Minutes", DURATION, |a, s| Ok(in_units(a.get(0, s)?.duration()?, 60 * SECOND))),
    row("Hours", DURATION, |a, s| Ok(in_units(a.get(0, s)?.duration()?, 3600 * SECOND))),
    row("Unix", &[any("seconds"), optional("nanoseconds", Takes::Any)], |a, s| {
        let nanoseconds = a.given(1, s)?.map_or(Ok(0), Datum::int)?;
        Ok(Datum::Time(a.get(0, s)?.int()?.wrapping_mul(SECOND).wrapping_add(nanoseconds)))
    }),
    row("UnixNano", TIME, |a, s| Ok(a.get(0, s)?.time()?.into())),
    row("UnixMicro", TIME, |a, s| Ok(a.get(0, s)?.time()?.div_euclid(1_000).into())),
    row("UnixMilli", TIME, |a, s| Ok(a.get(0, s)?.time()?.div_euclid(1_000_000).into())),
    row("UnixSeconds", TIME, |a, s| Ok(a.get(0, s)?.time()?.div_euclid(SECOND).into())),
];

pub type TextMapping = fn(&[u8]) -> Vec<u8>;

/// The converters that `replace_pattern` and its kin can apply to a replacement.
pub const MAPPINGS: [(&str, TextMapping); 6] = [
    ("MD5", hex_digest::<Md5>),
    ("SHA1", hex_digest::<Sha1>),
    ("SHA256", hex_digest::<Sha256>),
    ("SHA512", hex_digest::<Sha512>),
    ("ToLowerCase", lower),
    ("ToUpperCase", upper),
];

const SECOND: i64 = 1_000_000_000;

fn mapped<'a>(
    mapping: TextMapping,
    arguments: &'a Arguments,
    cx: &EvalContext<'_, 'a>,
) -> Outcome<Datum<'a>> {
    Ok(cx.store.text(mapping(arguments.text(0, cx)?))?.into())
}

fn lower(bytes: &[u8]) -> Vec<u8> {
    bytes.to_str_lossy().to_lowercase().into()
}

fn upper(bytes: &[u8]) -> Vec<u8> {
    bytes.to_str_lossy().to_uppercase().into()
}

fn hex_digest<D: Digest>(bytes: &[u8]) -> Vec<u8> {
    hex::encode(D::digest(bytes)).into()
}

fn fnv(bytes: &[u8]) -> i64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish() as i64
}

fn is<'a>(type_name: &str, datum: Datum<'a>) -> Outcome<Datum<'a>> {
    Ok(matches!(datum, Datum::Value(value) if value.type_name() == type_name).into())
}

/// Any value as text, but for nil.
fn string_like(datum: Datum<'_>) -> Outcome<Option<Cow<'_, [u8]>>> {
    Ok(match datum {
        Datum::Value(Value::Empty) => None,
        Datum::Value(Value::Bytes(bytes)) => Some(Cow::Owned(hex::encode(bytes).into())),
        Datum::Duration(nanoseconds) => Some(stringify(Value::Int(nanoseconds))),
        _ => Some(stringify(datum.value()?)),
    })
}

fn parsed<T: std::str::FromStr>(value: Value<'_>, problem: &'static str) -> Outcome<T> {
    value.as_str().and_then(|text| text.parse().ok()).ok_or_else(|| Fault::new(problem))
}

fn to_int(datum: Datum<'_>) -> Outcome<Datum<'_>> {
    Ok(match datum.value()? {
        Value::Empty | Value::Int(_) => datum,
        Value::Bool(bool) => i64::from(bool).into(),
        text @ Value::Str(_) => parsed::<i64>(text, "the string is not a whole number")?.into(),
        _ => (datum.number()? as i64).into(),
    })
}

fn to_double(datum: Datum<'_>) -> Outcome<Datum<'_>> {
    Ok(match datum.value()? {
        Value::Empty => datum,
        Value::Bool(bool) => f64::from(bool).into(),
        text @ Value::Str(_) => parsed::<f64>(text, "the string is not a number")?.into(),
        _ => datum.number()?.into(),
    })
}

fn to_bool(datum: Datum<'_>) -> Outcome<Datum<'_>> {
    Ok(match datum.value()? {
        Value::Empty | Value::Bool(_) => datum,
        Value::Str(text) => match text.as_bytes() {
            b"1" | b"t" | b"T" | b"true" | b"True" | b"TRUE" => true.into(),
            b"0" | b"f" | b"F" | b"false" | b"False" | b"FALSE" => false.into(),
            _ => return Err(Fault::new("the string is neither true nor false")),
        },
        _ => (datum.number()? != 0.0).into(),
    })
}

fn id<'a>(datum: Datum<'a>, length: usize, store: Store<'a>) -> Outcome<Datum<'a>> {
    let bytes: &[u8] = if let Value::Bytes(bytes) = datum.value()? { bytes } else { datum.text()? };
    if bytes.len() == length {
        return Ok(Value::Bytes(bytes).into());
    }
    let decoded = hex::decode(bytes).ok().filter(|decoded| decoded.len() == length);
    Ok(Value::Bytes(store.text(decoded.ok_or_else(|| Fault::new("the id has the wrong length"))?)?).into())
}

fn parse_json<'a>(json: &[u8], store: Store<'a>) -> Outcome<Datum<'a>> {
    use serde_json::Value as Json;

    /// Every number is a double, as in the Collector.
    fn value<'j>(json: &'j Json, store: Store<'j>) -> Outcome<Value<'j>> {
        Ok(match json {
            Json::Null => Value::Empty,
            Json::Bool(bool) => Value::Bool(*bool),
            Json::Number(number) => Value::Double(number.as_f64().unwrap_or_default()),
            Json::String(string) => string.as_str().into(),
            Json::Array(items) => store.array(items.iter().map(|item| value(item, store)))?,
            Json::Object(pairs) => {
                store.map(pairs.iter().map(|(key, item)| Ok((key, value(item, store)?))))?
            }
        })
    }

    if json.len() > MAX_PARSED_BYTES {
        return Err(Fault::new("the JSON is over the limit of 4 MiB"));
    }
    Ok(Datum::Value(match &serde_json::from_slice(json) {
        Ok(Json::Array(items)) => store.array(items.iter().map(|item| value(item, store)))?,
        Ok(Json::Object(pairs)) => {
            store.map(pairs.iter().map(|(key, item)| Ok((key, value(item, store)?))))?
        }
        _ => return Err(Fault::new("the string is not a JSON object or array")),
    }))
}

fn concat<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let delimiter: &[u8] = arguments.text(1, cx)?;
    let pieces = arguments.list(0, cx)?.into_iter().flat_map(|datum| {
        [Ok(Cow::Borrowed(delimiter)), string_like(datum).map(|text| text.unwrap_or(Cow::Borrowed(b"<nil>")))]
    });
    Ok(cx.store.join(pieces.skip(1))?.into())
}

fn split<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let (whole, delimiter) = (arguments.text(0, cx)?, arguments.text(1, cx)?);
    let piece = |piece| Ok(Value::Str(text(piece)));
    Ok(Datum::Value(if delimiter.is_empty() {
        cx.store.array(whole.char_indices().filter_map(|(start, end, _)| whole.get(start..end)).map(piece))?
    } else {
        cx.store.array(whole.split_str(delimiter).map(piece))?
    }))
}

/// The nearest place at or before `index` that is not inside a character.
pub fn char_start(bytes: &[u8], index: usize) -> usize {
    (0..=index).rev().find(|&at| bytes.get(at).is_none_or(|byte| byte & 0xc0 != 0x80)).unwrap_or(0)
}

/// Counts bytes, and leaves out a character that it would cut: half of one is not valid OTLP.
fn substring<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let whole: &[u8] = arguments.text(0, cx)?;
    let (start, length) = (arguments.count(1, cx)?, arguments.count(2, cx)?);
    let end = start.saturating_add(length);
    if length == 0 || end > whole.len() {
        return Err(Fault::new("the range is empty, or goes past the end of the string"));
    }
    let part = whole.get(start..char_start(whole, end)).unwrap_or_default();
    let cut = part.iter().take_while(|&byte| byte & 0xc0 == 0x80).count();
    Ok(part.get(cut..).into())
}

fn extract_patterns<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let pattern = arguments.pattern(1)?;
    let captures = pattern.captures(arguments.text(0, cx)?);
    let groups = captures.iter().flat_map(|captures| pattern.capture_names().zip(captures.iter()));
    let named = groups.filter_map(|(name, group)| {
        Some(Ok((name?, Value::Str(text(group.map_or(&[][..], |group| group.as_bytes()))))))
    });
    Ok(cx.store.map(named)?.into())
}

fn len<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let length = match arguments.expr(0).whole_map() {
        Some(map) => map.get(cx).map_or(0, |attributes| attributes.len()),
        None => match arguments.get(0, cx)? {
            Datum::Value(Value::Str(text)) => text.len(),
            Datum::Value(Value::Bytes(bytes)) => bytes.len(),
            Datum::Value(Value::Array(array)) => array.iter().count(),
            Datum::Value(Value::Map(map)) => map.iter().count(),
            other => return Err(other.is_not("a string, an array or a map")),
        },
    };
    Ok((length as i64).into())
}

fn duration<'a>(text: &[u8]) -> Outcome<Datum<'a>> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let parsed = text.to_str().ok().and_then(|text| humantime::parse_duration(text).ok());
    let nanoseconds = parsed.and_then(|duration| i64::try_from(duration.as_nanos()).ok());
    Ok(Datum::Duration(
        sign * nanoseconds.ok_or_else(|| Fault::new("the string is not a duration, such as 2s"))?,
    ))
}

/// The whole part is exact, however long the duration.
fn in_units<'a>(nanoseconds: i64, unit: i64) -> Datum<'a> {
    ((nanoseconds / unit) as f64 + (nanoseconds % unit) as f64 / unit as f64).into()
}
