//! What the parts of a config say about themselves as they are built, for `check` to weigh.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use regex::bytes::Regex;

use crate::config::{Node, Position};
use crate::{Signal, Warning};

#[derive(Default)]
pub struct Declarations {
    pub advice: Vec<(Position, Warning)>,
    /// In the order in which they happen.
    pub key_uses: Vec<KeyUse>,
    pub rules: Vec<DeclaredRule>,
    /// Where every resource is given one `service.name`, whatever it had; that name; and for which signal.
    pub forced_services: Vec<(Position, String, Option<Signal>)>,
    /// The keys of `numeric_attribute` policies that are not known to hold doubles.
    pub numeric_keys: Vec<(Position, String)>,
    /// Set by `genai_redact` alone.
    pub redaction: Option<Redaction>,
}

#[derive(Clone, Copy)]
pub struct Redaction {
    /// Line 0 for the default redaction, which the config does not name.
    pub position: Position,
    /// The config chose to keep prompts, on all items or on some.
    pub keeps_content: bool,
}

impl Declarations {
    /// Registers a rule that should fire on real data. `noun` is what the user calls it.
    pub fn rule(&mut self, node: &Node, noun: &'static str, signal: Option<Signal>) -> Fired {
        let fired = Fired::default();
        self.rules.push(DeclaredRule { position: node.position, noun, signal, fired: fired.clone() });
        fired
    }

    pub fn extend(&mut self, other: &Self) {
        self.advice.extend_from_slice(&other.advice);
        self.key_uses.extend_from_slice(&other.key_uses);
        self.rules.extend_from_slice(&other.rules);
        self.forced_services.extend_from_slice(&other.forced_services);
        self.numeric_keys.extend_from_slice(&other.numeric_keys);
    }
}

#[derive(Clone)]
pub struct KeyUse {
    pub position: Position,
    pub access: Access,
    pub key: Key,
    /// None for every signal that the processor serves.
    pub signal: Option<Signal>,
    /// None for wherever the key stands.
    pub holder: Option<Holder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Reads,
    Sets,
    /// May set it, and expects that the data may have it already.
    Changes,
    /// From every item. A removal under a condition is not reported.
    Removes,
}

/// What an attribute belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Resource,
    Scope,
    /// A span, a data point or a log record.
    Item,
    Event,
}

#[derive(Clone)]
pub enum Key {
    Named(String),
    Matching(Regex),
    AllBut(Vec<Key>),
    Where(KeyTest),
}

type KeyTest = Arc<dyn Fn(&[u8]) -> bool + Send + Sync>;

impl Key {
    pub const ANY: Self = Self::AllBut(Vec::new());

    pub fn name(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }

    pub fn covers(&self, name: &str) -> bool {
        match self {
            Self::Named(own) => own == name,
            Self::Matching(pattern) => pattern.is_match(name.as_bytes()),
            Self::AllBut(spared) => !spared.iter().any(|key| key.covers(name)),
            Self::Where(test) => test(name.as_bytes()),
        }
    }
}

#[derive(Clone)]
pub struct DeclaredRule {
    pub position: Position,
    pub noun: &'static str,
    pub signal: Option<Signal>,
    pub fired: Fired,
}

/// How often a rule has applied. Its processor alone marks it; the report and `check` read it.
#[derive(Clone, Default)]
pub struct Fired(Arc<AtomicU64>);

impl Fired {
    #[inline]
    pub fn mark_if(&self, applied: bool) {
        if applied {
            self.0.store(self.times() + 1, Ordering::Relaxed);
        }
    }

    pub fn times(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
