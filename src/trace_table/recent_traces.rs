//! Decides how long each trace is remembered, under one budget of bytes.

use std::time::Duration;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::RawEntryMut;

use super::trace::TraceRecord;
use crate::hash::{RandomState, Seed};
use crate::otlp::TraceId;
use crate::wording::counted;
use crate::{Counter, Timestamp, Warning};

const MAX_BYTES: usize = 256 << 20;

/// Up to this size nothing leaves, so that files of a usual size give one result in any order of time.
const UNHURRIED_BYTES: usize = 64 << 20;

const MAX_IDLE: Duration = Duration::from_secs(5 * 60);

/// An agent may wait long for a tool or a person, and its root span comes last.
const MAX_RUN_IDLE: Duration = Duration::from_secs(30 * 60);

/// A call's spans come within seconds of each other, so evicting it after this long changes no count.
const SETTLED_AFTER: Duration = Duration::from_secs(60);

/// The traces that were least recently seen come first.
type Queue = LinkedHashMap<TraceId, TraceRecord, RandomState>;

pub struct RecentTraces {
    /// Traces with an application's calls, whose root has not come. Other traffic cannot push them out.
    runs: Queue,
    others: Queue,
    run_bytes: usize,
    other_bytes: usize,
    max_idle: Duration,
    pub evictions: Evictions,
}

#[derive(Default)]
pub struct Evictions {
    traces: u64,
    /// Those about a model that may well have got more spans.
    unfinished: u64,
    pub calls: u64,
}

impl RecentTraces {
    pub fn new(seed: Seed) -> Self {
        Self {
            runs: Queue::with_hasher(seed.hasher()),
            others: Queue::with_hasher(seed.hasher()),
            run_bytes: 0,
            other_bytes: 0,
            max_idle: MAX_IDLE,
            evictions: Evictions::default(),
        }
    }

    pub fn keep_for(&mut self, idle: Duration) {
        self.max_idle = self.max_idle.max(idle);
    }

    pub fn get(&self, id: TraceId) -> Option<&TraceRecord> {
        self.runs.get(&id).or_else(|| self.others.get(&id))
    }

    pub fn iter(&self) -> impl Iterator<Item = (TraceId, &TraceRecord)> {
        self.others.iter().chain(&self.runs).map(|(id, trace)| (*id, trace))
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (TraceId, TraceRecord)> {
        (self.run_bytes, self.other_bytes) = (0, 0);
        self.others.drain().chain(self.runs.drain())
    }

    /// Changes a trace, which is made if it is new, and notes that it was seen.
    #[inline]
    pub fn update<T>(
        &mut self,
        id: TraceId,
        now: Timestamp,
        change: impl FnOnce(&mut TraceRecord) -> T,
    ) -> T {
        let was_run = !self.runs.is_empty() && self.runs.contains_key(&id);
        let ((queue, bytes), (other_queue, other_bytes)) = match was_run {
            true => ((&mut self.runs, &mut self.run_bytes), (&mut self.others, &mut self.other_bytes)),
            false => ((&mut self.others, &mut self.other_bytes), (&mut self.runs, &mut self.run_bytes)),
        };
        let trace = match queue.raw_entry_mut().from_key(&id) {
            RawEntryMut::Occupied(mut entry) => {
                entry.to_back();
                *bytes -= entry.get().bytes;
                entry.into_mut()
            }
            RawEntryMut::Vacant(entry) => entry.insert(id, TraceRecord::new()).1,
        };
        trace.last_seen = now;
        let result = change(trace);
        if trace.is_open_run() == was_run {
            *bytes += trace.bytes;
        } else if let Some(trace) = queue.remove(&id) {
            *other_bytes += trace.bytes;
            other_queue.insert(id, trace);
        }
        result
    }

    /// The next trace that has been idle for its time, or that the budget has no room for.
    #[inline]
    pub fn remove_due(&mut self, now: Timestamp) -> Option<(TraceId, TraceRecord)> {
        let bytes = self.run_bytes + self.other_bytes;
        if bytes <= UNHURRIED_BYTES {
            return None;
        }
        let is_idle =
            |queue: &Queue, limit| queue.front().is_some_and(|(_, own)| now.since(own.last_seen) > limit);
        if is_idle(&self.others, self.max_idle) {
            return self.pop(false);
        }
        if is_idle(&self.runs, MAX_RUN_IDLE.max(self.max_idle)) {
            return self.pop(true);
        }
        let (id, trace) = (bytes > MAX_BYTES).then(|| self.pop(self.run_bytes > MAX_BYTES / 2))??;
        let is_unfinished =
            trace.is_open_run() || (trace.is_about_model && now.since(trace.last_seen) < SETTLED_AFTER);
        self.evictions.traces += 1;
        self.evictions.unfinished += u64::from(is_unfinished);
        self.evictions.calls += trace.descriptions().count() as u64;
        Some((id, trace))
    }

    fn pop(&mut self, run: bool) -> Option<(TraceId, TraceRecord)> {
        let (queue, bytes) = if run {
            (&mut self.runs, &mut self.run_bytes)
        } else {
            (&mut self.others, &mut self.other_bytes)
        };
        queue.pop_front().inspect(|(_, trace)| *bytes -= trace.bytes)
    }

    pub fn count(&self, rows: &mut Vec<Counter>) {
        let figures = [
            ("trace_table_bytes", (self.run_bytes + self.other_bytes) as u64),
            ("trace_table_evicted_total", self.evictions.traces),
        ];
        rows.extend(figures.map(|(name, value)| Counter {
            name: name.to_owned(),
            labels: Vec::new(),
            value: value as f64,
        }));
    }

    pub fn warning(&self) -> Option<Warning> {
        let Evictions { traces: traces @ 1.., unfinished, .. } = self.evictions else { return None };
        let message = format!(
            "the table of traces is at its limit of {} MiB, and has forgotten {} early",
            MAX_BYTES >> 20,
            counted(traces, "trace")
        );
        let help = "spread the traffic over more instances, by trace id; or split the input by time";
        Some(match unfinished {
            0 => Warning::note("trace_table_full", "traces", message)
                .evidence("none of them was a run in progress or a call of the last minute")
                .past_events(traces),
            _ => Warning::new("trace_table_full", "traces", message)
                .evidence(format_args!(
                    "{unfinished} were about a model and may have got more spans: their calls can count twice, and their loops and dimensions be missed"
                ))
                .help(help)
                .past_events(unfinished),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(traces: &mut RecentTraces, number: u128, second: u64, bytes: usize, is_run: bool) {
        let now = Timestamp::default() + Duration::from_secs(second);
        while traces.remove_due(now).is_some() {}
        traces.update(TraceId(number.to_le_bytes()), now, |trace| {
            (trace.bytes, trace.is_about_model, trace.has_client_call) = (bytes, is_run, is_run);
        });
    }

    #[test]
    fn a_silent_run_outlasts_any_other_traffic() {
        for bytes_a_second in [1 << 19, 16 << 20] {
            let mut traces = RecentTraces::new(Seed(1));
            add(&mut traces, 0, 0, 1000, true);
            (1..=20 * 60).for_each(|second| add(&mut traces, second.into(), second, bytes_a_second, false));
            assert!(traces.get(TraceId::default()).is_some());
            assert!(traces.other_bytes <= MAX_BYTES + bytes_a_second);
            assert_eq!(traces.warning().is_some(), bytes_a_second > 1 << 20);
        }
    }

    #[test]
    fn runs_that_do_not_fit_are_warned_of() {
        let mut traces = RecentTraces::new(Seed(1));
        (0..300).for_each(|number| add(&mut traces, number, 0, 1 << 20, true));
        assert_eq!(traces.evictions.unfinished, 43);
        assert_eq!(traces.warning().map(|warning| warning.severity), Some(crate::Severity::Warning));
    }
}
