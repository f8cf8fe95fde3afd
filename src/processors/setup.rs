use regex::bytes::Regex;

use crate::Warning;
use crate::config::{Node, Options, Position};

/// What a processor is told while it is built, and what it tells about itself.
pub struct Setup<'s> {
    /// As in the config, such as `transform/tokens`.
    pub id: &'s str,
    pub options: &'s Options,
    /// The id of a sampler that stands before this processor in the traces pipeline.
    pub after_sampler: Option<&'s str>,
    /// Notes and warnings that stand for as long as the pipeline runs.
    pub standing: Vec<Warning>,
    /// What only `check` says, such as where the stock Collector would act differently.
    pub advice: Vec<(Position, Warning)>,
    /// What the processor does to attributes, in order, for `check`.
    pub key_uses: Vec<KeyUse>,
}

impl Setup<'_> {
    pub fn advise(&mut self, node: &Node, advice: Warning) {
        self.advice.push((node.position, advice));
    }

    pub fn uses(&mut self, node: &Node, access: Access, key: Key) {
        self.key_uses.push(KeyUse { position: node.position, access, key });
    }
}

pub struct KeyUse {
    pub position: Position,
    pub access: Access,
    pub key: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Reads,
    Sets,
    Removes,
}

pub enum Key {
    Named(String),
    Matching(Regex),
}
