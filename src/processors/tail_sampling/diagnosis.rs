//! Notices a policy or a sampler that keeps nothing, or everything, without false alarms.

use std::time::Duration;

use super::evaluator::Evaluator;
use super::policy::{Effect, Inquiry, ListedPolicy, MissCause, MissReason, NamedPolicy, Why};
use crate::processors::Diagnosis;
use crate::wording::{counted, quoted};
use crate::{Severity, Warning};

/// A live stream is diagnosed after this many traces, or this long.
const ENOUGH_TRACES: u64 = 100;
const ENOUGH_TIME: Duration = Duration::from_secs(60);

/// A policy has gone quiet when, after this many matches, it has missed this many times as many
/// traces in a row as it ever had before. Bursts of slow requests have long gaps, so they never do.
const STEADY_MATCHES: u64 = 20;
const QUIET_FACTOR: u64 = 10;

/// `cut` is the number of traces that were discarded before all their spans had come.
pub fn diagnose(evaluator: &Evaluator, cut: u64, diagnosis: &mut Diagnosis<'_>) {
    let watched = evaluator.first_arrival.map(|first| diagnosis.now.since(first)).unwrap_or_default();
    let has_seen_enough = diagnosis.at_end || evaluator.decided >= ENOUGH_TRACES || watched >= ENOUGH_TIME;
    if evaluator.decided == 0 || !has_seen_enough {
        return;
    }
    let sampler = SamplerDiagnosis { evaluator, cut, at_end: diagnosis.at_end };
    let mut keeper_is_broken = false;
    for listed in &evaluator.policies {
        let warning = sampler.never_matched(listed).or_else(|| sampler.went_quiet(listed));
        keeper_is_broken |=
            listed.decides(Effect::Keep) && warning.as_ref().is_some_and(|w| w.severity == Severity::Warning);
        diagnosis.warnings.extend(
            warning
                .into_iter()
                .chain(sampler.starved(listed))
                .chain(no_veto(listed))
                .chain(weight_unknown(listed)),
        );
        listed
            .named
            .for_each(&mut |policy| policy.diagnose(&listed.named.name, &evaluator.seen, diagnosis.warnings));
    }
    diagnosis.warnings.extend(sampler.nothing_kept(keeper_is_broken).or_else(|| sampler.keeps_everything()));
}

struct SamplerDiagnosis<'j> {
    evaluator: &'j Evaluator,
    cut: u64,
    at_end: bool,
}

impl SamplerDiagnosis<'_> {
    fn explain(&self, named: &NamedPolicy) -> Option<MissReason> {
        let inquiry =
            Inquiry { seen: &self.evaluator.seen, traces: named.misses, matched_before: named.matched > 0 };
        match named.policy.explain(&inquiry) {
            // What a trace adds up to is too low if the trace was cut.
            Why::Because(reason @ MissReason { cause: MissCause::OutOfRange, .. }) if self.cut > 0 => {
                let cut = counted(self.cut, "trace");
                let help = format!("the waits cut {cut}, so policies saw only a part; see late_spans first");
                Some(MissReason { help, ..reason })
            }
            Why::Because(reason) => Some(reason),
            Why::SpansMatched if self.at_end => Some(MissReason::new(
                MissCause::NoSuchValue,
                "spans matched, but in traces that were decided without them or dropped",
                "see the sampler's other warnings",
            )),
            // A trace that is still waiting will match.
            Why::SpansMatched | Why::TooEarly => None,
        }
    }

    fn never_matched(&self, listed: &ListedPolicy) -> Option<Warning> {
        let named = &listed.named;
        if named.matched > 0 || named.evaluated == 0 {
            return None;
        }
        let reason = match listed.overruled {
            Some((count, veto)) => {
                let veto = quoted(&self.evaluator.policies.get(usize::from(veto))?.named.name);
                let evidence =
                    format!("it matched {}, and drop policy {veto} vetoed them", counted(count, "trace"));
                MissReason::new(
                    MissCause::Vetoed,
                    evidence,
                    format!("narrow {veto}: a drop outranks every other policy"),
                )
            }
            None => self.explain(named)?,
        };
        let verb = match (listed.effect, listed.shadow) {
            (Effect::Keep, false) => "kept",
            (Effect::Keep, true) => "would have kept",
            (Effect::Drop, false) => "dropped",
            (Effect::Drop, true) => "would have dropped",
        };
        let message =
            format!("policy {} {verb} 0 of {}", quoted(&named.name), counted(named.evaluated, "trace"));
        Some(self.warning("zero_kept", named, message, reason))
    }

    /// A `composite` can keep plenty while one of its sub-policies keeps nothing.
    fn starved(&self, listed: &ListedPolicy) -> impl Iterator<Item = Warning> {
        listed.named.policy.starved().into_iter().filter(|_| listed.named.matched > 0).filter_map(
            |(sub, refusal)| {
                let reason = refusal.or_else(|| (sub.evaluated > 0).then(|| self.explain(sub))?)?;
                let (name, within) = (quoted(&sub.name), quoted(&listed.named.name));
                let message =
                    format!("policy {name} of {within} kept 0 of {}", counted(sub.evaluated, "trace"));
                Some(self.warning("zero_kept", sub, message, reason))
            },
        )
    }

    fn went_quiet(&self, listed: &ListedPolicy) -> Option<Warning> {
        let named = &listed.named;
        let is_quiet = named.misses >= ENOUGH_TRACES.max(QUIET_FACTOR.saturating_mul(named.most_misses + 1));
        let reason = (named.matched >= STEADY_MATCHES && is_quiet).then(|| self.explain(named))??;
        let message = format!(
            "policy {} has matched none of the last {} traces, after {} of the {} before",
            quoted(&named.name),
            named.misses,
            named.matched,
            named.evaluated - named.misses,
        );
        Some(self.warning("went_quiet", named, message, reason))
    }

    fn warning(&self, code: &str, named: &NamedPolicy, message: String, reason: MissReason) -> Warning {
        // A rare event that a policy has matched, only to lose it, was no rare event.
        let lost = matches!(reason.cause, MissCause::NoBudget | MissCause::Vetoed);
        let is_rare =
            named.expect_rare.unwrap_or_else(|| !lost && named.policy.is_rare(&self.evaluator.seen));
        let severity = if is_rare { Severity::Note } else { Severity::Warning };
        let warning = Warning { severity, ..Warning::new(code, &named.name, message) };
        warning.cause(reason.cause.name()).evidence(reason.evidence).help(reason.help)
    }

    /// Only a note where every policy waits for a rare event, or has had too few traces to tell.
    fn nothing_kept(&self, keeper_is_broken: bool) -> Option<Warning> {
        let Evaluator { id, kept: 0, decided, dropped, dry_run, .. } = self.evaluator else { return None };
        let keepers = || self.evaluator.policies.iter().filter(|listed| listed.decides(Effect::Keep));
        let (evidence, help, is_warning) = if keepers().next().is_none() {
            (
                "it has no policy that can keep a trace".to_owned(),
                "add one, such as always_sample: drop and shadow policies keep nothing",
                true,
            )
        } else if dropped == decided {
            (
                "every trace was dropped before any policy could keep it".to_owned(),
                "narrow the drop policies, or raise maximum_trace_size_bytes",
                true,
            )
        } else if keepers().any(|listed| listed.named.matched > 0) {
            ("only late spans matched a policy".to_owned(), "raise the wait that late_spans names", true)
        } else if keeper_is_broken || self.at_end {
            let names: Vec<_> = keepers().take(10).map(|listed| quoted(&listed.named.name)).collect();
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
        let Evaluator { id, decided, kept, policies, .. } = self.evaluator;
        if kept < decided || *decided < ENOUGH_TRACES {
            return None;
        }
        let keepers = || policies.iter().filter(|listed| listed.decides(Effect::Keep));
        let widest = keepers().reduce(|a, b| if b.named.matched > a.named.matched { b } else { a })?;
        let is_meant = keepers().all(|listed| listed.named.policy.is_meant_to_match_all());
        let severity = if is_meant { Severity::Note } else { Severity::Warning };
        let message = format!("sampler {} kept all {decided} traces", quoted(id));
        let evidence = format!("policy {} matched {}", quoted(&widest.named.name), widest.named.matched);
        let help = "one match keeps a trace; narrow that policy, or put it in an `and` with another";
        Some(
            Warning { severity, ..Warning::new("keeps_everything", id, message) }
                .evidence(evidence)
                .help(help),
        )
    }
}

/// `invert_match` was once a veto, and old configs still count on that.
fn no_veto(listed: &ListedPolicy) -> Option<Warning> {
    (listed.outvoted > 0 && listed.named.policy.is_inverted() && listed.decides(Effect::Keep)).then(|| {
        let (name, traces) = (quoted(&listed.named.name), counted(listed.outvoted, "trace"));
        Warning::new(
            "no_veto",
            &listed.named.name,
            format!("other policies kept {traces} that policy {name} leaves out"),
        )
        .evidence("invert_match is one vote among others; it does not exclude a trace")
        .help("to exclude traces, put this policy, without invert_match, in a policy of type drop")
    })
}

fn weight_unknown(listed: &ListedPolicy) -> Option<Warning> {
    (listed.unweighted > 0).then(|| {
        let (name, traces) = (quoted(&listed.named.name), counted(listed.unweighted, "kept trace"));
        Warning::note("weight_unknown", &listed.named.name, format!("policy {name} leaves {traces} without a weight"))
            .evidence("their probability is unknown, so counts made from kept traces will be wrong")
            .help("adaptive holds a budget with true weights; probabilistic gives them too, with one hash_salt and outside not and drop")
    })
}
