//! Hands each batch, and each trace once it is whole, to the parts that answer the questions.

use serde::Serialize;

use super::first_token::{FirstToken, Waits};
use super::headlines::{self, Headline};
use super::histograms::{Histogram, Histograms, MAX_SERIES};
use super::lens::Lens;
use super::loops::{Loops, ToolLoop};
use super::names::Sender;
use super::outline::Outline;
use super::soundness::{Flaws, Soundness};
use super::startup::{MAX_STARTUPS, Startup};
use super::traces::{OpenTraces, Summary, Top};
use super::tree::Place;
use super::usage::{Spending, Usage};
use crate::otlp::{Arena, Batch};
use crate::wording::counted;
use crate::{ConfigError, Options, Signal, Warning};

pub struct Analysis {
    lens: Lens,
    open: OpenTraces,
    input: Input,
    waits: Waits,
    startups: Top<Startup, MAX_STARTUPS>,
    histograms: Histograms,
    spending: Spending,
    loops: Loops,
    flaws: Flaws,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Input {
    pub spans: u64,
    traces: u64,
    data_points: u64,
    pub log_records: u64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Answers {
    pub input: Input,
    headlines: Vec<Headline>,
    pub first_token: FirstToken,
    /// The longest first.
    pub startup: Vec<Startup>,
    pub histograms: Vec<Histogram>,
    pub usage: Usage,
    /// The longest first.
    pub tool_loops: Vec<ToolLoop>,
    pub tool_loop_count: u64,
    pub soundness: Soundness,
    pub warnings: Vec<Warning>,
}

impl Analysis {
    pub fn new(config: &str, options: &Options, slow_seconds: f64) -> Result<Self, ConfigError> {
        Ok(Self {
            lens: Lens::for_analysis(config, options)?,
            open: OpenTraces::new(options.seed),
            input: Input::default(),
            waits: Waits::new(slow_seconds),
            startups: Top::default(),
            histograms: Histograms::default(),
            spending: Spending::default(),
            loops: Loops::default(),
            flaws: Flaws::default(),
        })
    }

    pub fn add(&mut self, batch: Batch<'_>) {
        *match batch.signal() {
            Signal::Traces => &mut self.input.spans,
            Signal::Metrics => &mut self.input.data_points,
            Signal::Logs => &mut self.input.log_records,
        } += batch.count();
        self.flaws.add_batch(&batch);
        // `genai` would give each of an engine's histograms a twin under the standard name.
        if let Batch::Metrics(metrics) = &batch {
            return self.histograms.add(metrics);
        }

        let arena = Arena::default();
        let mut batch = batch;
        self.lens.apply(&mut batch, &arena);
        let Batch::Traces(groups) = &mut batch else { return };
        for group in &mut groups.resources {
            let sender = Sender::of(&group.resource.attributes);
            for scope in &mut group.scopes {
                for span in &mut scope.items {
                    self.open.add(span.trace_id, Place::of(span), Outline::of(span, &scope.scope, &sender));
                }
            }
        }
    }

    /// Takes the oldest traces to be whole, until no more than `most_spans` are left open.
    pub fn close_beyond(&mut self, most_spans: usize, mut closed: impl FnMut(Summary)) {
        while let Some(trace) = self.open.close_beyond(most_spans) {
            let Some(summary) = trace.summary() else { continue };
            self.input.traces += 1;
            self.waits.add(&trace);
            if let Some(startup) = Startup::of(&trace) {
                self.startups.offer(startup, |startup| startup.seconds);
            }
            self.spending.add(&trace, &summary);
            self.loops.add(&trace);
            self.flaws.add_trace(&trace);
            closed(summary);
        }
    }

    pub fn finish(mut self, closed: impl FnMut(Summary)) -> Answers {
        self.close_beyond(0, closed);
        let report = self.lens.report();
        let soundness = self.flaws.finish(&report);
        let mut warnings = report.warnings;
        if self.histograms.left_out > 0 {
            let points = counted(self.histograms.left_out, "point");
            let message =
                format!("only the first {MAX_SERIES} histogram series are shown, without {points} of others");
            warnings.push(Warning::new("series_limit", "histograms", message));
        }
        let mut answers = Answers {
            input: self.input,
            headlines: Vec::new(),
            first_token: self.waits.finish(),
            startup: self.startups.into_vec(),
            histograms: self.histograms.finish(),
            usage: self.spending.finish(),
            tool_loops: self.loops.longest.into_vec(),
            tool_loop_count: self.loops.count,
            soundness,
            warnings,
        };
        answers.headlines = headlines::of(&answers);
        answers
    }
}
