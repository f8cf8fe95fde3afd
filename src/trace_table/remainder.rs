//! What is left when a span's counts and those of the calls beneath it do not add up.

use super::TraceTable;
use super::call::{Call, CallId};
use super::trace::TraceRecord;
use crate::otlp::{TokenCounts, TraceId};

/// A sum over more calls is not checked.
const MAX_PARTS: usize = 4096;

impl TraceTable {
    /// The tokens of a sum that was left uncounted for its calls' sake, and that those calls do not have.
    pub fn remainder_of_sum(&self, trace_id: TraceId, sum: CallId) -> Option<TokenCounts> {
        let sum = self.calls.get(sum)?;
        let parts = self.tokens_during(self.get(trace_id)?, sum)?;
        // One count alone shows nothing: libraries differ on cached input, and on thinking.
        Some(sum.tokens.minus(parts)).filter(|rest| rest.input > 0 && rest.output > 0)
    }

    /// The tokens of a call that was taken for a part of the call above it, if the other parts never came.
    pub fn stray_part(&self, part: CallId) -> Option<TokenCounts> {
        let part = self.calls.get(part).filter(|part| !part.tokens.is_zero())?;
        let whole = self.calls.get(part.sum()?)?;
        (whole.is_model_call && whole.unmatched.input > 0 && whole.unmatched.output > 0)
            .then_some(part.tokens)
    }

    fn tokens_during(&self, trace: &TraceRecord, sum: &Call) -> Option<TokenCounts> {
        let nearby = trace.calls_during(sum.period);
        let all = nearby.iter().chain(trace.latest_sums());
        let mut ids: Vec<_> = (nearby.len() <= MAX_PARTS).then(|| all.map(|own| own.call).collect())?;
        ids.sort_unstable();
        ids.dedup();
        let parts =
            ids.into_iter().filter_map(|id| self.calls.get(id)).filter(|call| !call.is_sum_of_counted());
        Some(parts.fold(TokenCounts::default(), |total, call| total.plus(call.tokens)))
    }
}
