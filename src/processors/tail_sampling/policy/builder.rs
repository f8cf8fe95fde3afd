//! Reads a sampler's policies from its config.

use std::collections::BTreeSet;

use super::super::config::SamplerConfig;
use super::super::summary::{Salt, Slot};
use super::{Effect, ListedPolicy, NamedPolicy, TYPES};
use crate::config::{Node, Table};
use crate::otlp::MAX_DEPTH;
use crate::processors::Setup;
use crate::wording::quoted;
use crate::{ConfigError, Warning};

/// Every policy costs time on every span.
const MAX_POLICIES: u32 = 10_000;

pub struct PolicyList {
    pub policies: Vec<ListedPolicy>,
    pub needs: Needs,
    /// What the sampler makes a trace's randomness with.
    pub salt: Salt,
}

/// Work that the sampler does only if a policy needs it.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Each model call and tool call counted once.
    pub calls: bool,
    /// To hear of traces while they wait.
    pub previews: bool,
    /// To hear what the sampler keeps.
    pub spending: bool,
}

/// What policies are built with.
pub struct PolicyBuilder<'b, 's> {
    pub setup: &'b mut Setup<'s>,
    pub config: &'b SamplerConfig,
    pub needs: Needs,
    /// The types of the policies around the one being built, from the outside, and then its own.
    path: Vec<&'static str>,
    /// The name of the policy being built.
    name: String,
    is_shadow: bool,
    salt: Option<Salt>,
    slots: u32,
    policies: u32,
}

impl PolicyList {
    pub fn read(list: &Node, config: &SamplerConfig, setup: &mut Setup<'_>) -> Result<Self, ConfigError> {
        let (needs, path, name) = Default::default();
        let mut builder = PolicyBuilder {
            setup,
            config,
            needs,
            path,
            name,
            is_shadow: false,
            salt: None,
            slots: 0,
            policies: 0,
        };
        let mut names = BTreeSet::new();
        let read = |node: &Node| {
            node.table(|table| {
                let name: &Node = table.required("name")?;
                if !names.insert(name.text()?.to_owned()) {
                    return Err(name.error(format_args!("another policy is named {}", quoted(name.text()?))));
                }
                let effect =
                    if table.optional("type")? == Some("drop") { Effect::Drop } else { Effect::Keep };
                builder.is_shadow = table.or_default("shadow")?;
                Ok((builder.policy(table)?, effect, builder.is_shadow))
            })
        };
        let policies = list.items()?.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        // These slots are seldom used, so they come after the others.
        let listed = |(named, effect, shadow)| ListedPolicy::new(named, effect, shadow, builder.slot());
        let policies = policies.into_iter().map(listed).collect();
        Ok(Self { policies, needs: builder.needs, salt: builder.salt.unwrap_or(Salt::new("")) })
    }
}

impl PolicyBuilder<'_, '_> {
    pub fn slot(&mut self) -> Slot {
        self.slots += 1;
        Slot(self.slots - 1)
    }

    /// The types of the policies around the one being built.
    pub fn enclosing(&self) -> impl Iterator<Item = &'static str> {
        self.path.iter().rev().skip(1).copied()
    }

    /// The sampler takes the first salt whose policy can give traces a weight.
    pub fn offer_salt(&mut self, salt: Salt) {
        if !self.is_shadow && self.enclosing().all(|kind| kind == "and") {
            self.salt.get_or_insert(salt);
        }
    }

    pub fn sub_policy(&mut self, node: &Node) -> Result<NamedPolicy, ConfigError> {
        node.table(|table| self.policy(table))
    }

    /// A list that would match everything, or nothing, if it were empty.
    pub fn sub_policies(
        &mut self,
        table: &mut Table<'_>,
        key: &'static str,
    ) -> Result<Vec<NamedPolicy>, ConfigError> {
        let list: &Node = table.required(key)?;
        match list.items()? {
            [] => Err(list.error("this list needs at least one policy")),
            nodes => nodes.iter().map(|node| self.sub_policy(node)).collect(),
        }
    }

    fn policy(&mut self, table: &mut Table<'_>) -> Result<NamedPolicy, ConfigError> {
        self.policies += 1;
        if self.path.len() >= MAX_DEPTH {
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
        self.path.push(kind);
        let policy = build(settings, self)?;
        self.path.pop();
        Ok(NamedPolicy {
            name,
            fills_budget: kind == "adaptive" || policy.sub_policies().iter().any(|sub| sub.fills_budget),
            policy,
            expect_rare: expect.transpose()?,
            evaluated: 0,
            matched: 0,
            misses: 0,
            most_misses: 0,
        })
    }

    pub fn needs_whole_traces(&self, node: &Node, kind: &str) -> Result<(), ConfigError> {
        let Some(setting) = self.config.only_parts() else { return Ok(()) };
        Err(node.error(format_args!(
            "{kind} needs whole traces, and with {setting} policy {} would be asked about parts; remove it, or \
             let traces wait in an OpenTelemetry Collector",
            quoted(&self.name)
        )))
    }

    /// Tells `check` that the stock Collector would act differently on this policy.
    pub fn differs(&mut self, node: &Node, how: impl Into<String>) {
        let message = format!("the stock Collector would act differently on policy {}", quoted(&self.name));
        self.setup.advise(node, Warning::note("collector_differs", &self.name, message).evidence(how.into()));
    }
}
