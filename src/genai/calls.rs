//! Counts each model call once, on a stream.
//!
//! Two spans report the same usage if they have the same response id, or if one stands above the other
//! and sums it up. The first one seen is counted, since it may have left before the other arrives.

use super::recent::Recent;
use super::{CallAttributes, Side};
use crate::hash::Seed;
use crate::otlp::{Call, Groups, Span, SpanId, Value};

/// How far above a call its repeats are looked for. It also ends a cycle of parents.
const MAX_ANCESTORS: usize = 16;

/// A shorter id may be a counter, or one of Ollama's thousand, and proves nothing alone.
const UNIQUE_ID_BYTES: usize = 16;

/// How far apart two spans with such an id may start, and still be one call.
const SAME_MOMENT_SECONDS: u32 = 10;

/// The ledger of calls. Its keys are seeded 64-bit hashes, so it holds no text.
pub struct Calls {
    hasher: ahash::RandomState,
    /// Each span's parent, since steps and HTTP spans stand between a call and its repeats.
    parents: Recent<u64>,
    judged: Recent<Judged>,
    beneath: Recent<Beneath>,
    responses: Recent<Response>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Tokens {
    input: u32,
    output: u32,
}

/// What a span reports.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Claim {
    tokens: Tokens,
    is_model_call: bool,
    has_id: bool,
}

#[derive(Clone, Copy)]
struct Judged {
    claim: Claim,
    call: Call,
}

/// The calls seen so far under a span.
#[derive(Clone, Copy, Default)]
struct Beneath {
    counted: Tokens,
    latest: Tokens,
}

/// The counted span of a response.
#[derive(Clone, Copy)]
struct Response {
    tokens: Tokens,
    start_second: u32,
    /// A hash of the provider's name, if an engine recorded the span.
    engine: Option<u32>,
}

/// How a span names its response.
#[derive(Clone, Copy)]
struct ResponseId {
    key: u64,
    /// The id that the client was given, where the engine's is longer.
    alias: Option<u64>,
    is_unique: bool,
}

impl Calls {
    pub fn new(seed: Seed) -> Self {
        Self {
            hasher: seed.hasher(),
            parents: Recent::new(seed),
            judged: Recent::new(seed),
            beneath: Recent::new(seed),
            responses: Recent::new(seed),
        }
    }

    /// How many calls have been forgotten to make room for newer ones.
    pub fn forgotten(&self) -> u64 {
        self.judged.forgotten
    }

    /// Sets `notes.call` on each span that no earlier processor has had judged.
    pub fn judge<'a>(&mut self, traces: &mut Groups<'a, Span<'a>>) {
        let is_new = |span: &Span<'_>| span.notes.call == Call::Unjudged;
        traces.items().filter(|span| is_new(span)).for_each(|span| self.link(span));

        // A model's own span is the better one to count, since an agent's can mix several models.
        let mut sums = Vec::new();
        for span in traces.items_mut().filter(|span| is_new(span)) {
            let facts = CallAttributes::of(span);
            match facts.marked {
                // It is left out of the ledger, or it could turn the span that was counted into a repeat.
                Some(call) => span.notes.call = call,
                None if facts.is_model_call() => self.enter(span, &facts),
                None if facts.usage.is_known() => sums.push((span, facts)),
                None => span.notes.call = Call::None,
            }
        }
        sums.sort_by_key(|(span, _)| span.duration());
        for (span, facts) in sums {
            self.enter(span, &facts);
        }
    }

    fn key(&self, span: &Span<'_>, id: SpanId) -> Option<u64> {
        let ids = (u128::from_le_bytes(span.trace_id.0), u64::from_le_bytes(id.0));
        (!id.is_none()).then(|| self.hasher.hash_one(ids))
    }

    fn link(&mut self, span: &Span<'_>) {
        if let Some(parent) = self.key(span, span.parent_span_id)
            && let Some(own) = self.key(span, span.span_id)
            && self.parents.insert(own, parent).is_none()
            && let Some(beneath) = self.beneath.get(own)
        {
            self.tell_ancestors(Some(parent), beneath);
        }
    }

    fn tell_ancestors(&mut self, mut ancestor: Option<u64>, news: Beneath) {
        for _ in 0..MAX_ANCESTORS {
            let Some(key) = ancestor else { return };
            let counted = self.beneath.get(key).unwrap_or_default().counted.plus(news.counted);
            self.beneath.insert(key, Beneath { counted, ..news });
            ancestor = self.parents.get(key);
        }
    }

    fn enter(&mut self, span: &mut Span<'_>, facts: &CallAttributes<'_>) {
        let (own, parent) = (self.key(span, span.span_id), self.key(span, span.parent_span_id));
        let tokens = Tokens::of(facts);
        let id = self.response_id(span, facts, tokens);
        let claim = Claim { tokens, is_model_call: facts.is_model_call(), has_id: id.is_some() };
        if let Some(first) = own.and_then(|own| self.judged.get(own)).filter(|first| first.claim == claim) {
            (span.notes.call, span.notes.resent) = (first.call, true);
            return;
        }

        let response = Response {
            tokens,
            start_second: (span.start_time.0 / 1_000_000_000) as u32,
            engine: (facts.side == Side::Engine).then(|| self.hasher.hash_one(facts.provider) as u32),
        };
        let call = if self.repeats_relative(claim, own, parent) {
            Call::Repeat
        } else {
            id.map_or(Call::Counted, |id| self.judge_by_id(id, response))
        };
        let counted = match call {
            Call::Counted => tokens,
            Call::FurtherChoice => Tokens { input: 0, ..tokens },
            _ => Tokens::default(),
        };
        self.tell_ancestors(parent, Beneath { counted, latest: tokens });
        if let Some(own) = own {
            self.judged.insert(own, Judged { claim, call });
        }
        span.notes.call = call;
    }

    fn repeats_relative(&self, claim: Claim, own: Option<u64>, parent: Option<u64>) -> bool {
        let ancestors = std::iter::successors(parent, |key| self.parents.get(*key)).take(MAX_ANCESTORS);
        own.and_then(|own| self.beneath.get(own)).is_some_and(|beneath| claim.sums_up(beneath))
            || ancestors.filter_map(|key| self.judged.get(key)).any(|above| above.covers(claim))
    }

    fn judge_by_id(&mut self, id: ResponseId, own: Response) -> Call {
        let is_same_moment =
            |first: &Response| first.start_second.abs_diff(own.start_second) <= SAME_MOMENT_SECONDS;
        let by_client = || self.responses.get(id.alias?).filter(|first| first.engine.is_none());
        let first = self.responses.get(id.key).or_else(by_client).filter(|first| {
            (id.is_unique || is_same_moment(first)) && (!first.tokens.is_zero() || own.tokens.is_zero())
        });
        match first {
            Some(first) if first.engine.is_none() || first.engine != own.engine => Call::Repeat,
            Some(first) if first.tokens.input == own.tokens.input && is_same_moment(&first) => {
                Call::FurtherChoice
            }
            // Otherwise it is a new request from a client that uses one id for all.
            _ => {
                for key in [id.key].into_iter().chain(id.alias) {
                    self.responses.insert(key, own);
                }
                Call::Counted
            }
        }
    }

    fn response_id(&self, span: &Span<'_>, facts: &CallAttributes<'_>, tokens: Tokens) -> Option<ResponseId> {
        // An agent's span carries the id of its last call, if any, and the usage of all.
        if facts.operation.is_some_and(|operation| operation.starts_with(b"invoke_")) {
            return None;
        }
        let unique = |key, alias| Some(ResponseId { key, alias, is_unique: true });
        let request_id = facts.request_id.filter(|_| facts.side == Side::Engine);
        match (facts.response_id.or(request_id.and_then(Value::as_text)), request_id) {
            (Some(id), _) if id.len() >= UNIQUE_ID_BYTES => {
                let alias = request_id.and_then(|_| without_prompt_index(id));
                unique(self.hasher.hash_one::<&[u8]>(id), alias.map(|alias| self.hasher.hash_one(alias)))
            }
            (Some(id), Some(_)) => unique(self.hasher.hash_one((span.trace_id, id)), None),
            (None, Some(Value::Int(id))) => unique(self.hasher.hash_one((span.trace_id, id)), None),
            (Some(id), None) => {
                Some(ResponseId { key: self.hasher.hash_one((id, tokens)), alias: None, is_unique: false })
            }
            (None, _) => None,
        }
    }
}

/// vLLM serves the prompts of the completion `cmpl-1f` as `cmpl-1f-0`, `cmpl-1f-1` and so on.
fn without_prompt_index(id: &[u8]) -> Option<&[u8]> {
    let digits = id.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    id.get(..id.len() - digits)?.strip_suffix(b"-")
}

impl Claim {
    /// A model call can have another beneath it, such as a guardrail's, so its counts must agree.
    fn sums_up(self, beneath: Beneath) -> bool {
        match (self.tokens.is_zero(), self.is_model_call) {
            (true, _) => true,
            (false, true) => self.tokens.agrees(beneath.counted) || self.tokens.agrees(beneath.latest),
            (false, false) => !beneath.counted.is_zero() || !beneath.latest.is_zero(),
        }
    }
}

impl Judged {
    /// Whether a span that arrives later, and stands beneath this one, was counted with it.
    fn covers(self, inner: Claim) -> bool {
        let outer = self.claim;
        let fits = inner.tokens.input <= outer.tokens.input && inner.tokens.output <= outer.tokens.output;
        let is_part = fits && !(outer.has_id && inner.has_id);
        self.call == Call::Counted && (is_part || outer.tokens.agrees(inner.tokens))
    }
}

impl Tokens {
    fn of(facts: &CallAttributes<'_>) -> Self {
        let narrow = |count: Option<u64>| count.unwrap_or(0).try_into().unwrap_or(u32::MAX);
        Self { input: narrow(facts.usage.input), output: narrow(facts.usage.output) }
    }

    fn is_zero(self) -> bool {
        self == Self::default()
    }

    fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }

    /// One count is enough: libraries differ on cached input, and by one on streamed output.
    fn agrees(self, other: Self) -> bool {
        (self.input > 0 && self.input == other.input) || (self.output > 1 && self.output == other.output)
    }
}
