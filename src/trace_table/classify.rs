//! Enters a batch in the table, and writes in each item's notes what it adds to totals.

use std::num::NonZeroU16;

use super::TraceTable;
use super::call::{CallId, Calls, CountedOn, Relation};
use super::description::{Description, IdKind, Library, TimeRange};
use super::join::{Join, JoinSearch};
use super::possible_repeats::{PossibleRepeats, RepeatCause};
use super::tools::{ToolSpan, Witness, name_hash};
use super::trace::{DETAIL_BYTES, Lineage, TraceRecord, UnsettledPair};
use crate::Timestamp;
use crate::genai::{CallAttributes, CallItem, KeyIndex, Side, ToolAttributes, requested_tool_calls};
use crate::hash::short_hash;
use crate::otlp::{Batch, Notes, Role, SpanKind, TokenCounts, TraceId};

const MAX_UNSETTLED_PAIRS: usize = 16;

impl TraceTable {
    /// Classifies each span and log record that no earlier processor has had classified.
    pub fn classify(&mut self, batch: &mut Batch<'_>, index: &mut KeyIndex, now: Timestamp) {
        let is_new = |notes: &Notes| notes.role == Role::Unclassified;
        let has_new = match &*batch {
            Batch::Traces(groups) => groups.items().any(|span| is_new(&span.notes)),
            Batch::Logs(groups) => groups.items().any(|record| is_new(&record.notes)),
            Batch::Metrics(_) => false,
        };
        if !has_new {
            return;
        }
        self.possible_repeats.settle_costs(&self.calls);
        self.make_room(now);
        self.link(batch, now);

        // A model's own span is the better one to count, since an agent's can mix several models.
        let mut sums = Vec::new();
        CallItem::each(batch, is_new, &mut |mut item| {
            let call = CallAttributes::of(&item, index);
            match role_of(&call, item.source.is_log) {
                Role::Call if !call.is_model_call() => sums.push(item.place.end.since(item.place.start)),
                Role::Call => self.add_call(&mut item, &call, now),
                Role::Tool => self.add_tool(&mut item, index, now),
                role => self.add_other(&mut item, &call, role, now),
            }
        });
        // The shortest sums come first, since longer ones may include them. A few rounds are enough for that.
        sums.sort_unstable();
        let limits = sums.chunks(sums.len().div_ceil(8).max(1)).filter_map(<[_]>::last);
        for limit in limits {
            CallItem::each(batch, is_new, &mut |mut item| {
                if item.place.end.since(item.place.start) <= *limit {
                    let call = CallAttributes::of(&item, index);
                    self.add_call(&mut item, &call, now);
                }
            });
        }
    }

    /// Steps and HTTP spans stand between a call and its repeats, so all parents are entered first.
    fn link(&mut self, batch: &mut Batch<'_>, now: Timestamp) {
        let Batch::Traces(groups) = batch else { return };
        let scopes = groups.resources.iter_mut().flat_map(|group| &mut group.scopes);
        for spans in scopes.flat_map(|group| group.items.chunk_by_mut(|a, b| a.trace_id == b.trace_id)) {
            let mut new = spans.iter_mut().filter(|span| span.notes.role == Role::Unclassified).peekable();
            let Some(trace_id) = new.peek().map(|span| span.trace_id) else { continue };
            self.traces.update(trace_id, now, |trace| {
                new.for_each(|span| span.notes.resent = trace.link(span.span_id, span.parent_span_id));
                settle_pairs(trace, &self.calls, &mut self.possible_repeats);
            });
        }
    }

    fn add_other(
        &mut self,
        item: &mut CallItem<'_, '_>,
        call: &CallAttributes<'_>,
        role: Role,
        now: Timestamp,
    ) {
        item.notes.role = role;
        item.notes.has_unread_counts =
            role == Role::Other && (call.unread_count.is_some() || call.has_implausible_count);
        if role == Role::Agent {
            self.mark_about_model(item.place.trace_id, now);
        }
    }

    fn add_tool(&mut self, item: &mut CallItem<'_, '_>, index: &mut KeyIndex, now: Timestamp) {
        let (tool, place) = (ToolAttributes::read(item.attributes, item.name, index), item.place);
        let span = ToolSpan {
            span_id: place.span_id,
            parent_id: place.parent_id,
            period: TimeRange { start: place.start, end: place.end },
            library: Library::of(
                item,
                if item.kind == SpanKind::SERVER { Side::Server } else { Side::Client },
            ),
            name: name_hash(tool.name),
            call_id: tool.call_id.map_or(0, short_hash),
            fingerprint: item.notes.tool_call.or_else(|| tool.fingerprint()),
            call: 0,
        };
        let notes = &mut *item.notes;
        (notes.role, notes.tool_call) = (Role::Tool, span.fingerprint);
        self.traces.update(place.trace_id, now, |trace| {
            (trace.is_about_model, trace.has_client_call) = (true, true);
            notes.resent = trace.tools().is_some_and(|tools| tools.has_span(span.span_id));
            if notes.resent {
                return;
            }
            let is_beneath = |parent, outer| trace.lineage(parent, outer) == Lineage::Beneath;
            let call = trace.tools().and_then(|tools| tools.find(&span, is_beneath));
            (notes.share.is_call, notes.share.gives_duration) = (call.is_none(), call.is_none());
            trace.bytes += 2 * DETAIL_BYTES;
            let tools = &mut trace.details_mut().tools;
            if let (true, Some(fingerprint)) = (tools.add(span, call), span.fingerprint) {
                (notes.tool_repeats, notes.is_repeat_known) =
                    tools.repeat(Witness::ToolSpan, tool.name, fingerprint);
            }
        });
        if item.kind == SpanKind::SERVER && place.parent_id.is_none() && !notes.resent {
            self.possible_repeats.add_tool_call_without_context();
        }
    }

    fn add_call(&mut self, item: &mut CallItem<'_, '_>, attributes: &CallAttributes<'_>, now: Timestamp) {
        let (mut new, id_kinds) = Description::of(item, attributes, self.calls.hasher());
        let trace_id = trace_of(item, &new);
        let Self { traces, calls, possible_repeats, .. } = self;
        traces.update(trace_id, now, |trace| {
            trace.is_about_model = true;
            trace.has_client_call |= !new.is_engine && !item.place.trace_id.is_none();
            item.notes.resent = false;
            let nearby = trace.calls.get(trace.neighbours(new.start)).unwrap_or_default();
            if let Some(first) = nearby.iter().chain(trace.latest_sums()).find(|old| new.is_copy_of(old)) {
                (new, item.notes.resent) = (*first, true);
                return;
            }
            NewDescription { trace_id, trace, calls, possible_repeats, attributes }.add(&mut new, id_kinds);
            if !new.is_sum && !new.is_engine {
                add_tool_requests(item, trace, calls, new.call);
            }
        });
        (item.notes.role, item.notes.share, item.notes.call) = (Role::Call, new.share, new.call.for_notes());
    }
}

fn role_of(call: &CallAttributes<'_>, is_log: bool) -> Role {
    if is_log {
        // Many records are about a call, but only one that says how it ended stands for it.
        let is_outcome = call.has_usage() || (call.failed && call.model().is_some());
        let is_call = call.is_model_call() || call.identity.mark.is_some();
        return if is_outcome && is_call { Role::Call } else { Role::Other };
    }
    if call.is_model_call() || call.has_usage() {
        Role::Call
    } else if call.is_tool {
        Role::Tool
    } else if call.is_agent() {
        Role::Agent
    } else {
        Role::Other
    }
}

/// An item without a trace is given one of its own, which its copies share.
fn trace_of(item: &CallItem<'_, '_>, new: &Description) -> TraceId {
    if item.source.is_log && item.place.trace_id.is_none() {
        TraceId((u128::from(new.start.0) << 64 | u128::from(short_hash(new.tokens))).to_le_bytes())
    } else {
        item.place.trace_id
    }
}

/// Some libraries record tool calls only in the model's answer.
#[inline(never)]
fn add_tool_requests(item: &mut CallItem<'_, '_>, trace: &mut TraceRecord, calls: &mut Calls, id: CallId) {
    let (Some(call), notes) = (calls.get_mut(id), &mut *item.notes) else { return };
    if let Some(repeats) = call.tool_repeats {
        // The first may have been a log record, which no sampler sees.
        (notes.tool_repeats, notes.is_repeat_known) = (repeats.get().into(), true);
        return;
    }
    for (tool, fingerprint) in requested_tool_calls(item.attributes) {
        trace.bytes += DETAIL_BYTES;
        let (repeats, is_known) =
            trace.details_mut().tools.repeat(Witness::Message, tool.as_bytes(), fingerprint);
        if repeats > notes.tool_repeats {
            (notes.tool_repeats, notes.is_repeat_known, notes.tool_call) =
                (repeats, is_known, Some(fingerprint));
        }
    }
    call.tool_repeats = NonZeroU16::new(notes.tool_repeats.try_into().unwrap_or(u16::MAX));
}

fn settle_pairs(trace: &mut TraceRecord, calls: &Calls, possible_repeats: &mut PossibleRepeats) {
    if trace.details().is_none_or(|details| details.unsettled.is_empty()) {
        return;
    }
    let mut pairs = std::mem::take(&mut trace.details_mut().unsettled);
    pairs.retain(|UnsettledPair { inner, outer }| {
        let lineage = trace.lineage(inner.0, outer.0);
        if lineage == Lineage::Beneath {
            possible_repeats.add(RepeatCause::LateParent, [inner.1, outer.1], calls);
        }
        lineage == Lineage::Unknown
    });
    trace.details_mut().unsettled = pairs;
}

/// One description on its way into its trace.
struct NewDescription<'t, 'a> {
    trace_id: TraceId,
    trace: &'t mut TraceRecord,
    calls: &'t mut Calls,
    possible_repeats: &'t mut PossibleRepeats,
    attributes: &'t CallAttributes<'a>,
}

impl NewDescription<'_, '_> {
    #[inline(never)]
    fn add(mut self, new: &mut Description, id_kinds: [IdKind; 2]) {
        let is_cache_hit = self.attributes.identity.is_cache_hit;
        let by_id = self.calls.find(new, id_kinds);
        let (call, relation) = by_id.unwrap_or_else(|| self.join_in_trace(new));
        new.call = call;
        if let Some(call) = self.calls.get_mut(call) {
            // The span with the counts may lack the application's context, and the application's may have it.
            let span_id = if new.is_log { new.parent_id } else { new.span_id };
            let is_counted_elsewhere = call.is_numbered || new.tokens.is_zero();
            if is_counted_elsewhere && !new.is_engine && !span_id.is_none() {
                call.other_span.get_or_insert_with(|| Box::new((self.trace_id, span_id)));
            }
            if is_cache_hit && call.counted_on == CountedOn::NothingYet {
                call.counted_on = CountedOn::Cache;
            }
            new.share = call.add(new, self.attributes, relation);
            call.stands_for_a_call |= new.share.is_call && new.share.is_counted;
        }
        // An answer from a cache has the id of the call that made it, which may still come.
        if !is_cache_hit {
            self.calls.index(new, id_kinds);
        }
        if new.share.is_counted && !new.share.is_repeat && !new.is_sum {
            self.possible_repeats.compare_across_traces(self.trace_id, new, self.calls);
        }
        self.trace.add(*new);
    }

    fn join_in_trace(&mut self, new: &mut Description) -> (CallId, Relation) {
        let join = JoinSearch { trace: self.trace, calls: self.calls, new }.run();
        if let Join::SameCall { place, relation, is_inner, is_outer } = join
            && let Some(old) = self.trace.calls.get_mut(place)
        {
            (old.has_inner, new.has_inner) = (old.has_inner || is_inner, is_outer);
            if let Some(call) = self.calls.get_mut(old.call).filter(|_| is_inner) {
                call.unmatched = TokenCounts::default();
            }
            return (old.call, relation);
        }
        let id = self.calls.create(new, CountedOn::NothingYet);
        let (counted_on, is_numbered) = match join {
            Join::PartOf(_) if new.is_sum => (CountedOn::Parts, true),
            Join::SumOfCounted => (CountedOn::Parts, true),
            Join::SumOfUncounted(parts) => {
                for part in parts {
                    self.calls
                        .get_mut(part)
                        .into_iter()
                        .for_each(|call| call.counted_on = CountedOn::Sum(id));
                }
                (CountedOn::NothingYet, true)
            }
            Join::PartOf(sum) => (CountedOn::Sum(sum), self.take_from(sum, new)),
            other => {
                self.note_possible_repeat(other, id, new.tokens);
                return (id, Relation::Whole);
            }
        };
        if let Some(call) = self.calls.get_mut(id) {
            (call.counted_on, call.is_numbered) = (counted_on, is_numbered);
        }
        (id, Relation::Whole)
    }

    /// Says whether the sum has already added this part to the number of calls.
    fn take_from(&mut self, sum: CallId, part: &Description) -> bool {
        let Some(sum) = self.calls.get_mut(sum) else { return true };
        sum.parts += 1;
        sum.unmatched = sum.unmatched.minus(part.tokens);
        std::mem::take(&mut sum.stands_for_a_call)
    }

    fn note_possible_repeat(&mut self, join: Join, id: CallId, tokens: TokenCounts) {
        if self.attributes.identity.mark.is_some() {
            return;
        }
        match join {
            Join::PossibleRepeat(other) => {
                self.calls.get_mut(id).into_iter().for_each(|call| call.tokens = tokens);
                self.possible_repeats.add(RepeatCause::CountsDiffer, [other, id], self.calls);
            }
            Join::Unsettled(mut pair) if self.trace.details_mut().unsettled.len() < MAX_UNSETTLED_PAIRS => {
                // The new description had no call when the pair was found.
                for (_, call) in [&mut pair.inner, &mut pair.outer] {
                    *call = if *call == CallId::default() { id } else { *call };
                }
                self.trace.details_mut().unsettled.push(pair);
            }
            _ => {}
        }
    }
}
