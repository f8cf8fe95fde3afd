//! Users' names, as findings keep them: short, shared, and bounded in number.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::otlp::{Attributes, Value};

const MAX_NAME_BYTES: usize = 200;
pub const MAX_GROUPS: usize = 20_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(type = "string"))]
pub struct Name(Arc<str>);

impl<T: Into<Arc<str>>> From<T> for Name {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl serde::Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

pub fn name(text: &[u8]) -> Name {
    text.get(..MAX_NAME_BYTES).unwrap_or(text).to_str_lossy().into()
}

/// The first of `keys` that holds some text.
pub fn name_in(attributes: &Attributes<'_>, keys: &[&str]) -> Option<Name> {
    let texts = keys.iter().filter_map(|key| attributes.get(key).and_then(Value::as_text));
    texts.filter(|text| !text.is_empty()).map(|text| name(text)).next()
}

/// Who sent a resource's telemetry.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Sender {
    pub service: Name,
    pub instance: Option<Name>,
}

impl Sender {
    /// What the SDKs call a service that was given no name, alone or before `:` and the program.
    const UNNAMED: &str = "unknown_service";

    pub fn of(resource: &Attributes<'_>) -> Self {
        Self {
            service: Self::service_of(resource),
            instance: name_in(resource, &["k8s.pod.name", "service.instance.id", "host.name"]),
        }
    }

    pub fn service_of(resource: &Attributes<'_>) -> Name {
        name_in(resource, &["service.name"]).unwrap_or_else(|| Self::UNNAMED.into())
    }

    pub fn is_unnamed(&self) -> bool {
        self.service.starts_with(Self::UNNAMED)
    }
}

/// A figure for each name. Past the limit, new names share one group.
#[derive(Default)]
pub struct ByName<T>(BTreeMap<Name, T>);

impl<T: Default> ByName<T> {
    pub fn of(&mut self, name: &Name) -> &mut T {
        let has_room = self.0.len() < MAX_GROUPS || self.0.contains_key(name);
        self.0.entry(if has_room { name.clone() } else { "(others)".into() }).or_default()
    }

    pub fn has_overflowed(&self) -> bool {
        self.0.len() > MAX_GROUPS
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &T)> {
        self.0.iter()
    }
}

/// A row of a table whose other columns are `figures`.
#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Named<T> {
    pub name: Name,
    #[serde(flatten)]
    pub figures: T,
}

#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Count {
    pub name: Name,
    pub count: u64,
}

impl ByName<u64> {
    pub fn commonest_first(&self) -> Vec<Count> {
        let mut counts: Vec<_> =
            self.iter().map(|(name, &count)| Count { name: name.clone(), count }).collect();
        counts.sort_by_key(|row| std::cmp::Reverse(row.count));
        counts
    }
}
