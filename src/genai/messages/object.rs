use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// An object with more fields is no message, and looking them up would take quadratic time.
const MAX_FIELDS: usize = 64;

/// A list with more items stays as it was sent, since small objects take many times their text's memory.
pub(super) const MAX_ITEMS: usize = 10_000;

/// One level of a JSON object, with its fields in order.
#[derive(Clone, Default)]
pub struct Object<'a>(Vec<(&'a str, Piece<'a>)>);

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Piece<'a> {
    Text(&'a str),
    Json(&'a RawValue),
    List(Vec<Object<'a>>),
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// The object that `json` starts with, whatever follows it.
    pub fn parse_front(json: &'a str) -> Option<Self> {
        Self::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()
    }

    pub fn parse_list(json: &'a str) -> Option<Vec<Self>> {
        struct List;
        impl<'a> Visitor<'a> for List {
            type Value = Vec<Object<'a>>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of objects")
            }

            fn visit_seq<A: serde::de::SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| items.next_element().transpose()).take(MAX_ITEMS).collect()
            }
        }
        // Most text is prose, and a parser's error costs more than this look.
        let mut parser =
            json.trim_start().starts_with('[').then(|| serde_json::Deserializer::from_str(json))?;
        parser.deserialize_seq(List).ok().filter(|_| parser.end().is_ok())
    }

    pub fn get(&self, key: &str) -> Option<&Piece<'a>> {
        self.0.iter().find(|(own, _)| *own == key).map(|(_, piece)| piece)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &Piece<'a>)> {
        self.0.iter().map(|(key, piece)| (*key, piece))
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key)?.object()
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.get(key)?.count()
    }

    /// The field's text, if it is a string that needs no unescaping.
    pub fn word(&self, key: &str) -> Option<&'a str> {
        match self.get(key)? {
            Piece::Text(text) => Some(text),
            Piece::Json(json) => {
                json.get().strip_prefix('"')?.strip_suffix('"').filter(|word| !word.contains('\\'))
            }
            Piece::List(_) => None,
        }
    }

    pub fn set(&mut self, key: &'a str, piece: impl Into<Piece<'a>>) {
        match self.0.iter_mut().find(|(own, _)| *own == key) {
            Some((_, own)) => *own = piece.into(),
            None => self.0.push((key, piece.into())),
        }
    }

    pub fn with(mut self, key: &'a str, piece: impl Into<Piece<'a>>) -> Self {
        self.set(key, piece);
        self
    }

    /// Removes the field, and returns it unless it is null.
    pub fn take(&mut self, key: &str) -> Option<Piece<'a>> {
        let (_, piece) = self.0.remove(self.0.iter().position(|(own, _)| *own == key)?);
        (piece.json() != Some("null")).then_some(piece)
    }

    pub fn rename(&mut self, from: &str, to: &'a str) {
        if self.get(to).is_none() {
            self.0.iter_mut().filter(|(own, _)| *own == from).for_each(|(own, _)| *own = to);
        }
    }

    /// Puts the fields of the object under `key` in its place.
    pub fn flatten(&mut self, key: &str) {
        if let Some(inner) = self.object(key) {
            self.take(key);
            inner.0.into_iter().for_each(|(key, piece)| self.set(key, piece));
        }
    }

    /// Enough room for it as JSON, unless much of it needs escaping.
    pub(super) fn usual_bytes(&self) -> usize {
        let bytes = |piece: &Piece<'a>| match piece {
            Piece::Text(text) => text.len() + text.len() / 8,
            Piece::Json(json) => json.get().len(),
            Piece::List(list) => list.iter().map(Self::usual_bytes).sum(),
        };
        self.0.iter().map(|(key, piece)| key.len() + bytes(piece) + 8).sum()
    }
}

impl<'a> Piece<'a> {
    /// Text that holds a JSON object stands for that object, as a tool's arguments and schema do.
    pub fn embedded(text: &'a str) -> Self {
        let object = text.starts_with('{').then(|| serde_json::from_str(text).ok());
        object.flatten().map_or(Self::Text(text), Self::Json)
    }

    pub fn json(&self) -> Option<&'a str> {
        if let Self::Json(json) = self { Some(json.get()) } else { None }
    }

    pub fn object(&self) -> Option<Object<'a>> {
        Object::parse(self.json().filter(|json| json.starts_with('{'))?)
    }

    pub fn count(&self) -> Option<u64> {
        self.json()?.parse().ok()
    }

    /// Decoded, if it is as short as a setting or a count is.
    pub fn tree(&self) -> Option<serde_json::Value> {
        serde_json::from_str(self.json().filter(|json| json.len() <= 4096)?).ok()
    }
}

impl<'a> From<&'a str> for Piece<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, piece)| (key, piece)))
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'a> Visitor<'a> for Fields {
            type Value = Object<'a>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            // If fields are left unread, the parser reports an error.
            fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
                let fields = std::iter::from_fn(|| fields.next_entry().transpose()).take(MAX_FIELDS);
                let fields = fields.map(|field| field.map(|(key, json)| (key, Piece::Json(json))));
                fields.collect::<Result<_, _>>().map(Object)
            }
        }
        deserializer.deserialize_map(Fields)
    }
}
