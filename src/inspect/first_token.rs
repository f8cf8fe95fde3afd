//! Why the first token was slow.

mod timeline;

use serde::Serialize;

use self::timeline::{Period, Timeline};
use super::names::{ByName, Name, Named};
use super::outline::{Outline, Wait};
use super::traces::OutlinedTrace;

const FAST_SECONDS: f64 = 0.2;

impl Wait {
    fn other(self) -> f64 {
        (self.seconds - self.queue.unwrap_or(0.0) - self.prefill.unwrap_or(0.0)).max(0.0)
    }

    /// The longest part.
    fn cause(self) -> Cause {
        let (queue, prefill) = (self.queue.unwrap_or(0.0), self.prefill.unwrap_or(0.0));
        if queue > prefill.max(self.other()) {
            Cause::Queue
        } else if prefill > self.other() {
            Cause::Prefill
        } else if self.prefill.is_some() {
            Cause::Other
        } else {
            Cause::Unknown
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Queue,
    Prefill,
    Other,
    /// The span does not say where most of the time went.
    Unknown,
}

impl Cause {
    const ALL: [Self; 4] = [Self::Queue, Self::Prefill, Self::Other, Self::Unknown];

    fn advice(self) -> &'static str {
        match self {
            Self::Queue => {
                "Requests waited for a free slot. Add replicas, or raise concurrency (vLLM's --max-num-seqs) \
                 if the KV cache has room. Queueing does not call for a faster GPU."
            }
            Self::Prefill => {
                "The model was reading the prompt. Shorten prompts, put what they share first so that the \
                 prefix cache hits, or use a faster GPU."
            }
            Self::Other => {
                "The time went outside the queue and the model: tokenizing, or the API server waiting for \
                 CPU. Give that process cores of its own."
            }
            Self::Unknown => {
                "These spans do not split the wait. Trace the engine too (vLLM's --otlp-traces-endpoint) \
                 to tell queue from prefill."
            }
        }
    }
}

/// How many requests there were, and how many of them were slow for each cause.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Counts {
    requests: u64,
    slow: u64,
    queue: u64,
    prefill: u64,
    other: u64,
    unknown: u64,
}

impl Counts {
    fn of(&mut self, cause: Cause) -> &mut u64 {
        match cause {
            Cause::Queue => &mut self.queue,
            Cause::Prefill => &mut self.prefill,
            Cause::Other => &mut self.other,
            Cause::Unknown => &mut self.unknown,
        }
    }

    fn one(slow_for: Option<Cause>) -> Self {
        let mut counts = Self { requests: 1, ..Self::default() };
        if let Some(cause) = slow_for {
            counts.slow = 1;
            *counts.of(cause) = 1;
        }
        counts
    }

    fn add(&mut self, mut more: Self) {
        self.requests += more.requests;
        self.slow += more.slow;
        for cause in Cause::ALL {
            *self.of(cause) += *more.of(cause);
        }
    }
}

#[derive(Default)]
struct Sums {
    count: u64,
    seconds: f64,
    queue: Option<f64>,
    prefill: Option<f64>,
    other: f64,
    queue_over_prefill: u64,
}

/// The parts add up to `mean`: time that a span does not account for is `mean_other`.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Means {
    pub count: u64,
    pub mean: Option<f64>,
    pub mean_queue: Option<f64>,
    pub mean_prefill: Option<f64>,
    mean_other: Option<f64>,
    queue_over_prefill: u64,
}

impl Sums {
    fn add(&mut self, wait: Wait) {
        self.count += 1;
        self.seconds += wait.seconds;
        self.other += wait.other();
        for (sum, part) in [(&mut self.queue, wait.queue), (&mut self.prefill, wait.prefill)] {
            if let Some(part) = part {
                *sum.get_or_insert(0.0) += part;
            }
        }
        self.queue_over_prefill += u64::from(wait.prefill.is_some() && wait.queue > wait.prefill);
    }

    fn means(&self) -> Means {
        let mean = |sum: f64| (self.count > 0).then(|| sum / self.count as f64);
        Means {
            count: self.count,
            mean: mean(self.seconds),
            mean_queue: self.queue.and_then(mean),
            mean_prefill: self.prefill.and_then(mean),
            mean_other: mean(self.other),
            queue_over_prefill: self.queue_over_prefill,
        }
    }
}

#[derive(Default)]
pub struct Waits {
    slow_seconds: f64,
    all: Sums,
    slow: Sums,
    fast: Sums,
    counts: Counts,
    timeline: Timeline,
    servers: ByName<(Counts, Sums)>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FirstToken {
    pub slow_over: f64,
    fast_under: f64,
    pub all: Means,
    pub slow: Means,
    fast: Means,
    /// Commonest first.
    pub causes: Vec<CauseCount>,
    over_time: Vec<Period>,
    by_server: Vec<Named<Server>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CauseCount {
    pub cause: Cause,
    pub count: u64,
    advice: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct Server {
    #[serde(flatten)]
    counts: Counts,
    mean: Option<f64>,
}

impl Waits {
    pub fn new(slow_seconds: f64) -> Self {
        Self { slow_seconds, ..Self::default() }
    }

    fn fast_seconds(&self) -> f64 {
        FAST_SECONDS.min(self.slow_seconds)
    }

    /// A client, a gateway and an engine may all time one request. The innermost knows most.
    pub fn add(&mut self, trace: &OutlinedTrace) {
        let mut timed_below = vec![false; trace.nodes.len()];
        for (index, node) in trace.nodes.iter().enumerate().rev() {
            let is_timed_below = timed_below.get(index) == Some(&true);
            if let Some(parent) = node.parent.and_then(|parent| timed_below.get_mut(parent)) {
                *parent |= is_timed_below || node.span.wait.is_some();
            }
            let Some(wait) = node.span.wait.filter(|_| !is_timed_below) else { continue };
            let is_slow = wait.seconds > self.slow_seconds;
            let counts = Counts::one(is_slow.then(|| wait.cause()));
            self.all.add(wait);
            if is_slow {
                self.slow.add(wait);
            } else if wait.seconds < self.fast_seconds() {
                self.fast.add(wait);
            }
            self.counts.add(counts);
            self.timeline.add(node.place.start, counts);
            let (server_counts, server_sums) = self.servers.of(&server(&node.span));
            server_counts.add(counts);
            server_sums.add(wait);
        }
    }

    pub fn finish(mut self) -> FirstToken {
        let counted = |cause| CauseCount { cause, count: *self.counts.of(cause), advice: cause.advice() };
        let mut causes: Vec<_> = Cause::ALL.map(counted).into_iter().filter(|row| row.count > 0).collect();
        causes.sort_by_key(|row| std::cmp::Reverse(row.count));
        let servers = self.servers.iter().map(|(name, (counts, sums))| Named {
            name: name.clone(),
            figures: Server { counts: *counts, mean: sums.means().mean },
        });
        let mut by_server: Vec<_> = servers.collect();
        by_server.sort_by_key(|server| std::cmp::Reverse(server.figures.counts.slow));
        FirstToken {
            slow_over: self.slow_seconds,
            fast_under: self.fast_seconds(),
            all: self.all.means(),
            slow: self.slow.means(),
            fast: self.fast.means(),
            causes,
            over_time: self.timeline.periods(),
            by_server,
        }
    }
}

/// The server that a client's span names, or else the span's own sender.
fn server(span: &Outline) -> Name {
    match (&span.called_server, &span.sender.instance) {
        (Some(address), _) => address.clone(),
        (None, Some(instance)) => [&*span.sender.service, instance].join(" ").into(),
        (None, None) => span.sender.service.clone(),
    }
}
