//! What engines leave out and the user knows: the name of each service, and the model that it serves.

use std::collections::BTreeMap;

use regex::bytes::Regex;

use crate::config::{ConfigError, Content, FromNode, Node, Table};
use crate::genai::{engine_of, keys};
use crate::otlp::{Arena, Attributes, Value};

/// Resource attributes that are taken for the model's name.
const MODEL_ATTRIBUTES: [&str; 4] = [keys::REQUEST_MODEL, keys::RESPONSE_MODEL, "model_name", "model"];

pub struct Fleet {
    /// For every engine.
    general: EngineNames,
    members: Vec<Member>,
    model_attribute: Option<String>,
    /// How many resources got each name. The names are the engines' and the config's, so they are few.
    pub named: BTreeMap<String, u64>,
}

struct EngineNames {
    service: Option<ServiceName>,
    model: Option<String>,
}

struct ServiceName {
    /// None for the engine's name.
    value: Option<String>,
    force: bool,
}

/// Names for the resources whose attributes all match.
struct Member {
    conditions: Vec<(String, Pattern)>,
    names: EngineNames,
}

enum Pattern {
    Exact(String),
    Regex(Regex),
}

impl Fleet {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        Ok(Self {
            general: EngineNames::read(table)?,
            members: table.or_default("resources")?,
            model_attribute: table.optional("model_attribute")?,
            named: BTreeMap::new(),
        })
    }

    fn members(&self, resource: &Attributes<'_>) -> impl Iterator<Item = &EngineNames> {
        let matches =
            |(key, pattern): &(String, Pattern)| resource.get(key).is_some_and(|own| pattern.matches(own));
        self.members
            .iter()
            .filter(move |member| member.conditions.iter().all(matches))
            .map(|member| &member.names)
    }

    /// The most particular source wins: a matching entry, then the resource, then the general setting.
    pub fn model<'a>(&self, resource: &Attributes<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        let configured = |names: &EngineNames| names.model.as_ref().map(|model| arena.string(model));
        let own =
            |key| resource.get(key).filter(|model| model.as_text().is_some_and(|model| !model.is_empty()));
        self.members(resource)
            .find_map(configured)
            .or_else(|| self.model_attribute.as_deref().into_iter().chain(MODEL_ATTRIBUTES).find_map(own))
            .or_else(|| configured(&self.general))
    }

    /// `engine` is the one whose telemetry this resource was seen to send.
    pub fn name_service<'a>(
        &mut self,
        resource: &mut Attributes<'a>,
        engine: Option<&'static str>,
        arena: &'a Arena,
    ) {
        let engine = engine.or_else(|| resource.iter().find_map(|(key, _)| engine_of(key)));
        let particular = self.members(resource).find_map(|names| names.service.as_ref());
        let setting = particular.or(engine.and(self.general.service.as_ref()));
        let Some(name) = setting.and_then(|setting| setting.value.as_deref()).or(engine) else { return };

        let own = resource.get(keys::SERVICE_NAME).and_then(Value::as_text).unwrap_or_default();
        let is_unnamed = own.is_empty() || own.starts_with(b"unknown_service");
        if own != name && (is_unnamed || setting.is_some_and(|setting| setting.force)) {
            resource.set(keys::SERVICE_NAME, arena.string(name));
            let name = name.to_owned();
            *self.named.entry(name).or_default() += 1;
        }
    }
}

/// Gives an engine's request span the model, unless it names one. Says whether it names one now.
pub fn name_model<'a>(span: &mut Attributes<'a>, model: Option<Value<'a>>) -> bool {
    let has_own = span.contains(keys::REQUEST_MODEL) || span.contains(keys::RESPONSE_MODEL);
    if let Some(model) = model.filter(|_| !has_own) {
        span.push(keys::REQUEST_MODEL, model);
    }
    has_own || model.is_some()
}

impl EngineNames {
    fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        Ok(Self {
            service: table.optional("service_name")?,
            model: table.node("model").map(name).transpose()?,
        })
    }
}

fn name(node: &Node) -> Result<String, ConfigError> {
    let name: String = node.read()?;
    if name.trim().is_empty() { Err(node.expected("a name")) } else { Ok(name) }
}

impl FromNode<'_> for ServiceName {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        if !matches!(node.content, Content::Map(_)) {
            return Ok(Self { value: Some(name(node)?), force: false });
        }
        node.table(|table| {
            Ok(Self { value: table.node("value").map(name).transpose()?, force: table.or("force", false)? })
        })
    }
}

impl FromNode<'_> for Member {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.table(|table| {
            let conditions = table.required::<&Node>("match")?.entries()?.iter();
            let conditions = conditions.map(|(key, pattern)| Ok((key.read()?, pattern.read()?)));
            Ok(Self {
                conditions: conditions.collect::<Result<_, ConfigError>>()?,
                names: EngineNames::read(table)?,
            })
        })
    }
}

impl Pattern {
    fn matches(&self, value: Value<'_>) -> bool {
        let matches = |text: &[u8]| match self {
            Self::Exact(exact) => exact.as_bytes() == text,
            Self::Regex(regex) => regex.is_match(text),
        };
        match value {
            Value::Str(text) => matches(text),
            Value::Int(int) => matches(int.to_string().as_bytes()),
            Value::Bool(bool) => matches(bool.to_string().as_bytes()),
            _ => false,
        }
    }
}

impl FromNode<'_> for Pattern {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        match node.content {
            Content::Map(_) => node.table(|table| table.required("regex").map(Self::Regex)),
            _ => node.read().map(Self::Exact),
        }
    }
}
