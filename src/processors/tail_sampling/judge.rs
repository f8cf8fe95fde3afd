//! Combines the policies' votes into a verdict, and keeps the score.

use super::policy::{Origin, Role, TopPolicy, Trace};
use super::settings::Settings;
use super::sketch::Sketch;
use super::summary::Summary;
use super::survey::Survey;
use super::verdict::{Fate, Verdict};
use crate::Timestamp;
use crate::hash::Seed;
use crate::otlp::{Arena, Span, TraceId, Value};
use crate::processors::{Decision, Shared};
use crate::report::Counters;

/// The share of traces whose survival the report follows.
const SLOWEST_SHARE: f64 = 0.05;

pub struct Judge {
    pub id: String,
    pub policies: Vec<TopPolicy>,
    pub survey: Survey,
    pub first_arrival: Option<Timestamp>,
    pub decided: u64,
    pub kept: u64,
    pub vetoed: u64,
    decided_bytes: u64,
    durations: Sketch,
    kept_durations: Sketch,
    /// Counts the groups of spans that share a resource and a scope.
    group: u32,
    /// The policies that matched in the last judgement.
    matches: Vec<usize>,
    first_match: bool,
    pub dry_run: bool,
    record_policy: bool,
}

impl Judge {
    pub fn new(id: &str, policies: Vec<TopPolicy>, settings: &Settings, seed: Seed) -> Self {
        Self {
            id: id.to_owned(),
            policies,
            survey: Survey::new(seed),
            first_arrival: None,
            decided: 0,
            kept: 0,
            vetoed: 0,
            decided_bytes: 0,
            durations: Sketch::default(),
            kept_durations: Sketch::default(),
            group: 0,
            matches: Vec::new(),
            first_match: settings.first_match,
            dry_run: settings.dry_run,
            record_policy: settings.record_policy,
        }
    }

    pub fn enter(&mut self, origin: &Origin<'_, '_>) {
        self.group = self.group.wrapping_add(1);
        self.survey.enter(origin);
        self.policies.iter_mut().for_each(|top| top.policy.rule.enter(origin));
    }

    pub fn see(
        &mut self,
        span: &mut Span<'_>,
        origin: &Origin<'_, '_>,
        summary: &mut Summary,
        now: Timestamp,
    ) {
        self.first_arrival.get_or_insert(now);
        self.survey.see(span, origin);
        summary.add(span, self.group, origin.bytes);
        self.policies.iter_mut().for_each(|top| top.policy.rule.see(span, origin, summary));
    }

    /// `drop` policies come first, and a veto is final. Otherwise one match is enough.
    pub fn judge(&mut self, id: TraceId, summary: &Summary, due: Timestamp) -> Verdict {
        let trace = Trace { id, summary, due };
        self.matches.clear();
        let mut verdict = Verdict::default();
        for role in [Role::Drop, Role::Keep] {
            for (index, top) in self.policies.iter_mut().enumerate().filter(|(_, top)| top.role == role) {
                let matches = match (verdict.fate, verdict.policy) {
                    (Fate::Vetoed, Some(veto)) if role == Role::Keep => top.overrule(&trace, veto),
                    // It spends no budget, and still counts, so that it is not taken for broken.
                    (Fate::Kept, _) if self.first_match => top.policy.observe(&trace),
                    _ => top.policy.admits(&trace),
                };
                if matches {
                    self.matches.push(index);
                    verdict = top.vote(index, verdict);
                }
            }
        }
        verdict
    }

    /// A late part follows its trace, unless it earns a keep that the trace did not.
    ///
    /// It has to match on its own. It must also make the whole trace match for the first time: or a
    /// span would slip past a negation that its trace failed, or retry a budget that refused it.
    pub fn judge_late(
        &mut self,
        id: TraceId,
        late: &Summary,
        trace: &mut Summary,
        before: Verdict,
        due: Timestamp,
    ) -> Verdict {
        let mut whole = trace.joined(late);
        let [alone, earlier, together] = [late, trace, &whole].map(|summary| Trace { id, summary, due });
        self.matches.clear();
        let mut verdict = before;
        for role in [Role::Drop, Role::Keep] {
            for (index, top) in self.policies.iter_mut().enumerate().filter(|(_, top)| top.role == role) {
                let is_news = top.policy.rule.holds(&together) && !top.policy.rule.holds(&earlier);
                let matches = match (verdict.fate, role) {
                    (Fate::Vetoed, _) => false,
                    (Fate::NotKept, Role::Keep) => is_news && top.policy.rule.admits(&alone),
                    _ => is_news,
                };
                if matches {
                    top.policy.match_late();
                    self.matches.push(index);
                    if before.fate == Fate::NotKept {
                        verdict = top.vote(index, verdict);
                    }
                }
            }
        }
        // A span that is kept alone leaves its trace as it was, so that the next one can be too.
        if before.fate == Fate::Kept || verdict.fate == Fate::NotKept {
            whole.forget_tallies();
            *trace = whole;
        }
        verdict
    }

    /// Whether a policy that counts would keep or veto the trace.
    pub fn would_settle(&self, id: TraceId, summary: &Summary) -> bool {
        let trace = Trace { id, summary, due: Timestamp::default() };
        self.policies.iter().any(|top| !top.shadow && top.policy.rule.holds(&trace))
    }

    /// For a trace in which no batch matched any policy.
    pub fn expire(&mut self) -> Verdict {
        for top in &mut self.policies {
            top.policy.score(false);
        }
        self.discard(Fate::NotKept)
    }

    pub fn discard(&mut self, fate: Fate) -> Verdict {
        self.matches.clear();
        Verdict { fate, ..Verdict::default() }
    }

    /// PipelineCounts the verdict just given.
    pub fn record(&mut self, id: TraceId, summary: &Summary, verdict: Verdict, shared: &mut Shared) {
        self.decided += 1;
        self.durations.add(summary.seconds());
        self.record_part(id, summary, Verdict::default(), verdict, shared);
    }

    /// PipelineCounts the verdict just given on one part of a trace, whose verdict until now was `before`.
    pub fn record_part(
        &mut self,
        id: TraceId,
        summary: &Summary,
        before: Verdict,
        verdict: Verdict,
        shared: &mut Shared,
    ) {
        self.decided_bytes += u64::from(summary.bytes);
        let kept = verdict.fate == Fate::Kept;
        if before.fate != verdict.fate {
            self.kept += u64::from(kept);
            self.vetoed += u64::from(!kept);
            if kept {
                self.kept_durations.add(summary.seconds());
            }
        }
        let matches = || self.matches.iter().filter_map(|&index| self.policies.get(index));
        let keepers =
            matches().filter(|top| top.decides(Role::Keep)).count() + usize::from(before.fate == Fate::Kept);
        if let Some(decisions) = &mut shared.decisions {
            decisions.push(Decision {
                trace_id: id,
                matched: matches().map(|top| top.policy.name.clone()).collect(),
            });
        }
        for (index, top) in self.policies.iter_mut().enumerate() {
            top.credit(self.matches.contains(&index), keepers, summary.bytes);
        }
    }

    pub fn passes(&self, verdict: Verdict) -> bool {
        verdict.fate == Fate::Kept || self.dry_run
    }

    pub fn tag<'a>(&self, span: &mut Span<'a>, verdict: Verdict, arena: &'a Arena) {
        if self.dry_run {
            span.attributes.set("tailsampling.decision", Value::from(verdict.fate.name()));
        }
        if (self.dry_run || self.record_policy)
            && let Some(top) = verdict.policy.and_then(|index| self.policies.get(usize::from(index)))
        {
            span.attributes.set("tailsampling.policy", arena.string(&top.policy.name));
            if let Some(sub) =
                verdict.sub_policy.and_then(|index| top.policy.rule.shares().get(usize::from(index)))
            {
                span.attributes.set("tailsampling.composite_policy", arena.string(&sub.policy.name));
            }
        }
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add("traces_decided_total", &[], self.decided);
        counters.add("traces_kept_total", &[], self.kept);
        counters.add("traces_vetoed_total", &[], self.vetoed);
        counters.add("traces_decided_bytes_total", &[], self.decided_bytes);
        let slowest = (self.durations.total() * SLOWEST_SHARE).round();
        counters.add_real("traces_slowest", &[], slowest);
        counters.add_real(
            "traces_slowest_kept",
            &[],
            self.durations.largest_in(slowest, &self.kept_durations).round(),
        );
        counters.add("sampler_dry_run", &[], self.dry_run.into());
        self.policies.iter().for_each(|top| top.count(counters));
    }
}
