//! `attributes`: edits the attributes of spans, data points and log records.

mod actions;

pub use actions::Actions;

use super::{Context, Factory, Failure, Processor, Setup};
use crate::Signal;
use crate::config::{ConfigError, Node};
use crate::declarations::Holder;
use crate::otlp::{Batch, Groups, Item, with_points};
use crate::ottl::View;
use crate::selection::{ANY_SIGNAL, Selection};

pub const FACTORY: Factory = Factory { names: &["attributes"], signals: &Signal::ALL, samples: false, build };

struct Attributes {
    selection: Selection,
    actions: Actions,
}

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    Ok(Box::new(node.table(|table| {
        let selection = Selection::read(table, ANY_SIGNAL, None, &mut setup.declarations)?;
        let actions =
            Actions::read(table.required("actions")?, Holder::Item, selection.is_everything(), setup)?;
        Ok(Attributes { selection, actions })
    })?))
}

impl Processor for Attributes {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let Self { selection, actions } = &*self;
        match batch {
            Batch::Traces(groups) => for_each_item(groups, |view, span| {
                if selection.picks(&View { span: Some(span), ..view }) {
                    actions.apply(&mut span.attributes, cx.arena)?;
                }
                Ok(())
            }),
            Batch::Logs(groups) => for_each_item(groups, |view, log| {
                if selection.picks(&View { log: Some(log), ..view }) {
                    actions.apply(&mut log.attributes, cx.arena)?;
                }
                Ok(())
            }),
            Batch::Metrics(groups) => for_each_item(groups, |view, metric| {
                for index in 0..metric.count() {
                    if selection.picks(&View { metric: Some(metric), index, ..view }) {
                        let point = with_points!(
                            &mut metric.data,
                            data => data.points.get_mut(index).map(|point| &mut point.attributes),
                            None
                        );
                        point.map_or(Ok(()), |attributes| actions.apply(attributes, cx.arena))?;
                    }
                }
                Ok(())
            }),
        }
    }
}

/// Each item, beside a view of its resource and scope.
fn for_each_item<T>(
    groups: &mut Groups<'_, T>,
    mut each: impl FnMut(View<'_>, &mut T) -> Result<(), Failure>,
) -> Result<(), Failure> {
    for outer in &mut groups.resources {
        for inner in &mut outer.scopes {
            let view = View { resource: Some(&outer.resource), scope: Some(&inner.scope), ..View::default() };
            inner.items.iter_mut().try_for_each(|item| each(view, item))?;
        }
    }
    Ok(())
}
