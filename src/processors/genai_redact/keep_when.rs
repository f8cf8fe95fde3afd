//! The conditions under which a span or a log record keeps its content.

use std::cell::{Cell, OnceCell};
use std::slice;

use crate::config::{ConfigError, Node, Position};
use crate::otlp::{LogRecord, Resource, Scope, Span};
use crate::ottl::{Conditions, ErrorMode, Halt, Level, View};
use crate::processors::Setup;
use crate::wording::{counted, quoted};
use crate::{Signal, Warning};

#[derive(Default)]
pub struct KeepWhen {
    conditions: Vec<KeepCondition>,
    errors: Cell<u64>,
    first_error: OnceCell<(Position, String)>,
}

/// One condition, for each signal whose paths it uses.
struct KeepCondition {
    position: Position,
    for_spans: Option<Conditions>,
    for_logs: Option<Conditions>,
}

impl KeepWhen {
    pub fn read(list: &Node) -> Result<Self, ConfigError> {
        let conditions = list.items()?.iter().map(|node| {
            let compile = |signal, level| {
                let with = |level| {
                    Conditions::for_signal(slice::from_ref(node), signal, level, ErrorMode::Propagate)
                };
                // Only a path without a prefix needs to be told its context.
                with(None).or_else(|_| with(Some(level)))
            };
            match (compile(Signal::Traces, Level::Span), compile(Signal::Logs, Level::Log)) {
                (Err(_), Err(error)) if node.text()?.contains("log.") && !node.text()?.contains("span.") => {
                    Err(error)
                }
                (Err(error), Err(_)) => Err(error),
                (spans, logs) => {
                    Ok(KeepCondition { position: node.position, for_spans: spans.ok(), for_logs: logs.ok() })
                }
            }
        });
        Ok(Self { conditions: conditions.collect::<Result<_, _>>()?, ..Self::default() })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    pub fn declare(&self, setup: &mut Setup<'_>) {
        let compiled = self.conditions.iter().flat_map(|own| own.for_spans.iter().chain(&own.for_logs));
        compiled.for_each(|conditions| setup.learn(conditions.declarations()));
    }

    pub fn matches_span(&self, resource: &Resource<'_>, scope: &Scope<'_>, span: &Span<'_>) -> bool {
        self.any(|own| Some(own.for_spans.as_ref()?.matches_span(resource, scope, span)))
    }

    pub fn matches_log(&self, resource: &Resource<'_>, scope: &Scope<'_>, log: &LogRecord<'_>) -> bool {
        let view = View { resource: Some(resource), scope: Some(scope), log: Some(log), ..View::default() };
        self.any(|own| Some(own.for_logs.as_ref()?.matches(&view)))
    }

    #[inline]
    fn any(&self, test: impl Fn(&KeepCondition) -> Option<Result<bool, Halt>>) -> bool {
        self.conditions.iter().any(|condition| {
            test(condition).unwrap_or(Ok(false)).unwrap_or_else(|Halt(reason)| {
                self.errors.set(self.errors.get() + 1);
                self.first_error.get_or_init(|| (condition.position, reason));
                false
            })
        })
    }

    pub fn warning(&self, id: &str) -> Option<Warning> {
        let (position, reason) = self.first_error.get()?;
        let errors = counted(self.errors.get(), "error");
        let message =
            format!("keep_when of {} met {errors}: a condition that fails keeps nothing", quoted(id));
        let warning = Warning::new("ottl_error", format!("{id}:{}", position.line), message)
            .evidence(format_args!("the first was on {reason}"))
            .help("test the value first (!= nil, IsString)");
        Some(warning.at(*position).past_events(self.errors.get()))
    }
}
