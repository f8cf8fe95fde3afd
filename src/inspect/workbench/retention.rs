//! What a config keeps. Shares are counted in its output, so they hold for any samplers and filters.

use serde::Serialize;

use super::counters::{self, CutTraces, GroupRate, PolicyRow, Volume};
use super::input::batches;
use super::trial::{ConfigRun, SampledTrace};
use crate::processors::ContentAudit;
use crate::{Request, Warning};

/// As many as a plot can show, and draw again at each key press.
const MAX_POINTS: usize = 2000;
/// One trace in this many is among the slowest 5%.
const SLOWEST_ONE_IN: usize = 20;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TraceRetention<'a> {
    traces: KeptCount,
    slowest: KeptCount,
    slow_first_token: KeptCount,
    errors: KeptCount,
    spans: KeptCount,
    volumes: Vec<Volume>,
    /// The items of the output that hold prompts, other content or credentials.
    items_with_content: u64,
    policies: Vec<PolicyRow<'a>>,
    group_rates: Vec<GroupRate<'a>>,
    warnings: &'a [Warning],
    /// Why the output cannot be downloaded.
    omission: Option<&'a Warning>,
    cut_traces: Option<CutTraces<'a>>,
    /// Traces that were kept only because another turn of their conversation was.
    kept_together: f64,
    /// All traces, or a selection if there are too many to draw.
    points: Vec<SampledTrace<'a>>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct KeptCount {
    all: u64,
    kept: u64,
    /// Those of `kept` that have lost some spans.
    in_part: u64,
}

impl<'a> TraceRetention<'a> {
    pub fn of(run: ConfigRun<'a>, slow_seconds: f64) -> Self {
        let mut traces: Vec<_> = run.all_traces().collect();
        traces.sort_by(|a, b| b.summary.seconds.total_cmp(&a.summary.seconds));
        let (report, output) = (&run.trial.report, &run.trial.output);
        Self {
            traces: KeptCount::of(traces.iter()),
            slowest: KeptCount::of(traces.iter().take(traces.len().div_ceil(SLOWEST_ONE_IN))),
            slow_first_token: KeptCount::of(
                traces.iter().filter(|t| t.summary.first_token > Some(slow_seconds)),
            ),
            errors: KeptCount::of(traces.iter().filter(|trace| trace.summary.error)),
            spans: KeptCount {
                all: run.input.contents().spans,
                kept: report.total("spans_emitted_total") as u64,
                in_part: 0,
            },
            volumes: counters::volumes(report),
            items_with_content: items_with_content(output),
            policies: counters::policies(report),
            group_rates: counters::group_rates(report),
            warnings: &report.warnings,
            omission: run.trial.omission(),
            cut_traces: counters::cut_traces(report),
            kept_together: report.total("traces_kept_together_total"),
            // Evenly by duration, from the longest, so that the tail stays in the picture.
            points: traces.iter().step_by(traces.len().div_ceil(MAX_POINTS).max(1)).copied().collect(),
        }
    }
}

impl KeptCount {
    fn of<'t>(traces: impl Iterator<Item = &'t SampledTrace<'t>>) -> Self {
        let mut share = Self::default();
        for trace in traces {
            share.all += 1;
            share.kept += u64::from(trace.kept_spans > 0);
            share.in_part += u64::from((1..trace.summary.spans).contains(&trace.kept_spans));
        }
        share
    }
}

fn items_with_content(output: &[Request]) -> u64 {
    let mut audit = ContentAudit::default();
    batches(output).for_each(|batch| audit.add(&batch));
    audit.finish().items_with_content
}
