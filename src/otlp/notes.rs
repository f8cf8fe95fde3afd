//! What one processor has learnt about a span or a log record, for later ones. It is never sent.

use std::num::NonZeroU64;

use super::wire::{Malformed, Reader, Writer};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Notes {
    pub role: Role,
    /// The very same item came before, as after an exporter's retry. It is marked and priced as it was
    /// then, in case that copy was lost, but adds nothing to totals.
    pub resent: bool,
    pub share: Share,
    /// In US dollars, whatever attribute it was written to.
    pub cost: Option<f64>,
    /// That cost is on a log record. Policies still need it, but totals must not add it.
    pub is_cost_repeated: bool,
    /// It is no call that we know, but has what looks like counts of tokens.
    pub has_unread_counts: bool,
    /// A fingerprint of a tool call's name and arguments, which outlives their redaction.
    pub tool_call: Option<NonZeroU64>,
    /// This is the nth time that its trace makes that tool call. It is 0 on a span that tells of none.
    pub tool_repeats: u32,
    /// Another item has told of that nth time, so it makes no new loop.
    pub is_repeat_known: bool,
    /// Where the table of traces has its call. It means nothing to another pipeline.
    pub call: Option<NonZeroU64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Unclassified,
    Other,
    /// It describes a call to a model, or sums up the usage of calls.
    Call,
    Tool,
    /// An agent's or a workflow's span without usage.
    Agent,
}

/// An item's part in counting each call once. Each thing is counted on the first item that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    /// The tokens that its own library has not reported for the call before.
    pub tokens: TokenCounts,
    /// Those tokens are added to totals: no other library reported the call first.
    pub is_counted: bool,
    /// Some or all of what it says was counted on other items.
    pub is_repeat: bool,
    /// It came marked as a repeat.
    pub was_marked: bool,
    /// It adds one to the number of calls.
    pub is_call: bool,
    /// It adds one to the number of failed calls.
    pub is_error: bool,
    /// It is the first span of a call whose tokens were counted on a log record.
    pub repeats_log: bool,
    pub gives_duration: bool,
    pub gives_first_token: bool,
}

/// An unknown count is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TokenCounts {
    pub input: u32,
    pub output: u32,
}

impl TokenCounts {
    pub fn total(self) -> u64 {
        u64::from(self.input) + u64::from(self.output)
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_sub(other.input),
            output: self.output.saturating_sub(other.output),
        }
    }

    pub fn fits_in(self, other: Self) -> bool {
        self.minus(other).is_zero()
    }

    /// One count is enough: libraries differ on cached input, and by one on streamed output.
    pub fn agrees(self, other: Self) -> bool {
        (self.input > 0 && self.input == other.input) || (self.output > 1 && self.output == other.output)
    }
}

// Journals hold these numbers, so they must not change.
const ROLE: u32 = 1;
const FLAGS: u32 = 2;
const INPUT: u32 = 3;
const OUTPUT: u32 = 4;
const COST: u32 = 5;
const TOOL_CALL: u32 = 6;
const TOOL_REPEATS: u32 = 7;
const ROLES: [Role; 5] = [Role::Unclassified, Role::Other, Role::Call, Role::Tool, Role::Agent];

impl Notes {
    /// The tokens that the span adds to those of its trace.
    pub fn tokens(&self) -> Option<u64> {
        ((self.share.is_counted || self.share.repeats_log) && !self.resent).then(|| self.share.tokens.total())
    }

    /// Writes, as protobuf, what depends on no seed, config or build.
    pub fn save(mut self, out: &mut Vec<u8>) {
        let flags = self.flags().iter().rev().fold(0, |bits, flag| bits << 1 | u64::from(**flag));
        let numbers = [
            (ROLE, ROLES.iter().position(|role| *role == self.role).unwrap_or(0) as u64),
            (FLAGS, flags),
            (INPUT, self.share.tokens.input.into()),
            (OUTPUT, self.share.tokens.output.into()),
            (TOOL_REPEATS, self.tool_repeats.into()),
        ];
        numbers.into_iter().filter(|(_, n)| *n > 0).for_each(|(number, n)| out.put_varint(number, n));
        self.cost.into_iter().for_each(|cost| out.put_fixed64(COST, cost.to_bits()));
        self.tool_call.into_iter().for_each(|call| out.put_fixed64(TOOL_CALL, call.get()));
    }

    pub fn load(bytes: &[u8]) -> Result<Self, Malformed> {
        let (mut notes, mut reader) = (Self::default(), Reader::new(bytes));
        while let Some(tag) = reader.tag()? {
            match tag.number() {
                ROLE => notes.role = ROLES.get(reader.varint(tag)? as usize).copied().unwrap_or(Role::Other),
                FLAGS => {
                    let bits = reader.varint(tag)?;
                    notes
                        .flags()
                        .into_iter()
                        .enumerate()
                        .for_each(|(bit, flag)| *flag = bits >> bit & 1 == 1);
                }
                INPUT => notes.share.tokens.input = reader.varint(tag)? as u32,
                OUTPUT => notes.share.tokens.output = reader.varint(tag)? as u32,
                COST => notes.cost = Some(f64::from_bits(reader.fixed64(tag)?)),
                TOOL_CALL => notes.tool_call = NonZeroU64::new(reader.fixed64(tag)?),
                TOOL_REPEATS => notes.tool_repeats = reader.varint(tag)? as u32,
                _ => drop(reader.skip(tag)?),
            }
        }
        Ok(notes)
    }

    /// The lowest bit first.
    fn flags(&mut self) -> [&mut bool; 10] {
        let Self { resent, is_cost_repeated, share, .. } = self;
        let Share {
            is_counted,
            is_repeat,
            was_marked,
            is_call,
            repeats_log,
            gives_duration,
            gives_first_token,
            is_error,
            ..
        } = share;
        [
            resent,
            is_cost_repeated,
            is_counted,
            is_repeat,
            was_marked,
            is_call,
            repeats_log,
            gives_duration,
            gives_first_token,
            is_error,
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_notes_come_back_without_their_place_in_the_table() {
        let tokens = TokenCounts { input: 1000, output: 7 };
        let share = Share { tokens, is_counted: true, gives_first_token: true, ..Share::default() };
        let notes = Notes { role: Role::Call, share, cost: Some(0.25), tool_repeats: 3, ..Notes::default() };
        let mut bytes = Vec::new();
        Notes { call: NonZeroU64::new(9), ..notes }.save(&mut bytes);
        assert_eq!(Notes::load(&bytes).ok(), Some(notes));
    }
}
