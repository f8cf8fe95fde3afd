mod effects;
mod passes;

use super::call::{Arguments, Edit};
use super::eval_context::{EvalContext, ItemSlot};
use super::expr::Expr;
use super::fault::{ErrorMode, Faults, Halt, Outcome};
use super::parser::Parser;
use super::source::{StatementSource, context_of};
use super::{Conditions, Level};
use crate::config::{ConfigError, Node, Position};
use crate::declarations::{Declarations, Fired};
use crate::otlp::{Arena, Attributes, Batch, Groups, Item, LogRecord, Metric, Span, with_groups};
use crate::{Signal, Timestamp, Warning};

/// Statements that run in order on each thing of one level, if the group's conditions match it.
pub struct Statements {
    signal: Signal,
    level: Level,
    conditions: Conditions,
    statements: Vec<Statement>,
    /// How many of them run in one pass over the batch.
    pass_length: usize,
    faults: Faults,
    declarations: Declarations,
}

struct Statement {
    edit: Edit,
    arguments: Arguments,
    guard: Option<Expr>,
    position: Position,
    fired: Fired,
}

impl Statement {
    #[inline(always)]
    fn run<'a>(&'a self, cx: &mut EvalContext<'_, 'a>) -> Outcome<()> {
        if self.guard.as_ref().map_or(Ok(true), |guard| guard.holds(cx))? {
            self.fired.mark_if((self.edit)(&self.arguments, cx)?);
        }
        Ok(())
    }
}

impl Statements {
    pub fn compile(
        statements: &[Node],
        conditions: &[Node],
        signal: Signal,
        context: Option<Level>,
        mode: ErrorMode,
    ) -> Result<Self, ConfigError> {
        let conditions = Conditions::parse(conditions, context)?;
        let parsed = statements.iter().map(|node| StatementSource::parse(node, context, Parser::statement));
        let parsed = parsed.collect::<Result<Vec<_>, _>>()?;
        let sources =
            conditions.iter().map(|(_, source)| source).chain(parsed.iter().map(|(_, source)| source));
        let level = context_of(sources, context, signal)?;

        let conditions = Conditions::new(conditions, signal, level, mode);
        let mut declarations = Declarations::default();
        declarations.extend(conditions.declarations());
        // A statement may change what the group's conditions read.
        let can_be_split = conditions.is_empty()
            && parsed.iter().all(|(statement, source)| passes::can_be_split(statement, source, level));
        let pass_length = if can_be_split { passes::STATEMENTS_PER_PASS } else { usize::MAX };
        let mut statements = Vec::new();
        for (statement, source) in parsed {
            if level != Level::Metric && super::metric_editors::is_one(statement.editor.name) {
                let message =
                    "this function needs the metric context; give it a group with `context: metric`";
                return Err(source.node.error(message));
            }
            effects::describe(&statement, &source, &conditions, signal, &mut declarations);
            if context.is_none() {
                effects::check_level(&source, level, &mut declarations);
            }
            statements.push(Statement {
                edit: statement.editor.run,
                arguments: statement.arguments,
                guard: statement.guard,
                position: source.node.position,
                fired: declarations.rule(source.node, "statement", Some(signal)),
            });
        }
        Ok(Self {
            signal,
            level,
            conditions,
            statements,
            pass_length,
            faults: Faults::new(mode),
            declarations,
        })
    }

    pub fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    /// Does nothing to a batch of another signal.
    pub fn apply<'a>(&'a self, batch: &mut Batch<'a>, arena: &'a Arena, now: Timestamp) -> Result<(), Halt> {
        if batch.signal() != self.signal {
            return Ok(());
        }
        let mut passes =
            self.statements.chunks(self.pass_length).map(|statements| Pass { group: self, statements });
        with_groups!(batch, groups => passes.try_for_each(|pass| pass.walk(groups, arena, now)))
    }

    pub fn errors(&self) -> u64 {
        self.faults.count() + self.conditions.errors()
    }

    pub fn diagnose(&self, owner: &str, warnings: &mut Vec<Warning>) {
        self.conditions.diagnose(owner, warnings);
        self.faults.diagnose(owner, "a statement that fails is skipped", warnings);
    }
}

/// Some of a group's statements, on their way over a batch.
#[derive(Clone, Copy)]
struct Pass<'a> {
    group: &'a Statements,
    statements: &'a [Statement],
}

impl<'a> Pass<'a> {
    fn walk<T: Subject<'a>>(
        self,
        groups: &mut Groups<'a, T>,
        arena: &'a Arena,
        now: Timestamp,
    ) -> Result<(), Halt> {
        for outer in &mut groups.resources {
            if self.group.level == Level::Resource {
                let (resource, resource_schema_url) =
                    (ItemSlot::Write(&mut outer.resource), ItemSlot::Write(&mut outer.schema_url));
                self.run(&mut EvalContext {
                    resource,
                    resource_schema_url,
                    ..EvalContext::empty(arena, Some(now))
                })?;
                continue;
            }
            for inner in &mut outer.scopes {
                let old = inner.items.len();
                // The second round is for the metrics that the first one has made.
                for is_new in [false, true] {
                    let mut cx = EvalContext {
                        resource: ItemSlot::Write(&mut outer.resource),
                        resource_schema_url: ItemSlot::Write(&mut outer.schema_url),
                        scope: ItemSlot::Write(&mut inner.scope),
                        scope_schema_url: ItemSlot::Write(&mut inner.schema_url),
                        is_new,
                        ..EvalContext::empty(arena, Some(now))
                    };
                    self.run_scope(&mut cx, inner.items.iter_mut().skip(if is_new { old } else { 0 }))?;
                    if cx.new_metrics.is_empty() {
                        break;
                    }
                    T::adopt(cx.new_metrics, &mut inner.items);
                }
            }
        }
        Ok(())
    }

    fn run_scope<'s, T: Subject<'a> + 's>(
        self,
        cx: &mut EvalContext<'s, 'a>,
        items: impl Iterator<Item = &'s mut T>,
    ) -> Result<(), Halt> {
        if self.group.level == Level::Scope {
            return self.run(cx);
        }
        let in_parts = matches!(self.group.level, Level::SpanEvent | Level::DataPoint);
        for item in items {
            let turns = if in_parts { item.parts() } else { 1 };
            item.enter(cx);
            for index in 0..turns {
                cx.index = index;
                self.run(cx)?;
            }
        }
        Ok(())
    }

    fn run(self, cx: &mut EvalContext<'_, 'a>) -> Result<(), Halt> {
        if !cx.cache.is_empty() {
            cx.cache = Attributes::default();
        }
        if self.group.conditions.is_empty() || self.group.conditions.hold_in(cx)? {
            for statement in self.statements {
                statement.run(cx).or_else(|fault| self.group.faults.meet(statement.position, fault))?;
            }
        }
        Ok(())
    }
}

/// How the items of each signal take their turn in a context.
trait Subject<'a>: Sized {
    fn enter<'s>(&'s mut self, cx: &mut EvalContext<'s, 'a>);

    /// The number of events, or of data points.
    fn parts(&self) -> usize {
        0
    }

    fn adopt(_new_metrics: Vec<Metric<'a>>, _items: &mut Vec<Self>) {}
}

impl<'a> Subject<'a> for Span<'a> {
    fn enter<'s>(&'s mut self, cx: &mut EvalContext<'s, 'a>) {
        cx.span = ItemSlot::Write(self);
    }

    fn parts(&self) -> usize {
        self.events.len()
    }
}

impl<'a> Subject<'a> for Metric<'a> {
    fn enter<'s>(&'s mut self, cx: &mut EvalContext<'s, 'a>) {
        cx.metric = ItemSlot::Write(self);
    }

    fn parts(&self) -> usize {
        self.count()
    }

    fn adopt(new_metrics: Vec<Self>, items: &mut Vec<Self>) {
        items.extend(new_metrics);
    }
}

impl<'a> Subject<'a> for LogRecord<'a> {
    fn enter<'s>(&'s mut self, cx: &mut EvalContext<'s, 'a>) {
        cx.log = ItemSlot::Write(self);
    }
}
