//! Policies that test one attribute, on every span of a trace and on their resources.

use std::collections::BTreeSet;

use regex::bytes::Regex;

use super::evidence::{Commonest, Misses, Range, missing_key};
use super::{
    Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, Slot, SpanOrigin, TraceSummary, Vote, Why,
};
use crate::ConfigError;
use crate::config::{Node, Table};
use crate::otlp::{Span, Value};
use crate::processors::{Access, Key};
use crate::wording::{counted, misspelt, plain, quoted, rounded};

/// While a policy is matching, its values are not worth the time it takes to count them.
const MISSES_BEFORE_COUNTING: u64 = 32;

/// What is asked of the attribute's value.
trait ValueTest: Send {
    /// What a value has to be.
    const TYPE: &str;

    /// None for a value of the wrong type.
    fn passes(&self, value: Value<'_>) -> Option<bool>;

    /// Why no value of the right type passed. `seen` says how many there were.
    fn explain(&self, key: &str, seen: String, evidence: &Evidence) -> Why;
}

struct AttributePolicy<T> {
    key: String,
    test: T,
    inverted: bool,
    slot: Slot,
    /// The attribute on the current resource, and whether it passed.
    resource_passes: bool,
    has_hit: bool,
    evidence: Evidence,
}

/// Since the last hit.
struct Evidence {
    right_type: u64,
    wrong_type: u64,
    last_wrong_type: &'static str,
    on_resources: bool,
    numbers: Range,
    texts: Commonest,
    /// Each trace's greatest value. Kept only until the first hit, since it costs memory per trace.
    greatest: Misses,
}

fn read<T: ValueTest + 'static>(
    node: &Node,
    builder: &mut PolicyBuilder<'_, '_>,
    read_test: impl FnOnce(&mut Table<'_>, &str, &mut PolicyBuilder<'_, '_>) -> Result<T, ConfigError>,
) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|table| {
        let key_node: &Node = table.required("key")?;
        let key: String = key_node.read()?;
        builder.setup.uses(key_node, Access::Reads, Key::Named(key.clone()));
        let evidence = Evidence {
            right_type: 0,
            wrong_type: 0,
            last_wrong_type: "",
            on_resources: false,
            numbers: Range::default(),
            texts: Commonest::of(&key),
            greatest: Misses::default(),
        };
        let inverted = table.or_default("invert_match")?;
        let test = read_test(table, &key, builder)?;
        let slot = builder.slot();
        Ok(Box::new(AttributePolicy {
            key,
            test,
            inverted,
            slot,
            resource_passes: false,
            has_hit: false,
            evidence,
        }) as _)
    })
}

impl<T: ValueTest> AttributePolicy<T> {
    fn passes(&mut self, value: Value<'_>) -> bool {
        let evidence = &mut self.evidence;
        match self.test.passes(value) {
            Some(true) => {
                self.has_hit = true;
                (evidence.right_type, evidence.wrong_type, evidence.numbers) = (0, 0, Range::default());
                evidence.texts.clear();
                return true;
            }
            Some(false) => evidence.right_type += 1,
            None => {
                (evidence.wrong_type, evidence.last_wrong_type) = (evidence.wrong_type + 1, value.type_name())
            }
        }
        match value {
            Value::Int(_) | Value::Double(_) => {
                value.as_number().into_iter().for_each(|n| evidence.numbers.add(n))
            }
            _ if self.has_hit && evidence.right_type < MISSES_BEFORE_COUNTING => {}
            Value::Str(text) => evidence.texts.add(text),
            Value::Array(array) => {
                array.iter().filter_map(Value::as_text).for_each(|text| evidence.texts.add(text))
            }
            _ => {}
        }
        false
    }

    fn wrong_type(&self, places: &str) -> Why {
        let Evidence { wrong_type, last_wrong_type: found, numbers, texts, .. } = &self.evidence;
        let (values, help) = match *found {
            "int" | "double" => (format!(", {numbers}"), "use a numeric_attribute policy"),
            "string" if T::TYPE == Bounds::TYPE => (
                format!("; {texts}"),
                "convert it before the sampler, with the attributes processor's convert action",
            ),
            "string" | "array" => (format!("; {texts}"), "use a string_attribute policy"),
            "bool" => (String::new(), "use a boolean_attribute policy"),
            _ => (String::new(), "use an ottl_condition policy"),
        };
        let seen = format!("{} was on {}", plain(&self.key), counted(*wrong_type, places));
        Why::because(
            MissCause::WrongType,
            format!("{seen}, with type {found} where this policy needs {}{values}", T::TYPE),
            help,
        )
    }
}

impl<T: ValueTest> Policy for AttributePolicy<T> {
    fn enter(&mut self, origin: &SpanOrigin<'_, '_>) {
        let value = origin.resource.attributes.get(&self.key);
        self.evidence.on_resources |= value.is_some();
        self.resource_passes = value.is_some_and(|value| self.passes(value));
    }

    fn observe(&mut self, span: &Span<'_>, _: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        let value = span.attributes.get(&self.key);
        if value.is_some_and(|value| self.passes(value)) || self.resource_passes {
            summary.hit(self.slot);
        } else if let Some(number) = value.and_then(Value::as_number).filter(|_| !self.has_hit) {
            summary.fold(self.slot, number, f64::max);
        }
    }

    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        Vote::certain(trace.summary.was_hit(self.slot) != self.inverted)
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        let vote = self.vote(trace);
        self.evidence.greatest.note(vote.keeps(), trace.summary.number(self.slot));
        vote
    }
}

impl<T: ValueTest> Explain for AttributePolicy<T> {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let places = if self.evidence.on_resources { "resource" } else { "span" };
        if self.inverted {
            let evidence = format!(
                "every trace had a matching {}, and invert_match turns that into a miss",
                plain(&self.key)
            );
            Why::because(
                MissCause::NoSuchValue,
                evidence,
                "one span or resource with the value is enough; narrow the values",
            )
        } else if self.has_hit && !inquiry.matched_before {
            Why::SpansMatched
        } else if self.evidence.wrong_type > self.evidence.right_type {
            self.wrong_type(places)
        } else if self.evidence.right_type == 0 || self.has_vanished(inquiry) {
            missing_key(&self.key, inquiry.seen, self.has_hit)
        } else {
            let seen = format!("{} was on {}", plain(&self.key), counted(self.evidence.right_type, places));
            self.test.explain(&self.key, seen, &self.evidence)
        }
    }

    fn is_inverted(&self) -> bool {
        self.inverted
    }
}

impl<T> AttributePolicy<T> {
    /// A few misses come between the last hit and an upgrade that renames the key.
    fn has_vanished(&self, inquiry: &Inquiry<'_>) -> bool {
        inquiry.matched_before
            && !self.evidence.on_resources
            && self.evidence.right_type * 10 < inquiry.traces
    }
}

/// Both are included, and a missing one is open.
struct Bounds {
    min: f64,
    max: f64,
}

pub fn numeric(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    read(node, builder, |table, key, builder| {
        let given = [table.optional::<f64>("min_value")?, table.optional("max_value")?];
        let bounds = match given {
            [None, None] => return Err(table.missing("min_value")),
            [min, max] => Bounds { min: min.unwrap_or(f64::NEG_INFINITY), max: max.unwrap_or(f64::INFINITY) },
        };
        // Older Collectors needed both bounds, and `max_value: 0` was how configs said "none".
        let bounds = if bounds.max == 0.0 && bounds.min > 0.0 {
            Bounds { max: f64::INFINITY, ..bounds }
        } else {
            bounds
        };
        if bounds.min > bounds.max {
            return Err(node.error("min_value is above max_value, so nothing can match"));
        }
        if is_double(key) {
            builder.differs(
                node,
                format!(
                    "{} is a double, which its numeric_attribute reads as 0; use ottl_condition there",
                    plain(key)
                ),
            );
        } else if given.iter().flatten().any(|bound| bound.fract() != 0.0)
            || bounds.min == 0.0
            || bounds.max == 0.0
        {
            builder.differs(
                node,
                "it cuts the fraction off a bound, takes a bound of 0 for none, and reads a double as 0",
            );
        } else {
            builder.setup.declarations.numeric_keys.push((node.position, key.to_owned()));
        }
        Ok(bounds)
    })
}

fn is_in_seconds(key: &str) -> bool {
    key.starts_with("gen_ai.latency.") || key.starts_with("gen_ai.") && key.contains(".time_")
}

fn is_double(key: &str) -> bool {
    is_in_seconds(key)
        || ["cost", "temperature", "top_p", "_penalty", "score.value"].iter().any(|end| key.ends_with(end))
}

impl ValueTest for Bounds {
    const TYPE: &str = "a number";

    fn passes(&self, value: Value<'_>) -> Option<bool> {
        value.as_number().map(|number| self.min <= number && number <= self.max)
    }

    fn explain(&self, key: &str, seen: String, evidence: &Evidence) -> Why {
        let bounds = [("min_value", self.min), ("max_value", self.max)]
            .into_iter()
            .filter(|(_, bound)| bound.is_finite());
        let bounds: Vec<_> = bounds.map(|(name, bound)| format!("{name} is {}", rounded(bound))).collect();
        let is_too_high = evidence.numbers.get().is_some_and(|(_, most)| most < self.min);
        let in_seconds = evidence
            .greatest
            .keeping("min_value", self.min / 1000.0)
            .filter(|_| is_in_seconds(key) && self.min >= 100.0);
        let help = in_seconds.map(|keeping| format!("this attribute is in seconds; {keeping}"));
        let help = help.or_else(|| evidence.greatest.suggestion("min_value")).filter(|_| is_too_high);
        let help = help
            .unwrap_or_else(|| "move the bounds into that range, and check the attribute's unit".to_owned());
        Why::because(
            MissCause::OutOfRange,
            format!("{seen}, {}; {}", evidence.numbers, bounds.join(" and ")),
            help,
        )
    }
}

enum Strings {
    Exact(BTreeSet<Vec<u8>>),
    Patterns(Vec<Regex>),
}

pub fn string(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    read(node, builder, |table, key, builder| {
        // The Collector caches what its patterns have matched.
        table.optional::<i64>("cache_max_size")?;
        if key.ends_with("finish_reasons") {
            builder.differs(
                node,
                format!("{} is an array, which its string_attribute never matches", plain(key)),
            );
        }
        let values: &Node = table.required("values")?;
        Ok(match table.or_default("enabled_regex_matching")? {
            true => Strings::Patterns(values.read()?),
            false => Strings::Exact(values.read::<Vec<&str>>()?.into_iter().map(Vec::from).collect()),
        })
    })
}

impl ValueTest for Strings {
    const TYPE: &str = "a string";

    fn passes(&self, value: Value<'_>) -> Option<bool> {
        match (value, self) {
            (Value::Str(text), _) if text.is_empty() => Some(false),
            (Value::Str(text), Self::Exact(values)) => Some(values.contains::<[u8]>(text)),
            (Value::Str(text), Self::Patterns(patterns)) => {
                Some(patterns.iter().any(|pattern| pattern.is_match(text)))
            }
            (Value::Array(array), _) => {
                Some(array.iter().any(|item| item.as_text().is_some() && self.passes(item) == Some(true)))
            }
            _ => None,
        }
    }

    fn explain(&self, _: &str, seen: String, evidence: &Evidence) -> Why {
        let found = evidence.texts.values();
        let help = match self {
            Self::Patterns(_) => "patterns are case-sensitive; test them against those values".to_owned(),
            Self::Exact(values) => {
                let mut wanted = values.iter().take(100).map(|value| String::from_utf8_lossy(value));
                let near = wanted
                    .clone()
                    .find_map(|value| misspelt(&value, found.iter().map(|(own, _)| own.as_str())));
                match near {
                    _ if wanted.any(|value| value.contains(['*', '^', '$', '|'])) => {
                        "for patterns, set enabled_regex_matching: true".to_owned()
                    }
                    Some(near) => {
                        format!("values match exactly; the nearest that was seen is {}", quoted(near))
                    }
                    None => "values match exactly, and case counts; list one that occurs".to_owned(),
                }
            }
        };
        Why::because(MissCause::NoSuchValue, format!("{seen}; {}", evidence.texts), help)
    }
}

pub fn boolean(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    read(node, builder, |table, _, _| table.or_default::<bool>("value"))
}

impl ValueTest for bool {
    const TYPE: &str = "a bool";

    fn passes(&self, value: Value<'_>) -> Option<bool> {
        if let Value::Bool(value) = value { Some(value == *self) } else { None }
    }

    fn explain(&self, _: &str, seen: String, _: &Evidence) -> Why {
        let help = format!("if {self} is rare, say `expect: rare`");
        Why::because(MissCause::NoSuchValue, format!("{seen}, always {}", !self), help)
    }
}
