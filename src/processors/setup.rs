use crate::Warning;
use crate::config::{Node, Options};
use crate::declarations::{Access, Declarations, Key, KeyUse};

/// What a processor is told while it is built, and what it tells about itself.
pub struct Setup<'s> {
    /// As in the config, such as `transform/tokens`.
    pub id: &'s str,
    pub options: &'s Options,
    /// The id of a sampler that stands before this processor in the traces pipeline.
    pub after_sampler: Option<&'s str>,
    /// Notes and warnings that stand for as long as the pipeline runs.
    pub warnings: Vec<Warning>,
    pub declarations: Declarations,
}

impl Setup<'_> {
    /// Adds what only `check` says, such as where the stock Collector would act differently.
    pub fn advise(&mut self, node: &Node, advice: Warning) {
        self.declarations.advice.push((node.position, advice));
    }

    /// Tells `check` what the processor does to an attribute, wherever that stands.
    pub fn uses(&mut self, node: &Node, access: Access, key: Key) {
        self.declarations.key_uses.push(KeyUse {
            position: node.position,
            access,
            key,
            signal: None,
            holder: None,
        });
    }

    pub fn learn(&mut self, declarations: &Declarations) {
        self.declarations.extend(declarations);
    }
}
