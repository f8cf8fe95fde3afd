//! `resource`: edits the attributes of resources.

use super::attributes::Actions;
use super::{Context, Factory, Failure, Processor, Setup};
use crate::Signal;
use crate::config::{ConfigError, Node};
use crate::declarations::Holder;
use crate::otlp::{Batch, with_groups};

pub const FACTORY: Factory = Factory { names: &["resource"], signals: &Signal::ALL, samples: false, build };

struct Resource(Actions);

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let actions =
        node.table(|table| Actions::read(table.required("attributes")?, Holder::Resource, true, setup))?;
    Ok(Box::new(Resource(actions)))
}

impl Processor for Resource {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let actions = &self.0;
        with_groups!(batch, groups => {
            groups.resources.iter_mut().try_for_each(|group| actions.apply(&mut group.resource.attributes, cx.arena))
        })
    }
}
