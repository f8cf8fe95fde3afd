//! Notices a policy or a sampler that keeps nothing, or everything, and does not cry wolf.

use std::time::Duration;

use super::judge::Judge;
use super::policy::{Cause, Inquiry, Policy, Reason, Role, TopPolicy, Why};
use crate::processors::Diagnosis;
use crate::wording::{counted, quoted};
use crate::{Severity, Warning};

/// A live stream is judged after this many traces, or this long.
const ENOUGH_TRACES: u64 = 100;
const ENOUGH_TIME: Duration = Duration::from_secs(60);

/// A policy has gone quiet when, after this many matches, it has missed this many times as many
/// traces in a row as it ever had before. Bursts of slow requests have long gaps, so they never do.
const STEADY_MATCHES: u64 = 20;
const QUIET_FACTOR: u64 = 10;

pub fn diagnose(judge: &Judge, diagnosis: &mut Diagnosis<'_>) {
    let watched = judge.first_arrival.map(|first| diagnosis.now.since(first)).unwrap_or_default();
    let has_seen_enough = diagnosis.at_end || judge.decided >= ENOUGH_TRACES || watched >= ENOUGH_TIME;
    if judge.decided == 0 || !has_seen_enough {
        return;
    }
    let watch = Watch { judge, at_end: diagnosis.at_end };
    let mut keeper_is_broken = false;
    for top in &judge.policies {
        let warning = watch.never_matched(top).or_else(|| watch.went_quiet(top));
        keeper_is_broken |=
            top.decides(Role::Keep) && warning.as_ref().is_some_and(|w| w.severity == Severity::Warning);
        diagnosis.warnings.extend(warning.into_iter().chain(watch.shares(top)).chain(no_veto(top)));
        top.policy.rule.diagnose(&top.policy.name, &judge.survey, diagnosis.warnings);
    }
    diagnosis.warnings.extend(watch.nothing_kept(keeper_is_broken).or_else(|| watch.keeps_everything()));
}

struct Watch<'j> {
    judge: &'j Judge,
    at_end: bool,
}

impl Watch<'_> {
    fn explain(&self, policy: &Policy) -> Option<Reason> {
        let inquiry =
            Inquiry { survey: &self.judge.survey, traces: policy.misses, matched_before: policy.matched > 0 };
        match policy.rule.explain(&inquiry) {
            Why::Because(reason) => Some(reason),
            Why::SpansMatched if self.at_end => Some(Reason::new(
                Cause::NoSuchValue,
                "spans matched, but in traces that were decided without them or dropped",
                "see the sampler's other warnings",
            )),
            // A trace that is still waiting will match.
            Why::SpansMatched | Why::TooEarly => None,
        }
    }

    fn never_matched(&self, top: &TopPolicy) -> Option<Warning> {
        let policy = &top.policy;
        if policy.matched > 0 || policy.evaluated == 0 {
            return None;
        }
        let reason = match top.overruled {
            Some((count, veto)) => {
                let veto = quoted(&self.judge.policies.get(usize::from(veto))?.policy.name);
                let evidence =
                    format!("it matched {}, and drop policy {veto} vetoed them", counted(count, "trace"));
                Reason::new(
                    Cause::Vetoed,
                    evidence,
                    format!("narrow {veto}: a drop outranks every other policy"),
                )
            }
            None => self.explain(policy)?,
        };
        let verb = match (top.role, top.shadow) {
            (Role::Keep, false) => "kept",
            (Role::Keep, true) => "would have kept",
            (Role::Drop, false) => "dropped",
            (Role::Drop, true) => "would have dropped",
        };
        let message =
            format!("policy {} {verb} 0 of {}", quoted(&policy.name), counted(policy.evaluated, "trace"));
        Some(self.warning("zero_kept", policy, message, reason))
    }

    /// A `composite` can keep plenty while one of its sub-policies keeps nothing.
    fn shares(&self, top: &TopPolicy) -> impl Iterator<Item = Warning> {
        let starved =
            top.policy.rule.shares().iter().filter(|share| share.kept == 0 && top.policy.matched > 0);
        starved.filter_map(|share| {
            let reason = share
                .refusal()
                .or_else(|| (share.policy.evaluated > 0).then(|| self.explain(&share.policy))?)?;
            let (name, within) = (quoted(&share.policy.name), quoted(&top.policy.name));
            let message =
                format!("policy {name} of {within} kept 0 of {}", counted(share.policy.evaluated, "trace"));
            Some(self.warning("zero_kept", &share.policy, message, reason))
        })
    }

    fn went_quiet(&self, top: &TopPolicy) -> Option<Warning> {
        let policy = &top.policy;
        let is_quiet =
            policy.misses >= ENOUGH_TRACES.max(QUIET_FACTOR.saturating_mul(policy.most_misses + 1));
        let reason = (policy.matched >= STEADY_MATCHES && is_quiet).then(|| self.explain(policy))??;
        let message = format!(
            "policy {} has matched none of the last {} traces, after {} of the {} before",
            quoted(&policy.name),
            policy.misses,
            policy.matched,
            policy.evaluated - policy.misses,
        );
        Some(self.warning("went_quiet", policy, message, reason))
    }

    fn warning(&self, code: &str, policy: &Policy, message: String, reason: Reason) -> Warning {
        // A rare event that a policy has matched, only to lose it, was no rare event.
        let lost = matches!(reason.cause, Cause::NoBudget | Cause::Vetoed);
        let is_rare = policy.expect_rare.unwrap_or_else(|| !lost && policy.rule.is_rare(&self.judge.survey));
        let severity = if is_rare { Severity::Note } else { Severity::Warning };
        let warning = Warning { severity, ..Warning::new(code, &policy.name, message) };
        warning.cause(reason.cause.name()).evidence(reason.evidence).help(reason.help)
    }

    /// Only a note where every policy waits for a rare event, or has had too few traces to tell.
    fn nothing_kept(&self, keeper_is_broken: bool) -> Option<Warning> {
        let Judge { id, kept: 0, decided, vetoed, dry_run, .. } = self.judge else { return None };
        let keepers = || self.judge.policies.iter().filter(|top| top.decides(Role::Keep));
        let (evidence, help, is_warning) = if keepers().next().is_none() {
            (
                "it has no policy that can keep a trace".to_owned(),
                "add one, such as always_sample: drop and shadow policies keep nothing",
                true,
            )
        } else if vetoed == decided {
            (
                "every trace was dropped before any policy could keep it".to_owned(),
                "narrow the drop policies, or raise maximum_trace_size_bytes",
                true,
            )
        } else if keepers().any(|top| top.policy.matched > 0) {
            ("only late spans matched a policy".to_owned(), "raise decision_wait", true)
        } else if keeper_is_broken || self.at_end {
            let names: Vec<_> = keepers().take(10).map(|top| quoted(&top.policy.name)).collect();
            (
                format!("none of its policies matched: {}", names.join(", ")),
                "a probabilistic policy beside them keeps a baseline",
                keeper_is_broken,
            )
        } else {
            return None;
        };
        let verb = if *dry_run { "would have kept" } else { "kept" };
        let message = format!("sampler {} {verb} 0 of {}", quoted(id), counted(*decided, "trace"));
        let severity = if is_warning { Severity::Warning } else { Severity::Note };
        Some(Warning { severity, ..Warning::new("nothing_kept", id, message) }.evidence(evidence).help(help))
    }

    fn keeps_everything(&self) -> Option<Warning> {
        let Judge { id, decided, kept, policies, .. } = self.judge;
        if kept < decided || *decided < ENOUGH_TRACES {
            return None;
        }
        let keepers = || policies.iter().filter(|top| top.decides(Role::Keep));
        let widest = keepers().reduce(|a, b| if b.policy.matched > a.policy.matched { b } else { a })?;
        let is_meant = keepers().all(|top| top.policy.rule.is_meant_to_match_all());
        let severity = if is_meant { Severity::Note } else { Severity::Warning };
        let message = format!("sampler {} kept all {decided} traces", quoted(id));
        let evidence = format!("policy {} matched {}", quoted(&widest.policy.name), widest.policy.matched);
        let help = "one match keeps a trace; narrow that policy, or put it in an `and` with another";
        Some(
            Warning { severity, ..Warning::new("keeps_everything", id, message) }
                .evidence(evidence)
                .help(help),
        )
    }
}

/// `invert_match` was once a veto, and old configs still count on that.
fn no_veto(top: &TopPolicy) -> Option<Warning> {
    (top.outvoted > 0 && top.policy.rule.is_inverted() && top.decides(Role::Keep)).then(|| {
        let (name, traces) = (quoted(&top.policy.name), counted(top.outvoted, "trace"));
        Warning::new(
            "no_veto",
            &top.policy.name,
            format!("other policies kept {traces} that policy {name} leaves out"),
        )
        .evidence("invert_match is one vote among others; it does not exclude a trace")
        .help("to exclude traces, put this policy, without invert_match, in a policy of type drop")
    })
}
