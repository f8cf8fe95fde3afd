//! What a policy saw in place of a match, in bounded memory.

use super::super::seen_attributes::{KeyPlace, SeenAttributes};
use super::super::sketch::Sketch;
use super::{MissCause, Why};
use crate::genai::content;
use crate::wording::{plain, quoted, rounded};

/// The least and the greatest of some numbers.
#[derive(Clone, Copy, Default)]
pub struct Range(Option<(f64, f64)>);

impl Range {
    pub fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.0 = Some(self.0.map_or((value, value), |(least, most)| (least.min(value), most.max(value))));
        }
    }

    pub fn get(self) -> Option<(f64, f64)> {
        self.0
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Some((least, most)) if least < most => write!(f, "from {} to {}", rounded(least), rounded(most)),
            Some((only, _)) => write!(f, "always {}", rounded(only)),
            None => f.write_str("never a number"),
        }
    }
}

/// A number of each trace that missed a lower bound, from which a better bound can be named.
pub struct Misses {
    pub range: Range,
    /// Only until the first match: a policy that works should not pay for it.
    sketch: Sketch,
    has_matched: bool,
    /// How far a value must be above a bound to pass it.
    margin: f64,
    least_bound: f64,
}

impl Default for Misses {
    fn default() -> Self {
        let (range, sketch) = Default::default();
        Self { range, sketch, has_matched: false, margin: 0.0, least_bound: 0.001 }
    }
}

impl Misses {
    /// For values and bounds that are whole numbers.
    pub fn of_whole_numbers(includes_bound: bool) -> Self {
        Self { margin: f64::from(!includes_bound), least_bound: 1.0, ..Self::default() }
    }

    /// Starts again at a match, so that what it holds is what came since.
    pub fn note(&mut self, matched: bool, value: Option<f64>) {
        if matched {
            self.range = Range::default();
            self.sketch = Sketch::default();
            self.has_matched = true;
        } else if let Some(value) = value.filter(|value| value.is_finite()) {
            self.range.add(value);
            if !self.has_matched {
                self.sketch.add(value - self.margin);
            }
        }
    }

    /// Such as "min_value: 1 would keep about 117 traces".
    pub fn keeping(&self, key: &str, bound: f64) -> Option<String> {
        let traces = self.sketch.at_least(bound) as u64;
        (traces > 0).then(|| {
            format!("{key}: {} would keep about {}", rounded(bound), crate::wording::counted(traces, "trace"))
        })
    }

    /// The same, for the highest round bound that keeps a twentieth of the traces.
    pub fn suggestion(&self, key: &str) -> Option<String> {
        let greatest = self.range.get()?.1 - self.margin;
        let top = greatest.log10().floor();
        let bounds =
            (0..12).flat_map(|below| [5.0, 2.0, 1.0].map(|digit| digit * 10_f64.powi(top as i32 - below)));
        let bound = bounds
            .into_iter()
            .find(|&bound| bound <= greatest && self.sketch.at_least(bound) * 20.0 >= self.sketch.total())?;
        self.keeping(key, bound).filter(|_| bound >= self.least_bound)
    }
}

const MAX_VALUES: usize = 16;
const VALUES_SHOWN: usize = 5;
const MAX_VALUE_LENGTH: usize = 120;

/// The commonest values of an attribute, by the space-saving algorithm.
pub struct Commonest {
    privacy: Privacy,
    /// With a count that may include those of the values it replaced, and one that does not.
    values: Vec<(Vec<u8>, u64, u64)>,
}

#[derive(PartialEq)]
enum Privacy {
    Metadata,
    /// A key of the user's own. Its values are quoted if they look like labels, and recur.
    Unknown,
    Content,
}

impl Commonest {
    pub fn of(key: &str) -> Self {
        let words = [
            "prompt",
            "completion",
            "message",
            "content",
            "input",
            "output",
            "query",
            "question",
            "answer",
            "text",
            "body",
            "secret",
            "password",
            "token",
            "key",
            "user",
        ];
        let privacy = if content::is_metadata(key.as_bytes()) {
            Privacy::Metadata
        } else if content::is_content(key.as_bytes())
            || words.iter().any(|word| key.to_lowercase().contains(word))
        {
            Privacy::Content
        } else {
            Privacy::Unknown
        };
        Self { privacy, values: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.values.clear();
    }

    pub fn add(&mut self, value: &[u8]) {
        let is_label =
            || value.len() <= 40 && value.iter().all(|c| c.is_ascii_alphanumeric() || b"-_./:".contains(c));
        if self.privacy == Privacy::Content
            || value.len() > MAX_VALUE_LENGTH
            || (self.privacy == Privacy::Unknown && !is_label())
        {
            return;
        }
        if let Some((_, bound, count)) = self.values.iter_mut().find(|(own, ..)| own == value) {
            *bound += 1;
            *count += 1;
        } else if self.values.len() < MAX_VALUES {
            self.values.push((value.to_vec(), 1, 1));
        } else if let Some((own, bound, count)) = self.values.iter_mut().min_by_key(|(_, bound, _)| *bound) {
            value.clone_into(own);
            (*bound, *count) = (*bound + 1, 1);
        }
    }

    /// Commonest first.
    pub fn values(&self) -> Vec<(String, u64)> {
        let least = if self.privacy == Privacy::Metadata { 1 } else { 2 };
        let shown = self.values.iter().filter(|(.., count)| *count >= least);
        let mut values: Vec<_> =
            shown.map(|(value, _, count)| (String::from_utf8_lossy(value).into_owned(), *count)).collect();
        values.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        values
    }
}

impl std::fmt::Display for Commonest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let values: Vec<_> = self
            .values()
            .iter()
            .take(VALUES_SHOWN)
            .map(|(value, count)| format!("{} ({count})", quoted(value)))
            .collect();
        match values.as_slice() {
            [] => f.write_str("its values are not shown, since they could be content"),
            _ => write!(f, "its commonest values: {}", values.join(", ")),
        }
    }
}

/// Why a policy that reads `key` found it nowhere.
pub fn missing_key(key: &str, seen: &SeenAttributes, seen_before: bool) -> Why {
    let mut evidence = match seen_before {
        true => format!("{} is no longer on any span or resource", plain(key)),
        false => format!(
            "{} was on none of {}, nor on their resources",
            plain(key),
            crate::wording::counted(seen.spans, "span")
        ),
    };
    let help = match (seen.place_of(key), seen.nearest(key)) {
        _ if seen.has_vllm() && key.ends_with("model") => {
            evidence += "; vLLM's spans name no model";
            "put a genai processor before the sampler and set its `model`, or start vLLM with \
             OTEL_RESOURCE_ATTRIBUTES=gen_ai.request.model=<name>"
                .to_owned()
        }
        (Some(KeyPlace::Event), _) => {
            "it is on span events; ottl_condition can test those, under `spanevent`".to_owned()
        }
        (Some(KeyPlace::Scope), _) => "it is on scopes; ottl_condition can test scope.attributes".to_owned(),
        (_, Some(nearest)) => format!("the nearest key that was seen is {}", plain(nearest)),
        (_, None) => {
            "no key like it was seen; check that the sender sets it, and no earlier processor removes it"
                .to_owned()
        }
    };
    Why::because(MissCause::KeyNeverSeen, evidence, help)
}
