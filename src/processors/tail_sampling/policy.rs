//! Sampling policies. A type of policy is a [`Rule`], in the file of its family, and a row of [`TYPES`].

mod attribute;
mod budget;
mod chance;
mod composite;
mod condition;
mod evidence;
mod genai;
mod logic;
mod reason;
mod shape;
mod slowest;
mod span_field;
mod top;

pub use self::composite::Share;
pub use self::reason::{Cause, Inquiry, Reason, Why};
pub use self::top::{Role, TopPolicy, read_all};
use super::settings::Settings;
use super::summary::{Slot, Summary};
use super::survey::Survey;
use crate::config::{Node, Table};
use crate::otlp::{MAX_DEPTH, Resource, Scope, Span, TraceId};
use crate::processors::Setup;
use crate::wording::quoted;
use crate::{ConfigError, Timestamp, Warning};

type Build = fn(&Node, &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError>;

/// A policy's settings stand under the name of its type.
const TYPES: &[(&str, Build)] = &[
    ("always_sample", chance::always),
    ("probabilistic", chance::probabilistic),
    ("latency", shape::latency),
    ("span_count", shape::span_count),
    ("slowest", slowest::build),
    ("numeric_attribute", attribute::numeric),
    ("string_attribute", attribute::string),
    ("boolean_attribute", attribute::boolean),
    ("status_code", span_field::status_code),
    ("trace_state", span_field::trace_state),
    ("trace_flags", span_field::trace_flags),
    ("ottl_condition", condition::build),
    ("genai_usage", genai::usage),
    ("tool_loop", genai::tool_loop),
    ("rate_limiting", budget::spans),
    ("bytes_limiting", budget::bytes),
    ("composite", composite::build),
    ("and", logic::and),
    ("not", logic::not),
    ("drop", logic::drop),
];

/// Every policy costs time on every span.
const MAX_POLICIES: u32 = 10_000;

/// What a policy tests.
///
/// It [`see`](Self::see)s each span once, as it arrives, and notes what matters in the trace's summary.
pub trait Rule: Send {
    /// The spans that come next have this resource and scope.
    fn enter(&mut self, _origin: &Origin<'_, '_>) {}

    fn see(&mut self, _span: &mut Span<'_>, _origin: &Origin<'_, '_>, _summary: &mut Summary) {}

    /// Whether the trace matches, budgets aside.
    fn holds(&self, trace: &Trace<'_>) -> bool;

    /// The decision itself, which may spend budget and gather evidence.
    fn admits(&mut self, trace: &Trace<'_>) -> bool {
        self.holds(trace)
    }

    /// Why no trace has matched, ever or since the last that did.
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why;

    /// Adds warnings about anything else.
    fn diagnose(&self, _name: &str, _survey: &Survey, _warnings: &mut Vec<Warning>) {}

    /// Whether no match is what healthy traffic gives.
    fn is_rare(&self, _survey: &Survey) -> bool {
        false
    }

    fn is_meant_to_match_all(&self) -> bool {
        false
    }

    fn is_inverted(&self) -> bool {
        false
    }

    /// The sub-policies of a `composite`.
    fn shares(&self) -> &[Share] {
        &[]
    }

    /// Which of its shares paid for the last trace that it admitted.
    fn charged(&self) -> Option<u16> {
        None
    }
}

/// Where a span comes from.
pub struct Origin<'a, 'b> {
    pub resource: &'b Resource<'a>,
    pub scope: &'b Scope<'a>,
    /// The resource's size as protobuf.
    pub bytes: usize,
}

/// A trace before the judge.
pub struct Trace<'t> {
    pub id: TraceId,
    pub summary: &'t Summary,
    /// When it fell due, which is the time that budgets go by.
    pub due: Timestamp,
}

/// A rule with its name and its score.
pub struct Policy {
    pub name: String,
    pub rule: Box<dyn Rule>,
    pub expect_rare: Option<bool>,
    pub evaluated: u64,
    pub matched: u64,
    /// Since the last match.
    pub misses: u64,
    /// The longest run of misses that ended in a match.
    pub most_misses: u64,
}

impl Policy {
    pub fn admits(&mut self, trace: &Trace<'_>) -> bool {
        let matches = self.rule.admits(trace);
        self.score(matches)
    }

    /// Scores the trace without spending budget on it.
    pub fn observe(&mut self, trace: &Trace<'_>) -> bool {
        self.score(self.rule.holds(trace))
    }

    pub fn score(&mut self, matches: bool) -> bool {
        self.evaluated += 1;
        if matches {
            self.match_late();
        } else {
            self.misses += 1;
        }
        matches
    }

    /// Scores a match for a trace that was already counted as evaluated.
    pub fn match_late(&mut self) {
        self.matched = self.evaluated.min(self.matched + 1);
        self.most_misses = self.most_misses.max(std::mem::take(&mut self.misses));
    }
}

/// What policies are built with.
pub struct Builder<'b, 's> {
    setup: &'b mut Setup<'s>,
    settings: &'b Settings,
    /// The name of the policy being built.
    name: String,
    slots: u32,
    policies: u32,
    depth: usize,
    /// Whether a policy needs each model call counted once.
    counts_calls: bool,
}

impl Builder<'_, '_> {
    fn slot(&mut self) -> Slot {
        self.slots += 1;
        Slot(self.slots - 1)
    }

    fn sub_policy(&mut self, node: &Node) -> Result<Policy, ConfigError> {
        self.depth += 1;
        let policy = node.table(|table| self.policy(table));
        self.depth -= 1;
        policy
    }

    /// A list that would match everything, or nothing, if it were empty.
    fn sub_policies(&mut self, table: &mut Table<'_>, key: &'static str) -> Result<Vec<Policy>, ConfigError> {
        let list: &Node = table.required(key)?;
        match list.items()? {
            [] => Err(list.error("this list needs at least one policy")),
            nodes => nodes.iter().map(|node| self.sub_policy(node)).collect(),
        }
    }

    fn policy(&mut self, table: &mut Table<'_>) -> Result<Policy, ConfigError> {
        self.policies += 1;
        if self.depth >= MAX_DEPTH {
            return Err(table
                .node
                .error(format_args!("policies nest deeper than the limit of {MAX_DEPTH} levels")));
        } else if self.policies > MAX_POLICIES {
            return Err(table.node.error(format_args!("this is past the limit of {MAX_POLICIES} policies")));
        }
        let kind: &Node = table.required("type")?;
        let unknown = || kind.unknown("policy type", TYPES.iter().map(|(name, _)| *name));
        let &(kind, build) = TYPES.iter().find(|(name, _)| kind.text() == Ok(name)).ok_or_else(unknown)?;
        let name = table.optional("name")?.unwrap_or_else(|| kind.to_owned());
        let expect =
            table.node("expect").map(|node| node.choice("expectation", &[("rare", true), ("often", false)]));

        let nothing = Node::null(table.node.position);
        let settings = match table.entry(kind) {
            Some((_, settings)) => settings,
            None if ["always_sample", "trace_flags", "tool_loop"].contains(&kind) => &nothing,
            None => return Err(table.missing(kind)),
        };
        self.name.clone_from(&name);
        let rule = build(settings, self)?;
        Ok(Policy {
            name,
            rule,
            expect_rare: expect.transpose()?,
            evaluated: 0,
            matched: 0,
            misses: 0,
            most_misses: 0,
        })
    }

    fn needs_whole_traces(&self, node: &Node, kind: &str) -> Result<(), ConfigError> {
        let Some(setting) = self.settings.only_parts() else { return Ok(()) };
        Err(node.error(format_args!(
            "{kind} needs whole traces, and with {setting} policy {} would see one batch at a time; remove it, or \
             let traces wait in an OpenTelemetry Collector",
            quoted(&self.name)
        )))
    }

    /// Tells `check` that the stock Collector would act differently on this policy.
    fn differs(&mut self, node: &Node, how: impl Into<String>) {
        let message = format!("the stock Collector would act differently on policy {}", quoted(&self.name));
        self.setup.advise(node, Warning::note("collector_differs", &self.name, message).evidence(how.into()));
    }
}
