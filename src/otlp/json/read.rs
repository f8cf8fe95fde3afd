//! JSON to protobuf, in one pass and with no tree between them.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::scalar::{read_base64, read_id, replace_surrogates};
use super::schema::{self, Field, Kind, PAIR, Shape, VALUE};
use crate::otlp::value::too_deep;
use crate::otlp::wire::{LEN, Malformed, Reader, Writer, fill_in_length};
use crate::otlp::{MAX_DEPTH, Signal};

/// The keys under which the query APIs of Tempo and Jaeger return a request.
const ENVELOPES: [&[u8]; 2] = [b"trace", b"result"];

pub fn to_protobuf(signal: Signal, json: &[u8]) -> Result<Vec<u8>, Malformed> {
    let mut state = State { out: Vec::with_capacity(json.len() / 2), depth: 0, path: vec![], problem: None };
    let mut parser = parser(json);
    // The schema bounds recursion: only values nest, and their depth is counted.
    parser.disable_recursion_limit();
    let request = Request { state: &mut state, signal, in_envelope: false };
    match parser.deserialize_map(request).and_then(|()| parser.end()) {
        Ok(()) => Ok(state.out),
        Err(error) => Err(state.explain(&error)),
    }
}

/// The signal of a request, for which it is read only as far as its first known key.
pub fn signal_of(json: &[u8]) -> Option<Signal> {
    let mut found = None;
    // Stopping early is an error to the parser.
    let _ = parser(json).deserialize_map(FirstKey(&mut found));
    found
}

fn parser(json: &[u8]) -> serde_json::Deserializer<serde_json::de::SliceRead<'_>> {
    serde_json::Deserializer::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
}

struct State {
    out: Vec<u8>,
    /// Of the arrays and maps that are open.
    depth: usize,
    /// The keys around an error, innermost first.
    path: Vec<&'static str>,
    /// Stands in for serde's own message, which would quote the data.
    problem: Option<Problem>,
}

enum Problem {
    Expected(String),
    TooDeep,
    Request(String),
}

impl State {
    #[cold]
    fn fail<E: de::Error>(&mut self, problem: Problem) -> E {
        self.problem = Some(problem);
        E::custom("")
    }

    /// Notes what was being read when `error` came, unless something inside it has done so.
    #[cold]
    fn expected<E>(&mut self, what: impl FnOnce() -> String, error: E) -> E {
        self.problem.get_or_insert_with(|| Problem::Expected(what()));
        error
    }

    #[cold]
    fn explain(self, error: &serde_json::Error) -> Malformed {
        let place = match error.line() {
            1 => format!("column {}", error.column()),
            line => format!("line {line} of the request, column {}", error.column()),
        };
        let malformed = match self.problem {
            _ if error.is_eof() => return Malformed::new("the JSON is cut off"),
            _ if !error.is_data() => {
                let message = error.to_string();
                let reason = message.split(" at line ").next().unwrap_or_default();
                return Malformed::new(format_args!("invalid JSON: {reason} ({place})"));
            }
            Some(Problem::TooDeep) => return too_deep(),
            Some(Problem::Request(problem)) => Malformed::new(problem),
            Some(Problem::Expected(what)) => Malformed::new(format_args!("expected {what} ({place})")),
            None => Malformed::new("expected a JSON object"),
        };
        self.path.into_iter().fold(malformed, Malformed::within)
    }

    #[inline(always)]
    fn field<'de, M: MapAccess<'de>>(&mut self, field: &'static Field, map: &mut M) -> Result<(), M::Error> {
        let result = match field.shape {
            Shape::One | Shape::Optional => map.next_value_seed(Item { state: self, field }),
            Shape::List | Shape::Packed => map.next_value_seed(List { state: self, field }),
        };
        result.inspect_err(|_| self.path.push(field.key))
    }
}

/// Implements the `expecting` that serde asks for, and whose text is never shown.
macro_rules! unexplained {
    () => {
        fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            Ok(())
        }
    };
}

/// Looks a key up as bytes, which spares checking it as UTF-8.
struct Key<F>(F);

impl<'de, T, F: FnOnce(&[u8]) -> T> DeserializeSeed<'de> for Key<F> {
    type Value = T;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl<T, F: FnOnce(&[u8]) -> T> Visitor<'_> for Key<F> {
    type Value = T;
    unexplained!();

    #[inline(always)]
    fn visit_bytes<E>(self, key: &[u8]) -> Result<T, E> {
        Ok(self.0(key))
    }
}

enum TopKey {
    Data(Signal, &'static Field),
    Envelope,
    Unknown,
}

impl TopKey {
    fn of(key: &[u8]) -> Self {
        let data = |signal| Some(Self::Data(signal, schema::find(schema::request(signal), key)?));
        let other = if ENVELOPES.contains(&key) { Self::Envelope } else { Self::Unknown };
        Signal::ALL.into_iter().find_map(data).unwrap_or(other)
    }
}

struct FirstKey<'s>(&'s mut Option<Signal>);

impl<'de> Visitor<'de> for FirstKey<'_> {
    type Value = ();
    unexplained!();

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key_seed(Key(TopKey::of))? {
            match key {
                TopKey::Data(signal, _) => {
                    *self.0 = Some(signal);
                    // An empty list gives way to a later key.
                    map.next_value::<Option<[IgnoredAny; 0]>>()?;
                }
                TopKey::Envelope => map.next_value_seed(FirstKey(self.0))?,
                TopKey::Unknown => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for FirstKey<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

/// The outermost object. OTLP says to ignore unknown keys, but here that could lose a whole request.
struct Request<'s> {
    state: &'s mut State,
    signal: Signal,
    in_envelope: bool,
}

impl<'de> Visitor<'de> for Request<'_> {
    type Value = ();
    unexplained!();

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let Self { state, signal, in_envelope } = self;
        let (mut known, mut unknown) = (false, false);
        while let Some(key) = map.next_key_seed(Key(TopKey::of))? {
            match key {
                TopKey::Data(own, field) if own == signal => state.field(field, &mut map)?,
                TopKey::Data(other, field) => {
                    if map.next_value::<Option<Vec<IgnoredAny>>>()?.is_some_and(|list| !list.is_empty()) {
                        let problem = format!("it holds {} ({})", other.name(), field.key);
                        return Err(state.fail(Problem::Request(problem)));
                    }
                }
                TopKey::Envelope if !in_envelope => {
                    map.next_value_seed(Request { state, signal, in_envelope: true })?;
                }
                TopKey::Envelope | TopKey::Unknown => {
                    unknown = true;
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
            }
            known = true;
        }
        if unknown && !known {
            let key = schema::request(signal).first().map_or("", |field| field.key);
            return Err(state.fail(Problem::Request(format!("it has no \"{key}\""))));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Request<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

/// The value of a repeated field.
struct List<'s> {
    state: &'s mut State,
    field: &'static Field,
}

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let Self { state, field } = self;
        deserializer
            .deserialize_any(List { state, field })
            .map_err(|error| state.expected(|| "a list".into(), error))
    }
}

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();
    unexplained!();

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        let Self { state, field } = self;
        let packed = (field.shape == Shape::Packed).then(|| open(field, &mut state.out));
        while items.next_element_seed(Item { state, field })?.is_some() {}
        if let Some(start) = packed {
            fill_in_length(&mut state.out, start, 1);
        }
        Ok(())
    }
}

/// Starts a field whose length is not known yet, and returns where the length belongs.
#[inline(always)]
fn open(field: &Field, out: &mut Vec<u8>) -> usize {
    out.put_tag(field.number, LEN);
    out.push(0);
    out.len() - 1
}

/// The value of a single field, or one element of a list.
struct Item<'s> {
    state: &'s mut State,
    field: &'static Field,
}

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let Self { state, field } = self;
        deserializer
            .deserialize_option(Item { state, field })
            .map_err(|error| state.expected(|| field.kind.expectation(), error))
    }
}

impl Item<'_> {
    #[inline]
    fn number(self, token: &str) -> Option<()> {
        let (Field { number, shape, kind, .. }, out) = (self.field, &mut self.state.out);
        let bits = kind.bits(token)?;
        if *shape != Shape::Packed {
            out.put_tag(*number, kind.wire_type());
        }
        kind.put_bits(bits, out);
        Some(())
    }

    #[inline(always)]
    fn string(&mut self, text: &[u8]) -> Option<()> {
        let (field, out) = (self.field, &mut self.state.out);
        match field.kind {
            _ if text.is_empty() && field.shape == Shape::One => {}
            Kind::Id(length) => {
                let mut id = [0; 16];
                let id = id.get_mut(..length)?;
                read_id(text, id)?;
                out.put_bytes(field.number, id);
            }
            Kind::Bytes => out.put_bytes(field.number, &read_base64(text)?),
            _ => out.put_bytes(field.number, text),
        }
        Some(())
    }
}

impl<'de> Visitor<'de> for Item<'_> {
    type Value = ();
    unexplained!();

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        // Leaving a null out of these lists would move what follows it.
        match (self.field.shape, self.field.kind) {
            (Shape::Packed, _) => return Err(E::custom("")),
            (Shape::List, Kind::Value) => self.state.out.put_bytes(self.field.number, &[]),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.field.kind {
            Kind::Text | Kind::Bytes | Kind::Id(_) => deserializer.deserialize_bytes(self),
            kind if kind.wire_type() == LEN => deserializer.deserialize_map(self),
            _ => self
                .number(<&RawValue>::deserialize(deserializer)?.get())
                .ok_or_else(|| de::Error::custom("")),
        }
    }

    #[inline]
    fn visit_borrowed_bytes<E: de::Error>(mut self, text: &'de [u8]) -> Result<(), E> {
        self.string(text).ok_or_else(|| E::custom(""))
    }

    /// A string that had escapes.
    fn visit_bytes<E: de::Error>(mut self, text: &[u8]) -> Result<(), E> {
        self.string(text).ok_or_else(|| E::custom(""))?;
        if let (Kind::Text, out) = (self.field.kind, &mut self.state.out) {
            let start = out.len() - text.len();
            replace_surrogates(out.split_at_mut(start).1);
        }
        Ok(())
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let Self { state, field } = self;
        let depth = state.depth;
        let (fields, verbatim): (&[Field], _) = match field.kind {
            Kind::Message(fields) => (fields, false),
            Kind::Verbatim(fields) => (fields, true),
            Kind::Pair => (&PAIR, true),
            Kind::Nested(_) if depth == MAX_DEPTH => return Err(state.fail(Problem::TooDeep)),
            Kind::Nested(fields) => {
                state.depth += 1;
                (fields, false)
            }
            _ => (&VALUE, false),
        };
        let start = open(field, &mut state.out);
        let (mut last_number, mut in_order) = (0, true);
        while let Some(found) = map.next_key_seed(Key(|key: &[u8]| schema::find(fields, key)))? {
            let Some(inner) = found else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let before = state.out.len();
            state.field(inner, &mut map)?;
            // A value is of one type only: the last.
            if before > start + 1 && state.out.len() > before && matches!(field.kind, Kind::Value) {
                state.out.drain(start + 1..before);
            }
            in_order &= inner.number > last_number;
            last_number = inner.number;
        }
        if verbatim && !in_order {
            put_in_order(fields, &mut state.out, start + 1);
        }
        fill_in_length(&mut state.out, start, 1);
        state.depth = depth;
        Ok(())
    }
}

/// Rewrites the message at `start` as protobuf encoders do: in field order, with one of each single field.
#[inline(never)]
fn put_in_order(fields: &[Field], out: &mut Vec<u8>, start: usize) {
    let message = out.split_off(start);
    for field in fields {
        let (mut reader, field_start) = (Reader::new(&message), out.len());
        while let Ok(Some(tag)) = reader.tag()
            && let Ok(bytes) = reader.skip(tag)
        {
            if tag.number() == field.number {
                if field.shape != Shape::List {
                    out.truncate(field_start);
                }
                out.extend_from_slice(bytes);
            }
        }
    }
}
