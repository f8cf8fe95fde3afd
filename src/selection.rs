//! `include` and `exclude`: the Collector's way of picking items before there was OTTL.

use std::collections::BTreeSet;

use regex::bytes::Regex;

use crate::Signal;
use crate::config::{ConfigError, Literal, Node, Table, matchable};
use crate::declarations::{Access, Declarations, Holder, Key, KeyUse};
use crate::otlp::{Attributes, Value, with_points};
use crate::ottl::{View, stringify};

/// Picks what matches `include`, if there is one, and not `exclude`.
#[derive(Default)]
pub struct Selection {
    include: Option<Vec<Test>>,
    exclude: Option<Vec<Test>>,
}

/// What a key of `include` or `exclude` tests.
#[derive(Clone, Copy)]
pub enum Property {
    /// None for an item of another signal.
    Text(for<'a> fn(&View<'a>) -> Option<Value<'a>>),
    Attributes(Holder),
    Libraries,
    Severity,
}

pub type Properties = [(&'static str, Property)];

const SERVICE: Property = Property::Text(|view| view.resource?.attributes.get("service.name"));
const METRIC_NAME: Property = Property::Text(|view| Some(Value::Str(view.metric?.name)));
const BODY: Property = Property::Text(|view| Some(view.log?.body.get()));
const SEVERITY_TEXT: Property = Property::Text(|view| Some(Value::Str(view.log?.severity_text)));

const SPAN_KINDS: [&str; 6] = [
    "SPAN_KIND_UNSPECIFIED",
    "SPAN_KIND_INTERNAL",
    "SPAN_KIND_SERVER",
    "SPAN_KIND_CLIENT",
    "SPAN_KIND_PRODUCER",
    "SPAN_KIND_CONSUMER",
];

/// The keys in `attributes`, and under `spans` in `filter`.
pub const ANY_SIGNAL: &Properties = &[
    ("services", SERVICE),
    ("span_names", Property::Text(|view| Some(Value::Str(view.span?.name)))),
    ("span_kinds", Property::Text(|view| Some((*SPAN_KINDS.get(view.span?.kind.0 as usize)?).into()))),
    ("log_bodies", BODY),
    ("log_severity_texts", SEVERITY_TEXT),
    ("log_severity_number", Property::Severity),
    ("metric_names", METRIC_NAME),
    ("attributes", Property::Attributes(Holder::Item)),
    ("resources", Property::Attributes(Holder::Resource)),
    ("libraries", Property::Libraries),
];

pub const FILTER_METRICS: &Properties =
    &[("metric_names", METRIC_NAME), ("resource_attributes", Property::Attributes(Holder::Resource))];

pub const FILTER_LOGS: &Properties = &[
    ("bodies", BODY),
    ("severity_texts", SEVERITY_TEXT),
    ("severity_number", Property::Severity),
    ("record_attributes", Property::Attributes(Holder::Item)),
    ("resource_attributes", Property::Attributes(Holder::Resource)),
];

enum Test {
    Text(for<'a> fn(&View<'a>) -> Option<Value<'a>>, Names),
    Attribute(Holder, String, Expected),
    Library { name: Names, version: Option<Names> },
    Severity { min: i32, match_undefined: bool },
}

enum Expected {
    Anything,
    Equal(Literal),
    Matching(Regex),
}

/// Exact strings, or patterns that are searched for.
pub enum Names {
    Strict(BTreeSet<Vec<u8>>),
    Patterns(Vec<Regex>),
}

impl Names {
    pub fn read(nodes: &[Node], are_patterns: bool) -> Result<Self, ConfigError> {
        if are_patterns {
            return nodes.iter().map(Node::read).collect::<Result<_, _>>().map(Self::Patterns);
        }
        nodes.iter().map(|node| node.text().map(Vec::from)).collect::<Result<_, _>>().map(Self::Strict)
    }

    pub fn contain(&self, name: &[u8]) -> bool {
        match self {
            Self::Strict(names) => names.contains(name),
            Self::Patterns(patterns) => {
                let name = matchable(name);
                patterns.iter().any(|pattern| pattern.is_match(&name))
            }
        }
    }
}

/// Reads `match_type`, and says whether it is `regexp`.
pub fn uses_patterns(table: &mut Table<'_>) -> Result<bool, ConfigError> {
    // Only sizes a cache.
    table.entry("regexp");
    let types = [("strict", false), ("regexp", true)];
    table.node("match_type").map_or(Ok(false), |node| node.supported_choice("match_type", &types, &["expr"]))
}

impl Selection {
    pub fn read(
        table: &mut Table<'_>,
        properties: &Properties,
        signal: Option<Signal>,
        declarations: &mut Declarations,
    ) -> Result<Self, ConfigError> {
        let mut side = |key| {
            let Some(node) = table.node(key) else { return Ok(None) };
            let tests = node.table(|table| read_tests(table, properties))?;
            if tests.is_empty() {
                return Err(node.error("this names nothing to match"));
            }
            for test in &tests {
                if let Test::Attribute(holder, key, _) = test {
                    let (position, key, holder) = (node.position, Key::Named(key.clone()), Some(*holder));
                    declarations.key_uses.push(KeyUse {
                        position,
                        access: Access::Reads,
                        key,
                        signal,
                        holder,
                    });
                }
            }
            Ok(Some(tests))
        };
        Ok(Self { include: side("include")?, exclude: side("exclude")? })
    }

    pub fn is_everything(&self) -> bool {
        self.include.is_none() && self.exclude.is_none()
    }

    pub fn picks(&self, view: &View<'_>) -> bool {
        let matches = |tests: &Vec<Test>| tests.iter().all(|test| test.passes(view));
        self.include.as_ref().is_none_or(matches) && !self.exclude.as_ref().is_some_and(matches)
    }
}

fn read_tests(table: &mut Table<'_>, properties: &Properties) -> Result<Vec<Test>, ConfigError> {
    let are_patterns = uses_patterns(table)?;
    let one = |node| Names::read(std::slice::from_ref(node), are_patterns);
    let mut tests = Vec::new();
    for &(key, property) in properties {
        let Some(node) = table.node(key) else { continue };
        match property {
            Property::Text(_) if node.items()?.is_empty() => {}
            Property::Text(get) => tests.push(Test::Text(get, Names::read(node.items()?, are_patterns)?)),
            Property::Attributes(holder) => {
                for item in node.items()? {
                    tests.push(item.table(|table| {
                        let expected = match table.node("value") {
                            None => Expected::Anything,
                            Some(value) if are_patterns => Expected::Matching(value.read()?),
                            Some(value) => Expected::Equal(value.read()?),
                        };
                        Ok(Test::Attribute(holder, table.required("key")?, expected))
                    })?);
                }
            }
            Property::Libraries => {
                for item in node.items()? {
                    tests.push(item.table(|table| {
                        let version = table.node("version").map(one).transpose()?;
                        Ok(Test::Library { name: one(table.required("name")?)?, version })
                    })?);
                }
            }
            Property::Severity => tests.push(node.table(|table| {
                let match_undefined = table.or_default("match_undefined")?;
                Ok(Test::Severity { min: severity(table.required("min")?)?, match_undefined })
            })?),
        }
    }
    Ok(tests)
}

/// A number, or a name such as `WARN` or `info2`.
fn severity(node: &Node) -> Result<i32, ConfigError> {
    let text = node.text()?.to_lowercase();
    let named = ["trace", "debug", "info", "warn", "error", "fatal"]
        .into_iter()
        .zip((1..).step_by(4))
        .find_map(|(name, first)| {
            let step =
                ["", "2", "3", "4"].into_iter().position(|step| text.strip_prefix(name) == Some(step))?;
            Some(first + step as i32)
        });
    named.or_else(|| text.parse().ok()).ok_or_else(|| node.expected("a severity, such as WARN or 13"))
}

impl Test {
    fn passes(&self, view: &View<'_>) -> bool {
        match self {
            Self::Text(get, names) => get(view).is_some_and(|value| names.contain(&stringify(value))),
            Self::Attribute(holder, key, expected) => {
                attributes(*holder, view).and_then(|own| own.get(key)).is_some_and(|value| match expected {
                    Expected::Anything => true,
                    Expected::Equal(literal) => literal.value() == value,
                    Expected::Matching(_) if matches!(value, Value::Array(_) | Value::Map(_)) => false,
                    Expected::Matching(pattern) => pattern.is_match(&matchable(&stringify(value))),
                })
            }
            Self::Library { name, version } => view.scope.is_some_and(|scope| {
                name.contain(scope.name)
                    && version.as_ref().is_none_or(|version| version.contain(scope.version))
            }),
            Self::Severity { min, match_undefined } => {
                view.log.is_some_and(|log| match log.severity_number {
                    0 => *match_undefined,
                    number => number >= *min,
                })
            }
        }
    }
}

fn attributes<'a>(holder: Holder, view: &View<'a>) -> Option<&'a Attributes<'a>> {
    match (view.span, view.log) {
        _ if holder == Holder::Resource => Some(&view.resource?.attributes),
        (Some(span), _) => Some(&span.attributes),
        (_, Some(log)) => Some(&log.attributes),
        _ => with_points!(&view.metric?.data, data => Some(&data.points.get(view.index)?.attributes), None),
    }
}
