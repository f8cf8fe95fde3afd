//! Finds the call that an item describes among the others of its trace, where no id tells.

use super::call::{Call, CallId, Calls, CountedOn, Relation};
use super::description::{Description, MAX_CLOCK_SKEW};
use super::trace::{Lineage, TraceRecord, UnsettledPair};
use crate::otlp::TokenCounts;

/// What an item is to the rest of its trace.
pub enum Join {
    /// It describes the call of the description at this place in the trace.
    SameCall {
        place: usize,
        relation: Relation,
        is_inner: bool,
        is_outer: bool,
    },
    /// It adds up calls that have been counted.
    SumOfCounted,
    /// It adds up these calls, which came without counts.
    SumOfUncounted(Vec<CallId>),
    /// Its tokens were counted in this sum.
    PartOf(CallId),
    /// It counts, and so has this call, which is much like it.
    PossibleRepeat(CallId),
    /// The same, but a span that is still missing will tell.
    Unsettled(UnsettledPair),
    NewCall,
}

pub struct JoinSearch<'t> {
    pub trace: &'t TraceRecord,
    pub calls: &'t Calls,
    pub new: &'t Description,
}

/// A description that the new one is compared with.
struct Neighbour<'t> {
    place: usize,
    old: &'t Description,
    call: &'t Call,
}

impl<'t> JoinSearch<'t> {
    #[inline(never)]
    pub fn run(&self) -> Join {
        if let Some(sibling) = self.engine_sibling() {
            return sibling;
        }
        if self.neighbours().next().is_none() && self.trace.latest_sums().next().is_none() {
            return Join::NewCall;
        }
        let same_call = || self.relative().or_else(|| self.twin());
        ((!self.new.is_sum).then(same_call).flatten())
            .or_else(|| self.as_sum())
            .or_else(|| self.as_part())
            .or_else(|| self.likely_repeat())
            .unwrap_or(Join::NewCall)
    }

    /// Those that it can repeat, or be a part or the sum of. Two children of one span from one library are
    /// two calls, and most of a trace's calls are that to each other.
    fn neighbours(&self) -> impl Iterator<Item = Neighbour<'t>> {
        self.nearby(|old| old.library != self.new.library || old.parent_id != self.new.parent_id)
    }

    fn nearby(&self, wanted: impl Fn(&Description) -> bool) -> impl Iterator<Item = Neighbour<'t>> {
        self.trace.neighbours(self.new.start).filter_map(move |place| {
            let old = self.trace.calls.get(place).filter(|old| wanted(old))?;
            Some(Neighbour { place, old, call: self.calls.get(old.call)? })
        })
    }

    /// Spans that are far apart in time are not related, whatever their hosts' clocks differ by.
    fn lineage(&self, inner: &Description, outer: &Description) -> Lineage {
        let is_near = inner.period().gap(outer.period()) <= MAX_CLOCK_SKEW;
        if is_near || inner.parent_id == outer.span_id || inner.tokens.agrees(outer.tokens) {
            self.trace.lineage(inner.parent_id, outer.span_id)
        } else {
            Lineage::Elsewhere
        }
    }

    /// An engine may give each stage and each choice of a request an id of its own.
    fn engine_sibling(&self) -> Option<Join> {
        let new = Some(self.new).filter(|new| new.is_engine)?;
        self.nearby(|old| {
            old.library == new.library && (old.has_choices || new.has_choices || new.group != 0)
        })
        .find_map(|Neighbour { place, old, .. }| {
            let is_choice = (new.has_choices || old.has_choices)
                && (new.parent_id, new.tokens.input) == (old.parent_id, old.tokens.input)
                && !new.parent_id.is_none()
                && new.period().gap(old.period()).as_secs() == 0;
            let relation = match new.group != 0 && new.group == old.group {
                true => Relation::Stage,
                false => is_choice.then_some(Relation::Choice)?,
            };
            Some(Join::SameCall { place, relation, is_inner: false, is_outer: false })
        })
    }

    /// A span above or beneath it. A call can have another beneath it, such as a guardrail's or a failed
    /// attempt, so their counts must agree.
    fn relative(&self) -> Option<Join> {
        let new = self.new;
        let agree = |(inner, inner_tokens): (&Description, TokenCounts),
                     (outer, outer_tokens): (&Description, TokenCounts)| {
            let is_failed_attempt = inner.failed && !outer.failed;
            // A gateway may give a call another id and another name, but then it has the same counts.
            let is_other_call = inner.has_other_id(outer) && inner.names_other_models(outer);
            let lacks_counts =
                outer_tokens.is_zero() || (inner_tokens.is_zero() && !inner.has_other_id(outer));
            let counts_agree = match lacks_counts {
                true => inner.is_embeddings == outer.is_embeddings,
                false => {
                    inner_tokens == outer_tokens || (inner_tokens.agrees(outer_tokens) && !is_other_call)
                }
            };
            counts_agree
                && !(is_failed_attempt && inner_tokens.is_zero())
                && self.lineage(inner, outer) == Lineage::Beneath
        };
        let found = self.neighbours().filter_map(|Neighbour { place, old, call }| {
            let (own, other) = ((new, new.tokens), (old, call.tokens));
            let is_inner = !(old.has_inner && call.has(new.library)) && agree(own, other);
            let is_outer = !is_inner && agree(other, own);
            let join = Join::SameCall { place, relation: Relation::Whole, is_inner, is_outer };
            (is_inner || is_outer).then_some((call.tokens != new.tokens, join))
        });
        found.min_by_key(|(differs, _)| *differs).map(|(_, join)| join)
    }

    /// Whether it is another scope's description, of a call that nothing shows to be another.
    fn may_be_same(&self, Neighbour { old, call, .. }: &Neighbour<'_>) -> bool {
        !call.has(self.new.library)
            && !old.library.has_scope_of(self.new.library)
            && !self.new.has_other_id(old)
    }

    fn is_alike(&self, other: &Neighbour<'_>) -> bool {
        self.may_be_same(other) && !self.new.names_other_models(other.old)
    }

    fn twin(&self) -> Option<Join> {
        let new = self.new;
        let twins = self.neighbours().filter(|own| {
            own.old.tokens == new.tokens && new.period().is_nested(own.old.period()) && self.is_alike(own)
        });
        let distance = |old: &Description| {
            old.start.0.abs_diff(new.start.0).saturating_add(old.end.0.abs_diff(new.end.0))
        };
        let place = twins.min_by_key(|own| distance(own.old))?.place;
        Some(Join::SameCall { place, relation: Relation::Whole, is_inner: false, is_outer: false })
    }

    /// Whether `outer`'s counts include `inner`'s. An agent's span ends after its calls, so a span between
    /// them is often still missing, and a second library may hang its spans elsewhere. Then time decides.
    fn includes(&self, outer: &Description, inner: &Description) -> bool {
        let fits = inner.tokens.fits_in(outer.tokens);
        if !outer.is_sum {
            // A framework can send one call, such as an embedding of many texts, as several requests.
            return fits
                && inner.is_embeddings == outer.is_embeddings
                && !(outer.has_id() && inner.has_id())
                && !outer.names_other_models(inner)
                && self.lineage(inner, outer) == Lineage::Beneath;
        }
        // An agent adds up its own conversation, and not what its tools and retrievers spend.
        if inner.is_embeddings && outer.tokens.output > 0 {
            return false;
        }
        match self.lineage(inner, outer) {
            // One count is enough: libraries differ on cached input, and on thinking.
            Lineage::Beneath => {
                inner.tokens.output <= outer.tokens.output || inner.tokens.input <= outer.tokens.input
            }
            Lineage::Elsewhere if inner.library == outer.library => false,
            _ => fits && inner.period().is_within(outer.period()),
        }
    }

    fn as_sum(&self) -> Option<Join> {
        let new = Some(self.new).filter(|new| !new.tokens.is_zero())?;
        let others =
            self.neighbours().map(|own| own.old).chain(self.trace.latest_sums().filter(|_| new.is_sum));
        let (mut uncounted, mut counted, mut tokens) = (Vec::new(), Vec::new(), TokenCounts::default());
        for inner in others.filter(|inner| self.includes(new, inner)) {
            match self.calls.get(inner.call) {
                Some(call) if call.has_usage() && new.is_sum => return Some(Join::SumOfCounted),
                Some(call) if call.has_usage() && !counted.contains(&inner.call) => {
                    counted.push(inner.call);
                    tokens = tokens.plus(call.tokens);
                }
                Some(call) if !call.has_usage() && !inner.failed => uncounted.push(inner.call),
                _ => {}
            }
        }
        // A call is the sum of those beneath it if they add up. Otherwise they may be a guardrail's.
        let is_own = |id: &CallId| self.calls.get(*id).is_some_and(|call| call.has(new.library));
        match counted.first() {
            None => (!uncounted.is_empty()).then_some(Join::SumOfUncounted(uncounted)),
            Some(_) if tokens.agrees(new.tokens) || new.is_embeddings => Some(Join::SumOfCounted),
            Some(part) => (!is_own(part)).then_some(Join::PossibleRepeat(*part)),
        }
    }

    fn as_part(&self) -> Option<Join> {
        let new = Some(self.new).filter(|new| !(new.failed && new.tokens.is_zero()))?;
        let mut others = self.trace.latest_sums().chain(self.neighbours().map(|own| own.old));
        let sum = others.find(|outer| {
            let has_room = |sum: &Call| {
                matches!(sum.counted_on, CountedOn::Library(_))
                    && !sum.unmatched.is_zero()
                    && (new.tokens.fits_in(sum.unmatched) || new.tokens.agrees(sum.unmatched))
            };
            self.calls.get(outer.call).is_some_and(has_room) && self.includes(outer, new)
        });
        sum.map(|sum| Join::PartOf(sum.call))
    }

    fn likely_repeat(&self) -> Option<Join> {
        let new = Some(self.new).filter(|new| !new.is_sum)?;
        let mut at_the_same_time = self.neighbours().filter(|own| new.period().overlaps(own.old.period()));
        at_the_same_time.find_map(|own| {
            let (old, lacks_counts) = (own.old, new.tokens.is_zero() != own.call.tokens.is_zero());
            let is_nested = new.period().is_nested(old.period());
            let is_close = is_nested && is_close(new.tokens, own.call.tokens) && self.is_alike(&own);
            if !(new.tokens.agrees(own.call.tokens)
                || is_close
                || (lacks_counts && is_nested && new.failed == old.failed))
            {
                return None;
            }
            // One of them may name a deployment, or a gateway's alias.
            let is_renamed = is_nested && new.tokens == own.call.tokens && self.may_be_same(&own);
            if self.is_alike(&own) || is_renamed {
                return Some(Join::PossibleRepeat(old.call));
            }
            // While the root is missing, either could be beneath the other. The shorter one is more likely to be.
            let is_shorter = new.end.since(new.start) <= old.end.since(old.start);
            let mut pairs =
                if is_shorter { [(new, old), (old, new)] } else { [(old, new), (new, old)] }.into_iter();
            let (inner, outer) =
                pairs.find(|(inner, outer)| self.lineage(inner, outer) == Lineage::Unknown)?;
            let (inner, outer) = ((inner.parent_id, inner.call), (outer.span_id, outer.call));
            Some(Join::Unsettled(UnsettledPair { inner, outer }))
        })
    }
}

/// Within 5%, as when one library counts with a tokenizer of its own.
fn is_close(a: TokenCounts, b: TokenCounts) -> bool {
    let is_near = |a: u32, b: u32| a.abs_diff(b) <= a.max(b) / 20;
    !a.is_zero() && is_near(a.input, b.input) && is_near(a.output, b.output)
}
