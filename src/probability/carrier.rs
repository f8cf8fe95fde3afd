//! What samplers tell later ones: a span carries it in its trace state, a log record in attributes.

use super::threshold::{Randomness, Threshold};
use super::trace_state::TraceState;
use crate::otlp::{Arena, Attributes, Value};

const LOG_RANDOMNESS: &str = "sampling.randomness";
const LOG_THRESHOLD: &str = "sampling.threshold";

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Carried {
    pub randomness: Option<Randomness>,
    pub threshold: Option<Threshold>,
}

impl Carried {
    /// None if a field is there and cannot be read.
    fn parse(randomness: Option<&str>, threshold: Option<&str>) -> Option<Self> {
        Some(Self {
            randomness: randomness.map_or(Some(None), |digits| Randomness::parse(digits).map(Some))?,
            threshold: threshold.map_or(Some(None), |digits| Threshold::parse(digits).map(Some))?,
        })
    }

    pub fn adjusted_count(self) -> f64 {
        self.threshold.map_or(1.0, |threshold| 1.0 / threshold.probability())
    }

    pub fn of_span(state: TraceState<'_>) -> Option<Self> {
        let field = |prefix| ot_fields(state).find_map(|field| field.strip_prefix(prefix));
        Self::parse(field("rv:"), field("th:")).filter(|_| ot_fields(state).all(|field| field.contains(':')))
    }

    pub fn of_log(attributes: &Attributes<'_>) -> Option<Self> {
        let field = |key| attributes.get(key).and_then(Value::as_str).filter(|digits| !digits.is_empty());
        Self::parse(field(LOG_RANDOMNESS), field(LOG_THRESHOLD))
    }

    /// A changed member moves to the front. Other members, and other fields of ours, stay.
    pub fn write_into(self, state: TraceState<'_>) -> String {
        let ours = [self.randomness.map(|r| format!("rv:{r}")), self.threshold.map(|t| format!("th:{t}"))];
        let others = ot_fields(state)
            .filter(|field| field.contains(':') && !field.starts_with("rv:") && !field.starts_with("th:"));
        let fields: Vec<_> = ours.iter().flatten().map(String::as_str).chain(others).collect();
        let ours = (!fields.is_empty()).then(|| format!("ot={}", fields.join(";")));
        let members = state.members().filter(|member| !member.starts_with("ot=")).take(31);
        ours.as_deref().into_iter().chain(members).collect::<Vec<_>>().join(",")
    }

    pub fn write_to_log<'a>(self, attributes: &mut Attributes<'a>, arena: &'a Arena) {
        if let Some(randomness) = self.randomness {
            attributes.set(LOG_RANDOMNESS, arena.string(randomness.to_string()));
        }
        if let Some(threshold) = self.threshold {
            attributes.set(LOG_THRESHOLD, arena.string(threshold.to_string()));
        }
    }
}

fn ot_fields(state: TraceState<'_>) -> impl Iterator<Item = &str> {
    state.get("ot").into_iter().flat_map(|fields| fields.split(';'))
}
