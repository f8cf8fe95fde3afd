//! Each call, however many items describe it, and what of it has been counted and priced.

use std::num::{NonZeroU16, NonZeroU64};
use std::time::Duration;

use slotmap::{Key, KeyData, SlotMap};
use smallvec::SmallVec;

pub use super::description::{CallId, Library};
use super::description::{Description, IdKind, TimeRange};
use crate::genai::{CallAttributes, RepeatMark, Side};
use crate::hash::{HashMap, RandomState, Seed};
use crate::otlp::{Notes, Share, SpanId, TokenCounts, TraceId};

/// How far apart two spans of one call may be, where their id alone does not prove it.
const SAME_MOMENT: Duration = Duration::from_secs(10);

const MAX_LIBRARIES: usize = 8;

pub struct Calls {
    calls: SlotMap<CallId, Call>,
    /// By a seeded hash of the id, with the input count that came with it.
    by_id: HashMap<u64, (CallId, u32)>,
}

pub struct Call {
    pub(super) counted_on: CountedOn,
    /// The first counts that it came with.
    pub(super) tokens: TokenCounts,
    /// What no span beneath it has repeated yet.
    pub(super) unmatched: TokenCounts,
    pub(super) period: TimeRange,
    /// The tokens that each library has reported.
    libraries: SmallVec<[(Library, TokenCounts); 1]>,
    descriptions: u32,
    /// It is not an agent's or a step's sum.
    pub(super) is_model_call: bool,
    /// An item has added it to the number of calls.
    pub(super) is_numbered: bool,
    /// One of its spans has failed.
    pub has_failed: bool,
    /// It is a sum that was counted as one call, and no call beneath it has taken that place yet.
    pub(super) stands_for_a_call: bool,
    /// Its engine reports it in several spans.
    pub is_split: bool,
    /// Its answer asks for a tool call that the trace has then made this often.
    pub(super) tool_repeats: Option<NonZeroU16>,
    client_timing: Timing,
    server_timing: Timing,
    /// Another span of the call, whose ancestors may have dimensions that the counted one's lack.
    pub other_span: Option<Box<(TraceId, SpanId)>>,
    /// A log record has been counted, and no span has repeated it yet.
    awaits_span: bool,
    /// Its tokens are in derived metrics.
    pub is_measured: bool,
    /// The item that was counted names no model.
    pub awaits_model: bool,
    pub priced_by: Option<Library>,
    /// What the priced item stated, as `genai_cost` has it.
    pub priced_details: u8,
    /// It is a sum that could not be priced, and a call beneath it could.
    has_priced_part: bool,
    /// In US dollars.
    pub cost: f64,
    /// What it would have cost as a part of a sum, or what this sum's parts would have.
    pub compared_cost: f64,
    pub compared_parts: u32,
    pub(super) parts: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CountedOn {
    NothingYet,
    Library(Library),
    Sum(CallId),
    /// A gateway answered from its cache.
    Cache,
    /// It is a sum of calls that are counted by themselves, or in a larger sum.
    Parts,
}

#[derive(Clone, Copy, Default)]
struct Timing {
    has_duration: bool,
    has_first_token: bool,
}

/// What an item is to the call that it joins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// The first description, or another of the whole call.
    Whole,
    /// One more choice: the input is a repeat, and the output is new.
    Choice,
    /// The other of prefill and decode. The token that prefill made is made again.
    Stage,
    /// One more prompt of a request that had several.
    Prompt,
}

impl Calls {
    pub fn new(seed: Seed) -> Self {
        Self { calls: SlotMap::with_key(), by_id: seed.hash_map() }
    }

    pub fn get(&self, id: CallId) -> Option<&Call> {
        self.calls.get(id)
    }

    pub fn get_mut(&mut self, id: CallId) -> Option<&mut Call> {
        self.calls.get_mut(id)
    }

    pub(super) fn hasher(&self) -> &RandomState {
        self.by_id.hasher()
    }

    /// Whether it has a cost, of its own or as part of a sum, or needs none.
    pub fn is_priced(&self, id: CallId) -> bool {
        let has_cost = |id| self.get(id).is_some_and(|call| call.priced_by.is_some());
        has_cost(id)
            || self.get(id).is_some_and(|call| {
                call.is_free() || call.has_priced_part || call.sum().is_some_and(has_cost)
            })
    }

    /// Says whether this is the call's first cost. None if the call has been forgotten.
    pub fn add_cost(&mut self, id: CallId, library: Library, cost: f64, details: u8) -> Option<bool> {
        let call = self.get_mut(id)?;
        call.cost += cost;
        call.priced_details |= details;
        let is_first = call.priced_by.replace(library).is_none();
        call.sum().and_then(|sum| self.get_mut(sum)).into_iter().for_each(|sum| sum.has_priced_part = true);
        Some(is_first)
    }

    pub(super) fn create(&mut self, first: &Description, counted_on: CountedOn) -> CallId {
        self.calls.insert(Call {
            counted_on,
            tokens: TokenCounts::default(),
            unmatched: TokenCounts::default(),
            period: first.period(),
            libraries: SmallVec::new(),
            descriptions: 0,
            is_model_call: !first.is_sum,
            is_numbered: false,
            has_failed: false,
            stands_for_a_call: false,
            is_split: false,
            tool_repeats: None,
            client_timing: Timing::default(),
            server_timing: Timing::default(),
            other_span: None,
            awaits_span: false,
            is_measured: false,
            awaits_model: false,
            priced_by: None,
            priced_details: 0,
            has_priced_part: false,
            cost: 0.0,
            compared_cost: 0.0,
            compared_parts: 0,
            parts: 0,
        })
    }

    /// The call that has one of the item's ids. Ids are not always unique, so the counts must fit too.
    pub(super) fn find(&self, new: &Description, kinds: [IdKind; 2]) -> Option<(CallId, Relation)> {
        new.ids.into_iter().zip(kinds).find_map(|(key, kind)| {
            let related =
                |&(id, input): &(CallId, u32)| Some((id, self.get(id)?.relation(new, kind, input)?));
            let key = key?.get();
            related(self.by_id.get(&key)?)
                .or_else(|| related(self.by_id.get(&displaced(key, new.tokens.input))?))
        })
    }

    pub(super) fn index(&mut self, new: &Description, kinds: [IdKind; 2]) {
        for (key, kind) in new.ids.into_iter().zip(kinds) {
            let Some(key) = key.map(NonZeroU64::get) else { continue };
            let own = (new.call, if kind == IdKind::Prefix { 0 } else { new.tokens.input });
            let entry = self.by_id.entry(key).or_insert(own);
            if entry.0 == new.call {
                entry.1 = if entry.1 == 0 { own.1 } else { entry.1 };
            } else if kind != IdKind::Prefix {
                let earlier = std::mem::replace(entry, own);
                if earlier.1 > 0 {
                    self.by_id.insert(displaced(key, earlier.1), earlier);
                }
            }
        }
    }

    /// Forgets one description, and with the last one its call.
    pub(super) fn release(&mut self, description: &Description) {
        for key in description.ids.into_iter().flatten().map(NonZeroU64::get) {
            let keys = [key, displaced(key, description.tokens.input)];
            if let Some(key) =
                keys.iter().find(|key| self.by_id.get(key).is_some_and(|(id, _)| *id == description.call))
            {
                self.by_id.remove(key);
            }
        }
        if let Some(call) = self.calls.get_mut(description.call) {
            call.descriptions -= 1;
            if call.descriptions == 0 {
                self.calls.remove(description.call);
            }
        }
    }
}

/// Where a call is found once a later one has come with the same id.
fn displaced(key: u64, input: u32) -> u64 {
    !key ^ u64::from(input)
}

impl CallId {
    pub fn of(notes: &Notes) -> Option<Self> {
        notes.call.map(|id| KeyData::from_ffi(id.get()).into())
    }

    pub(super) fn for_notes(self) -> Option<NonZeroU64> {
        NonZeroU64::new(self.data().as_ffi())
    }
}

impl Call {
    pub fn has_usage(&self) -> bool {
        self.counted_on != CountedOn::NothingYet || !self.tokens.is_zero()
    }

    /// Whether what is counted has both an input and an output.
    pub fn has_both_counts(&self) -> bool {
        let is_counted = |library| self.counted_on == CountedOn::Library(library);
        self.libraries.iter().any(|(own, tokens)| is_counted(*own) && tokens.input > 0 && tokens.output > 0)
    }

    /// Whether the tokens are counted on another library's item, or on a sum.
    pub fn is_counted_elsewhere(&self, library: Library) -> bool {
        ![CountedOn::NothingYet, CountedOn::Library(library)].contains(&self.counted_on)
    }

    pub fn is_free(&self) -> bool {
        self.counted_on == CountedOn::Cache
    }

    pub fn is_sum_of_counted(&self) -> bool {
        self.counted_on == CountedOn::Parts
    }

    /// The sum that its tokens were counted in.
    pub fn sum(&self) -> Option<CallId> {
        if let CountedOn::Sum(sum) = self.counted_on { Some(sum) } else { None }
    }

    /// Whether the calls beneath this sum have repeated all of it, and each has been priced.
    pub fn is_all_compared(&self) -> bool {
        self.unmatched.is_zero() && self.compared_parts == self.parts
    }

    pub(super) fn has(&self, library: Library) -> bool {
        self.libraries.iter().any(|(own, _)| *own == library)
    }

    /// None if the item is another call under the same id, which came with `input` before.
    fn relation(&self, new: &Description, kind: IdKind, input: u32) -> Option<Relation> {
        let (is_near, has_library) = (self.period.gap(new.period()) <= SAME_MOMENT, self.has(new.library));
        let is_same_input = input == 0 || new.tokens.input == 0 || input == new.tokens.input;
        match kind {
            IdKind::Pairing => (!has_library).then_some(Relation::Whole),
            IdKind::Short => is_near.then_some(Relation::Whole),
            // The call must be a client's: an engine's own further prompts count by themselves.
            IdKind::Prefix => (input > 0 || !has_library).then_some(Relation::Prompt),
            IdKind::Unique if new.is_engine && has_library => {
                let made = self.libraries.iter().find(|(own, _)| *own == new.library)?.1.output;
                match self.period.overlaps(new.period()) {
                    _ if !is_same_input || !is_near => None,
                    true => Some(Relation::Choice),
                    // Otherwise it is a new request from a client that uses one id for all.
                    false => (made.min(new.tokens.output) <= 1).then_some(Relation::Stage),
                }
            }
            IdKind::Unique => {
                // Libraries differ on whether cached tokens are input.
                let is_same_output = !has_library && is_near && self.tokens.agrees(new.tokens);
                (is_same_input || is_same_output).then_some(Relation::Whole)
            }
        }
    }

    /// Takes one more description in, and says what of it is new.
    pub(super) fn add(
        &mut self,
        new: &Description,
        attributes: &CallAttributes<'_>,
        relation: Relation,
    ) -> Share {
        let mark = attributes.identity.mark.or(attributes.identity.is_cache_hit.then_some(RepeatMark::All));
        let is_further = matches!(relation, Relation::Choice | Relation::Prompt) && self.has(new.library);
        let tokens = self.unreported(new, attributes, relation, mark);
        let may_count = mark != Some(RepeatMark::All);
        if self.counted_on == CountedOn::NothingYet && may_count && !tokens.is_zero() {
            (self.counted_on, self.unmatched) = (CountedOn::Library(new.library), tokens);
        }
        let is_counted = self.counted_on == CountedOn::Library(new.library) && may_count && !tokens.is_zero();
        let is_call = !self.is_numbered && mark.is_none();
        let is_repeat = match is_counted {
            true => tokens != new.tokens || mark.is_some(),
            false => !is_call || !new.tokens.is_zero(),
        };
        let is_span = !new.is_log;
        let repeats_log =
            is_span && !is_counted && !tokens.is_zero() && std::mem::take(&mut self.awaits_span);
        self.awaits_span |= is_counted && !is_span;
        self.descriptions += 1;
        self.is_numbered |= is_call;
        self.is_split |= is_further || relation == Relation::Stage;
        self.tokens = if self.tokens.is_zero() { new.tokens } else { self.tokens };
        self.period.end = self.period.end.max(new.end);

        let (timing, first_token) = match attributes.side {
            Side::Client => (&mut self.client_timing, attributes.first_chunk),
            Side::Server | Side::Engine => (&mut self.server_timing, attributes.first_token),
        };
        let is_first =
            |seen: &mut bool, has: bool| has && !new.is_sum && (!std::mem::replace(seen, true) || is_further);
        Share {
            tokens,
            is_counted,
            is_repeat,
            was_marked: attributes.identity.mark.is_some(),
            is_call,
            is_error: new.failed
                && (is_call || !new.is_sum)
                && self.is_numbered
                && !std::mem::replace(&mut self.has_failed, true),
            repeats_log,
            gives_duration: is_first(&mut timing.has_duration, is_span),
            gives_first_token: is_first(&mut timing.has_first_token, first_token.is_some()),
        }
    }

    /// The tokens that the item's library has not reported for this call before.
    fn unreported(
        &mut self,
        new: &Description,
        attributes: &CallAttributes<'_>,
        relation: Relation,
        mark: Option<RepeatMark>,
    ) -> TokenCounts {
        if !self.has(new.library) && self.libraries.len() < MAX_LIBRARIES {
            self.libraries.push((new.library, TokenCounts::default()));
        }
        let Some((_, reported)) = self.libraries.iter_mut().find(|(own, _)| *own == new.library) else {
            return TokenCounts::default();
        };
        let first_time = |own, reported| if reported == 0 { own } else { 0 };
        let input = first_time(new.tokens.input, reported.input);
        let tokens = match (mark, relation) {
            (Some(RepeatMark::Input), _) => {
                TokenCounts { input: 0, output: attributes.identity.counted_output.unwrap_or(0) as u32 }
            }
            (_, Relation::Whole) => {
                TokenCounts { input, output: first_time(new.tokens.output, reported.output) }
            }
            (_, Relation::Choice) => TokenCounts { input, ..new.tokens },
            (_, Relation::Stage) => TokenCounts { input, ..new.tokens.minus(*reported) },
            (_, Relation::Prompt) => new.tokens,
        };
        if mark != Some(RepeatMark::All) {
            *reported = reported.plus(tokens);
        }
        tokens
    }
}
