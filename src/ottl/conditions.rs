use super::Level;
use super::eval_context::{EvalContext, View};
use super::expr::Expr;
use super::fault::{ErrorMode, Faults, Halt};
use super::parser::Parser;
use super::source::{StatementSource, context_of};
use crate::config::{ConfigError, Node, Position};
use crate::declarations::{Declarations, Fired};
use crate::otlp::{Arena, Resource, Scope, Span};
use crate::{Signal, Warning};

/// A list of conditions, which matches if any one does.
pub struct Conditions {
    level: Level,
    conditions: Vec<Condition>,
    faults: Faults,
    declarations: Declarations,
}

struct Condition {
    expr: Expr,
    position: Position,
    fired: Fired,
}

impl Conditions {
    /// Conditions on spans or their events. Paths may have their prefix or not.
    pub fn compile(nodes: &[Node], level: Level, mode: ErrorMode) -> Result<Self, ConfigError> {
        Self::for_signal(nodes, Signal::Traces, Some(level), mode)
    }

    /// Without a `context`, paths need their prefix, and the innermost one decides it.
    pub fn for_signal(
        nodes: &[Node],
        signal: Signal,
        context: Option<Level>,
        mode: ErrorMode,
    ) -> Result<Self, ConfigError> {
        let parsed = Self::parse(nodes, context)?;
        let level = context_of(parsed.iter().map(|(_, source)| source), context, signal)?;
        Ok(Self::new(parsed, signal, level, mode))
    }

    pub(super) fn parse(
        nodes: &[Node],
        context: Option<Level>,
    ) -> Result<Vec<(Expr, StatementSource<'_>)>, ConfigError> {
        nodes.iter().map(|node| StatementSource::parse(node, context, Parser::condition)).collect()
    }

    pub(super) fn new(
        parsed: Vec<(Expr, StatementSource<'_>)>,
        signal: Signal,
        level: Level,
        mode: ErrorMode,
    ) -> Self {
        let mut declarations = Declarations::default();
        let conditions = parsed.into_iter().map(|(expr, source)| {
            declarations.key_uses.extend(source.reads(signal));
            let fired = declarations.rule(source.node, "condition", Some(signal));
            Condition { expr, position: source.node.position, fired }
        });
        Self { level, conditions: conditions.collect(), faults: Faults::new(mode), declarations }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    pub fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    pub fn keys_read(&self) -> impl Iterator<Item = &str> {
        self.declarations.key_uses.iter().filter_map(|used| used.key.name())
    }

    /// Conditions on events match a span if they match any of its events.
    pub fn matches_span(
        &self,
        resource: &Resource<'_>,
        scope: &Scope<'_>,
        span: &Span<'_>,
    ) -> Result<bool, Halt> {
        let view = View { resource: Some(resource), scope: Some(scope), span: Some(span), ..View::default() };
        for index in 0..if self.level == Level::SpanEvent { span.events.len() } else { 1 } {
            if self.matches(&View { index, ..view })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn matches(&self, view: &View<'_>) -> Result<bool, Halt> {
        // What a condition computes is not kept, and an arena that is never used allocates nothing.
        self.hold_in(&EvalContext::reading(view, &Arena::default()))
    }

    pub(super) fn hold_in<'a>(&'a self, cx: &EvalContext<'_, 'a>) -> Result<bool, Halt> {
        for Condition { expr, position, fired } in &self.conditions {
            let holds = expr.holds(cx).or_else(|fault| self.faults.meet(*position, fault).map(|()| false))?;
            fired.mark_if(holds);
            if holds {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn errors(&self) -> u64 {
        self.faults.count()
    }

    /// Warns of ignored errors. `owner` is the processor or the policy.
    pub fn diagnose(&self, owner: &str, warnings: &mut Vec<Warning>) {
        self.faults.diagnose(owner, "a condition that fails counts as false", warnings);
    }
}
