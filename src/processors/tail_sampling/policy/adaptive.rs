//! `adaptive`: fills what the other policies leave of a budget of spans, shared fairly among groups.
//!
//! A trace's probability is the fair share divided by its group's rate. It follows from the trace's size and
//! from earlier traces, and never from the trace's own luck, so weights stay true. What estimates get wrong
//! goes into a balance, which is paid back over the next seconds.

mod pace;
mod rate;

use std::time::Duration;

use self::pace::Pace;
use self::rate::{Demand, FadingCount, WINDOW, seconds_held};
use super::group_by::GroupBy;
use super::{
    Candidate, Explain, Inquiry, Policy, PolicyBuilder, SeenAttributes, SpanOrigin, Spending, TraceSummary,
    Vote, Why,
};
use crate::config::Node;
use crate::otlp::{Groups, Span};
use crate::probability::Threshold;
use crate::report::Counters;
use crate::wording::{quoted, rounded};
use crate::{ConfigError, Timestamp, Warning};

/// The balance is paid back over this many seconds. It holds at most so many seconds' budget either way.
const PAY_BACK: f64 = 15.0;
const MAX_CREDIT: f64 = 10.0;
const MAX_DEBT: f64 = 30.0;

/// The part of the budget that it uses even if the others leave none. Traces with no chance at all would be
/// missing from every estimate.
const MIN_SHARE: f64 = 0.01;

/// The other policies' rate is reported over this many seconds. The first batch may hold so many already.
const REPORT_WINDOW: f64 = 60.0;
const FIRST_BATCH: f64 = 10.0;

/// When there is no room, groups that have had no trace for this long give up theirs.
const GROUP_EXPIRY: Duration = Duration::from_secs(5 * 60);

/// Hex digits of a threshold.
const PRECISION: u32 = 4;

#[derive(Default)]
struct Allowance {
    /// Spans a second.
    budget: f64,
    started: Option<Timestamp>,
    now: Timestamp,
    /// The seconds of traffic that the counts hold.
    window: f64,
    /// Spans that the sampler could have sent and did not, or the reverse.
    balance: f64,
    demand: Demand,
    /// What the sampler sends that this policy did not choose.
    others: FadingCount,
}

struct Adaptive {
    allowance: Allowance,
    pace: Pace,
    groups: GroupBy<GroupTraffic>,
    next_expiry: Timestamp,
    /// The trace that it has just voted on.
    pending: Option<PendingVote>,
    others_reported: FadingCount,
    /// How often the other policies were over the budget, and their highest rate.
    excesses: u64,
    highest_excess: f64,
}

#[derive(Default)]
struct GroupTraffic {
    /// Without the traces that other policies keep for certain.
    recent: FadingCount,
    spans: u64,
    kept_spans: u64,
    probability: f64,
}

struct PendingVote {
    group: usize,
    spans: u32,
    rate: f64,
    keeps: bool,
}

pub fn build(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    if let Some(kind) = builder.enclosing().find(|kind| *kind != "and") {
        return Err(node.error(format_args!(
            "adaptive cannot stand inside {kind}, where its budget would mean nothing; list it as a policy of its own"
        )));
    }
    builder.needs.spending = true;
    node.table(|table| {
        let rate: &Node = table.required("spans_per_second")?;
        let budget = Some(rate.read::<f64>()?).filter(|budget| *budget > 0.0 && budget.is_finite());
        let budget = budget.ok_or_else(|| rate.expected("a number above 0, such as 100"))?;
        Ok(Box::new(Adaptive {
            allowance: Allowance { budget, window: 1.0, ..Allowance::default() },
            pace: Pace::default(),
            groups: GroupBy::read(table, builder)?,
            next_expiry: Timestamp::default(),
            pending: None,
            others_reported: FadingCount::default(),
            excesses: 0,
            highest_excess: 0.0,
        }) as _)
    })
}

impl Allowance {
    fn advance(&mut self, to: Timestamp) {
        if self.started.is_none() {
            (self.started, self.now) = (Some(to), to);
        } else if to > self.now {
            let seconds = to.since(self.now).as_secs_f64();
            self.now = to;
            self.window = seconds_held(self.age() + 1.0, WINDOW).max(1.0);
            self.demand.fade(seconds);
            // Traffic that comes in bursts must be able to save up between them.
            let credit = MAX_CREDIT + 2.0 * seconds.min(REPORT_WINDOW);
            self.balance =
                (self.balance + self.budget * seconds).clamp(-MAX_DEBT * self.budget, credit * self.budget);
        }
    }

    fn age(&self) -> f64 {
        self.now.since(self.started.unwrap_or(self.now)).as_secs_f64()
    }

    /// Spans a second for each group.
    fn fair_share(&self) -> f64 {
        let left = self.budget - self.others.get(self.now, WINDOW) / self.window + self.balance / PAY_BACK;
        self.demand.fair_share(left.max(MIN_SHARE * self.budget) * self.window)
    }
}

impl Adaptive {
    fn others_rate(&self) -> f64 {
        let Allowance { now, .. } = self.allowance;
        self.others_reported.get(now, REPORT_WINDOW)
            / seconds_held(self.allowance.age() + FIRST_BATCH, REPORT_WINDOW)
    }
}

impl Policy for Adaptive {
    fn arrive(&mut self, batch: &Groups<'_, Span<'_>>, now: Timestamp) {
        self.pace.arrive(batch, now);
    }

    fn observe(&mut self, span: &Span<'_>, origin: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        self.groups.observe(span, origin, summary);
    }

    fn vote(&self, _: &Candidate<'_>) -> Vote {
        Vote::Unweighted
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        self.allowance.advance(self.pace.charge(trace.size.spans, trace.at));
        let now = self.allowance.now;
        if self.groups.is_full() && now >= self.next_expiry {
            self.groups.retain(|group| now.since(group.recent.last_added()) < GROUP_EXPIRY);
            self.next_expiry = now + GROUP_EXPIRY / 10;
        }
        let (group, spans) = (self.groups.enter(trace.whole), trace.size.spans);
        let Some(traffic) = self.groups.get_mut(group) else { return Vote::Never };
        let rate = (traffic.recent.get(now, WINDOW) + f64::from(spans)) / self.allowance.window;
        traffic.probability = (self.allowance.fair_share() / rate).min(1.0);
        let share = Threshold::of_probability(traffic.probability, PRECISION).unwrap_or(Threshold::NEVER);
        let vote = Vote::by_chance(share, trace.draw);
        self.pending = Some(PendingVote { group, spans, rate, keeps: vote.keeps() });
        vote
    }

    fn spent(&mut self, spending: Spending) {
        self.allowance.advance(self.pace.charge(0, spending.at));
        let now = self.allowance.now;
        let mut chosen = 0;
        if let Some(PendingVote { group, spans, rate, keeps }) = self.pending.take()
            && let Some(traffic) = self.groups.get_mut(group)
        {
            let offered = if spending.is_certain { 0 } else { spans };
            chosen = if keeps { offered } else { 0 };
            traffic.recent.add(offered.into(), now, WINDOW);
            traffic.spans += u64::from(spans);
            traffic.kept_spans += u64::from(spending.spans.max(chosen));
            self.allowance.demand.add(offered.into(), rate);
        }
        // What a shadow policy chooses is not sent, and is charged all the same.
        let others = f64::from(spending.spans.saturating_sub(chosen));
        self.allowance.balance -= others + f64::from(chosen);
        if others > 0.0 {
            self.allowance.others.add(others, now, WINDOW);
        }
        // The other turns of a conversation that it has chosen are no other policy's doing.
        if others > 0.0 && (spending.is_certain || !spending.is_own) {
            self.others_reported.add(others, now, REPORT_WINDOW);
            let rate = self.others_rate();
            if rate > self.allowance.budget {
                self.excesses += 1;
                self.highest_excess = self.highest_excess.max(rate);
            }
        }
    }
}

impl Explain for Adaptive {
    fn explain(&self, _: &Inquiry<'_>) -> Why {
        Why::TooEarly
    }

    fn diagnose(&self, name: &str, seen: &SeenAttributes, warnings: &mut Vec<Warning>) {
        self.groups.diagnose(name, seen, warnings);
        if self.excesses > 0 {
            let (budget, rate) = (rounded(self.allowance.budget), rounded(self.highest_excess));
            let message = format!("the other policies alone exceed the budget of policy {}", quoted(name));
            let warning = Warning::new("over_budget", name, message)
                .evidence(format_args!("they kept up to {rate} spans a second; spans_per_second is {budget}"))
                .help("narrow the policies that keep the most, or raise spans_per_second");
            warnings.push(warning.past_events(self.excesses));
        }
    }

    fn count(&self, name: &str, counters: &mut Counters<'_>) {
        counters.add_real("adaptive_budget_spans_per_second", &[("policy", name)], self.allowance.budget);
        counters.add_real(
            "adaptive_other_spans_per_second",
            &[("policy", name)],
            reported(self.others_rate()),
        );
        for (group, traffic) in self.groups.iter() {
            let labels = &[("policy", name), ("group", &group)];
            counters.add("adaptive_group_spans_total", labels, traffic.spans);
            counters.add("adaptive_group_kept_spans_total", labels, traffic.kept_spans);
            counters.add_real("adaptive_group_probability", labels, reported(traffic.probability));
        }
    }

    fn is_meant_to_match_all(&self) -> bool {
        true
    }
}

/// The last digits of `exp` differ between platforms, and a report should not.
fn reported(figure: f64) -> f64 {
    (figure * 1e6).round() / 1e6
}
