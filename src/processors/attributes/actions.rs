//! The list of edits that `attributes` and `resource` both take.

use regex::bytes::Regex;
use sha2::{Digest, Sha256};

use crate::Warning;
use crate::config::{ConfigError, Content, Literal, Node, Table};
use crate::declarations::{Access, Fired, Holder, Key, KeyUse};
use crate::otlp::{Arena, Attributes, Text, Value, text};
use crate::ottl::stringify;
use crate::processors::{Failure, Setup};

pub struct Actions(Vec<(Action, Fired)>);

enum Action {
    Put { key: String, when: When, source: ValueSource },
    Delete(ActionKeys),
    Hash(ActionKeys),
    Extract { key: String, pattern: Regex },
    Convert { key: String, to: ConvertedType },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Absent,
    Present,
    Always,
}

#[derive(Clone, Copy)]
enum ConvertedType {
    Int,
    Double,
    String,
}

/// The attribute to copy, and the value to use without one.
struct ValueSource {
    attribute: Option<String>,
    fixed: Option<Fixed>,
}

/// A value from the config.
enum Fixed {
    Scalar(Literal),
    List(Vec<Fixed>),
    Map(Vec<(String, Fixed)>),
}

struct ActionKeys {
    key: Option<String>,
    pattern: Option<Regex>,
}

impl Actions {
    /// `always` is false if the actions apply to some items only.
    pub fn read(
        list: &Node,
        holder: Holder,
        always: bool,
        setup: &mut Setup<'_>,
    ) -> Result<Self, ConfigError> {
        if list.items()?.is_empty() {
            return Err(list.expected("at least one action"));
        }
        let actions = list.items()?.iter().map(|node| {
            let action = node.table(|table| Action::read(table, setup))?;
            action.describe(node, holder, always, setup);
            Ok((action, setup.declarations.rule(node, "action", None)))
        });
        actions.collect::<Result<_, _>>().map(Self)
    }

    pub fn apply<'a>(&'a self, attributes: &mut Attributes<'a>, arena: &'a Arena) -> Result<(), Failure> {
        for (action, fired) in &self.0 {
            fired.mark_if(action.apply(attributes, arena)?);
        }
        Ok(())
    }
}

type ActionReader = fn(&mut Table<'_>, &mut Setup<'_>) -> Result<Action, ConfigError>;

const READERS: [(&str, ActionReader); 7] = [
    ("insert", |table, setup| Action::read_put(When::Absent, table, setup)),
    ("update", |table, setup| Action::read_put(When::Present, table, setup)),
    ("upsert", |table, setup| Action::read_put(When::Always, table, setup)),
    ("delete", |table, _| ActionKeys::read(table).map(Action::Delete)),
    ("hash", |table, _| ActionKeys::read(table).map(Action::Hash)),
    ("extract", |table, _| {
        let node: &Node = table.required("pattern")?;
        let pattern: Regex = node.read()?;
        if pattern.captures_len() < 2 || pattern.capture_names().skip(1).any(|name| name.is_none()) {
            return Err(node.error("this needs groups, each named for its attribute, as in (?P<user>.*)"));
        }
        Ok(Action::Extract { key: table.required("key")?, pattern })
    }),
    ("convert", |table, _| {
        let types = [
            ("int", ConvertedType::Int),
            ("double", ConvertedType::Double),
            ("string", ConvertedType::String),
        ];
        let to = table.required::<&Node>("converted_type")?.choice("type", &types)?;
        Ok(Action::Convert { key: table.required("key")?, to })
    }),
];

impl Action {
    fn read(table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Self, ConfigError> {
        table.required::<&Node>("action")?.choice("action", &READERS)?(table, setup)
    }

    fn read_put(when: When, table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Self, ConfigError> {
        let key: String = table.required("key")?;
        let [value, attribute, context, default] =
            ["value", "from_attribute", "from_context", "default_value"].map(|key| table.node(key));
        if let Some(second) = [value, attribute, context].into_iter().flatten().nth(1) {
            return Err(second.error("give only one of value, from_attribute and from_context"));
        }
        if value.or(attribute).or(context).or(default).is_none() {
            return Err(table.missing("value"));
        }
        if let Some(context) = context {
            let message = format!("line {}: from_context finds nothing here", context.position.line);
            let warning = Warning::new("no_request_context", format!("{}:{key}", setup.id), message)
                .evidence(
                    "spansieve is not shown a request's headers or address, so only default_value applies",
                )
                .help("run this action in the Collector, before spansieve");
            setup.warnings.push(warning.at(context.position));
        }
        let attribute = attribute.map(Node::read).transpose()?;
        let fixed = value.or(default).map(|node| Fixed::read(node, 0)).transpose()?;
        Ok(Self::Put { key, when, source: ValueSource { attribute, fixed } })
    }

    fn describe(&self, node: &Node, holder: Holder, always: bool, setup: &mut Setup<'_>) {
        let named = |key: &str| Key::Named(key.to_owned());
        let mut uses = Vec::new();
        match self {
            Self::Put { key, when, source } => {
                uses.extend(source.attribute.as_deref().map(|key| (Access::Reads, named(key))));
                let access = match when {
                    When::Present => Access::Reads,
                    When::Absent => Access::Changes,
                    When::Always => Access::Sets,
                };
                uses.push((access, named(key)));
                if let ValueSource { attribute: None, fixed: Some(Fixed::Scalar(Literal::Str(name))) } =
                    source
                    && (holder, key.as_str()) == (Holder::Resource, "service.name")
                    && *when != When::Absent
                {
                    setup.declarations.forced_services.push((node.position, name.clone(), None));
                }
            }
            Self::Delete(ActionKeys { key, pattern }) if always => {
                let keys = key.as_deref().map(named).into_iter().chain(pattern.clone().map(Key::Matching));
                uses.extend(keys.map(|key| (Access::Removes, key)));
            }
            Self::Delete(_) => {}
            Self::Hash(keys) => uses.extend(keys.key.as_deref().map(|key| (Access::Reads, named(key)))),
            Self::Extract { key, pattern } => {
                uses.push((Access::Reads, named(key)));
                uses.extend(pattern.capture_names().flatten().map(|name| (Access::Sets, named(name))));
            }
            Self::Convert { key, .. } => uses.push((Access::Reads, named(key))),
        }
        let (position, holder) = (node.position, Some(holder));
        let uses =
            uses.into_iter().map(|(access, key)| KeyUse { position, access, key, signal: None, holder });
        setup.declarations.key_uses.extend(uses);
    }

    /// Says whether it applied.
    fn apply<'a>(&'a self, attributes: &mut Attributes<'a>, arena: &'a Arena) -> Result<bool, Failure> {
        let put = |attributes: &mut Attributes<'a>, key: &'a str, value: Value<'a>| {
            if !arena.spend(key.len() + value.size()) {
                return Err(Failure::too_much_growth());
            }
            attributes.set(key, value);
            Ok(true)
        };
        match self {
            Self::Put { key, when, source } => {
                if *when != When::Always && attributes.contains(key) != (*when == When::Present) {
                    return Ok(false);
                }
                let copied = source.attribute.as_ref().and_then(|key| attributes.get(key));
                let value = copied.or_else(|| source.fixed.as_ref().map(|fixed| fixed.value(arena)));
                value.map_or(Ok(false), |value| put(attributes, key, value))
            }
            Self::Delete(ActionKeys { key: Some(key), pattern: None }) => {
                Ok(attributes.remove(key).is_some())
            }
            Self::Delete(keys) => {
                let before = attributes.len();
                attributes.retain(|key, _| !keys.include(key));
                Ok(attributes.len() < before)
            }
            Self::Hash(keys) => {
                let mut bytes = 0;
                attributes.edit(|key, value| {
                    let hash = keys.include(key).then(|| arena.string(digest(value)))?;
                    bytes += hash.size();
                    Some((key, hash))
                });
                if arena.spend(bytes) { Ok(bytes > 0) } else { Err(Failure::too_much_growth()) }
            }
            Self::Extract { key, pattern } => {
                let whole = attributes.get(key).and_then(Value::as_text);
                let Some(captures) = whole.and_then(|whole| pattern.captures(whole)) else {
                    return Ok(false);
                };
                for (name, group) in pattern.capture_names().flatten().zip(captures.iter().skip(1)) {
                    put(attributes, name, Value::Str(text(group.map_or(&[][..], |group| group.as_bytes()))))?;
                }
                Ok(true)
            }
            Self::Convert { key, to } => {
                let converted = attributes.get(key).and_then(|value| to.convert(value, arena));
                converted.map_or(Ok(false), |value| put(attributes, key, value))
            }
        }
    }
}

impl ActionKeys {
    fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        match (table.unless_empty("key")?, table.unless_empty("pattern")?) {
            (None, None) => Err(table.missing("key")),
            (key, pattern) => Ok(Self { key, pattern }),
        }
    }

    fn include(&self, key: Text<'_>) -> bool {
        self.key.as_ref().is_some_and(|own| key == own)
            || self.pattern.as_ref().is_some_and(|own| own.is_match(key))
    }
}

impl Fixed {
    fn read(node: &Node, depth: usize) -> Result<Self, ConfigError> {
        let inner = |node| Self::read(node, depth + 1);
        Ok(match &node.content {
            Content::Scalar { .. } => Self::Scalar(node.read()?),
            _ if depth == crate::otlp::MAX_DEPTH => {
                return Err(node.error("this value nests deeper than the limit of 32 levels"));
            }
            Content::List(items) => Self::List(items.iter().map(inner).collect::<Result<_, _>>()?),
            Content::Map(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| Ok((key.read()?, inner(value)?)));
                Self::Map(pairs.collect::<Result<_, _>>()?)
            }
        })
    }

    fn value<'a>(&'a self, arena: &'a Arena) -> Value<'a> {
        match self {
            Self::Scalar(literal) => literal.value(),
            Self::List(items) => arena.array(items.iter().map(|item| item.value(arena))),
            Self::Map(pairs) => arena.map(pairs.iter().map(|(key, item)| (key, item.value(arena)))),
        }
    }
}

impl ConvertedType {
    /// None for a value that has no such form, which is left as it is.
    fn convert<'a>(self, value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        Some(match (self, value) {
            (Self::Int, Value::Int(_)) | (Self::String, Value::Str(_)) => value,
            (Self::String, _) => arena.string(stringify(value)),
            (Self::Int, Value::Bool(bool)) => Value::Int(bool.into()),
            (Self::Int, Value::Double(double)) => Value::Int(double as i64),
            (Self::Int, _) => Value::Int(value.as_str()?.parse().ok()?),
            (Self::Double, Value::Bool(bool)) => Value::Double(bool.into()),
            (Self::Double, _) => Value::Double(value.as_number().or_else(|| value.as_str()?.parse().ok())?),
        })
    }
}

/// The Collector's: unsalted SHA-256 in hex, and empty for a value that is not a scalar.
fn digest(value: Value<'_>) -> String {
    hex::encode(match value {
        Value::Str(text) => Sha256::digest(text),
        Value::Bool(bool) => Sha256::digest([u8::from(bool)]),
        Value::Int(int) => Sha256::digest(int.to_le_bytes()),
        Value::Double(double) => Sha256::digest(double.to_le_bytes()),
        _ => return String::new(),
    })
}

impl Failure {
    #[cold]
    pub(in crate::processors) fn too_much_growth() -> Self {
        Self("the rules have passed the limit of 256 MiB of new values for one batch".to_owned())
    }
}
