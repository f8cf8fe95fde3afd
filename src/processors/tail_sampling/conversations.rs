//! `keep_together`: traces with the same value of an attribute share one decision.
//!
//! The value is called a conversation here, and its traces are its turns.

use std::hash::Hasher;
use std::num::NonZeroU64;
use std::time::Duration;

use fnv::FnvHasher;

use super::decision::{Attribution, Evaluation, Vote};
use super::policy::TraceSize;
use super::slab::Handle;
use super::table::HandleMap;
use super::timer::Timer;
use crate::Timestamp;
use crate::hash::Seed;
use crate::otlp::Value;
use crate::ottl::stringify;

pub struct Conversations {
    table: HandleMap<NonZeroU64, Conversation>,
    /// Those that have had a span lately.
    active: Timer,
    /// Idle ones that were kept, so that their later turns are kept too.
    remembered: Timer,
    max_remembered: usize,
}

#[derive(Default)]
pub struct Conversation {
    /// The best of its turns' votes.
    pub vote: Vote,
    pub by: Option<Attribution>,
    /// Turns that have been evaluated, and wait for the others.
    pub turns: Vec<Handle>,
    /// Of those turns, while nothing keeps them.
    pub unkept: TraceSize,
}

/// The same on every replica, and for `42` as for `"42"`.
pub fn conversation_of(value: Value<'_>) -> Option<NonZeroU64> {
    let text = stringify(value);
    let mut hasher = FnvHasher::default();
    hasher.write(&text);
    NonZeroU64::new(hasher.finish()).filter(|_| !text.is_empty())
}

impl Conversation {
    /// Takes in the vote on a turn, or on a further part of one. Returns how many spans are kept by now that
    /// were not before.
    pub fn join(&mut self, evaluation: Evaluation, size: TraceSize) -> u32 {
        if evaluation.vote < self.vote {
            (self.vote, self.by) = (evaluation.vote, evaluation.by);
        }
        self.unkept = self.unkept + size;
        if self.vote.keeps() { std::mem::take(&mut self.unkept).spans } else { 0 }
    }

    /// A conversation that never ends must not live for ever on a budget's one good moment. Its luck stays
    /// the same, and so does the answer of a fixed percentage.
    pub fn vote_anew(&mut self) {
        if self.vote != Vote::Always {
            (self.vote, self.by) = (Vote::Never, None);
        }
    }
}

impl Conversations {
    pub fn new(idle: Duration, max_remembered: usize, seed: Seed) -> Self {
        let (active, remembered) = (Timer::new(Some(idle)), Timer::new(Some(Duration::MAX)));
        Self { table: HandleMap::new(seed), active, remembered, max_remembered }
    }

    pub fn active(&self) -> &Timer {
        &self.active
    }

    /// A span of it has come.
    pub fn touch(&mut self, key: NonZeroU64, now: Timestamp) -> Handle {
        let handle = self.table.find(&key).unwrap_or_else(|| self.table.insert(key, Conversation::default()));
        self.remembered.stop(handle);
        self.active.start(handle, now);
        handle
    }

    /// The conversation, which is made active if it is not.
    pub fn open(&mut self, key: NonZeroU64, now: Timestamp) -> Handle {
        self.table
            .find(&key)
            .filter(|&handle| self.active.is_running(handle))
            .unwrap_or_else(|| self.touch(key, now))
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Conversation> {
        self.table.get_mut(handle).map(|(_, conversation)| conversation)
    }

    /// Its waiting turns must have been decided.
    pub fn close(&mut self, handle: Handle, now: Timestamp) {
        self.active.stop(handle);
        if !self.get_mut(handle).is_some_and(|conversation| conversation.vote.keeps()) {
            self.table.remove(handle);
            return;
        }
        self.remembered.start(handle, now);
        if let Some((_, oldest)) =
            self.remembered.oldest().filter(|_| self.remembered.len() > self.max_remembered)
        {
            self.remembered.stop(oldest);
            self.table.remove(oldest);
        }
    }

    /// For a conversation that an earlier run kept for certain.
    pub fn restore(&mut self, key: NonZeroU64, now: Timestamp) {
        let handle = self.touch(key, now);
        if let Some(conversation) = self.get_mut(handle) {
            conversation.vote = Vote::Always;
        }
    }
}
