//! What is measured. A case gives its figures as JSON, with a `ratio` where it has another side.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use spansieve::{Encoding, Request, Signal};
use spansieve_cli::{Native, Running};
use spansieve_host::Component;

use crate::programs::{Job, figure, output_of};
use crate::timing::{cpu_seconds, create, discard, feed, median, median_of, time};
use crate::workload::{self, Stream, bytes};
use crate::{COMPONENT, outputs};

/// It keeps a fifth of the recording's requests.
const LATENCY_POLICY: &str = "policies: [{name: slow, type: latency, latency: {threshold_ms: 10000}}]";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Case {
    /// examples/configs/vllm.yaml without sampling, protobuf in and out
    Rename,
    /// The same with tail sampling, one span a trace
    Tail,
    /// The same, 20 spans a trace
    #[value(name = "tail_20")]
    Tail20,
    /// rename, with JSON in and out
    Json,
    /// Memory for each waiting span
    HeldMemory,
    /// tail, in one Collector binary, against its stock processors
    InCollector,
    /// rename, likewise
    RenameInCollector,
    /// rename in Envoy, against Envoy without the filter
    Envoy,
    /// genai on the SDK recordings' spans, against the Collector's decoding and encoding alone
    Genai,
    /// The default pipeline on the SDK recordings
    DefaultPipeline,
    /// genai_redact masking prose
    Masking,
    /// Memory and decision cost with a million spans waiting (at the default size), and with a tenth
    Million,
    /// Time and memory on a steady stream, and on one ten times as long
    TenTimes,
    /// Peak memory on a steady stream, with and without a few runs that last as long as it does
    LongRuns,
    /// Time a span with 200 policies that match, and with 2,000
    ManyPolicies,
    /// Module sizes, start-up time, and what loading the price table costs
    Startup,
    /// The inspector in Chromium: loading 100 MB, and showing an edit
    Inspector,
}

pub struct Bench {
    pub component: Component,
    pub spans: usize,
    pub runs: usize,
    pub alone: bool,
}

impl Case {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The least ratio that we promise.
    pub fn target(self) -> Option<f64> {
        match self {
            Self::Rename => Some(4.0),
            Self::Tail => Some(12.0),
            Self::Json => Some(1.2),
            Self::HeldMemory => Some(6.0),
            Self::InCollector => Some(1.5),
            _ => None,
        }
    }

    pub fn needs_host(self) -> bool {
        matches!(self, Self::InCollector | Self::RenameInCollector | Self::Envoy | Self::Inspector)
    }

    pub fn run(self, bench: &Bench) -> Result<Value> {
        let stream = Stream::of(bench.spans);
        let (rename, tail) = (rename_config()?, tail_config(&hold_all(bench.spans))?);
        let in_host = |host, config| Job::new(config, &stream.requests()?)?.time_host(host, bench.runs);
        match self {
            Self::Rename => bench.against_peer(&rename, &stream),
            Self::Tail => bench.against_peer(&tail, &stream),
            Self::Tail20 => bench.against_peer(&tail, &Stream { spans_a_trace: 20, ..stream }),
            Self::Json => bench.against_peer(&rename, &Stream { encoding: Encoding::Json, ..stream }),
            Self::HeldMemory => bench.held_memory(&tail, &stream),
            Self::InCollector => in_host("collector", &tail),
            Self::RenameInCollector => in_host("collector", &rename),
            Self::Envoy => in_host("envoy", &rename),
            Self::Genai => bench.genai(),
            Self::DefaultPipeline => bench.throughput("", &workload::sdk_recordings(bench.sdk_rounds())?),
            Self::Masking => bench.masking(),
            Self::Million => bench.million(),
            Self::TenTimes => bench.ten_times(),
            Self::LongRuns => bench.long_runs(),
            Self::ManyPolicies => bench.many_policies(),
            Self::Startup => bench.startup(),
            Self::Inspector => {
                Ok(serde_json::from_slice(&output_of(Command::new("node").arg("inspector/bench.js"))?)?)
            }
        }
    }
}

fn rename_config() -> Result<String> {
    let example =
        std::fs::read_to_string("examples/configs/vllm.yaml").context("run this in the repository")?;
    Ok(example.split_once("  tail_sampling:").context("vllm.yaml has no sampler")?.0.to_owned())
}

fn tail_config(limits: &str) -> Result<String> {
    Ok(format!("{}  tail_sampling: {{{limits}, {LATENCY_POLICY}}}\n", rename_config()?))
}

/// Room for every trace, or the Collector would drop some unjudged, which is less work.
fn hold_all(spans: usize) -> String {
    format!("decision_wait: 30s, num_traces: {}", spans + 1)
}

impl Bench {
    fn sdk_rounds(&self) -> usize {
        self.spans.div_ceil(8192)
    }

    fn against_peer(&self, config: &str, stream: &Stream) -> Result<Value> {
        let input = stream.requests()?;
        let rate = |seconds: f64| (stream.spans as f64 / seconds).round();
        let mut instance = self.component.instantiate()?;
        if self.alone {
            let seconds = time(&mut instance, config, &input, self.runs)?.seconds;
            return Ok(json!({"spans_per_cpu_second": {"component": rate(seconds)}}));
        }
        let job = Job::new(config, &input)?;
        let copy = || input.iter().try_for_each(|request| discard(vec![black_box(request).clone()]));
        // The sides take turns, since a shared machine's speed drifts.
        let (mut rounds, mut version, mut spans_out) = (Vec::new(), Value::Null, 0);
        for _ in 0..self.runs {
            let native = time(&mut Native, config, &input, 1)?;
            let ours = time(&mut instance, config, &input, 1)?;
            let (mut peer, peer_output) = job.time_peer(1)?;
            let peer_seconds = figure(&peer, "median_cpu_seconds")?;
            rounds.push([ours.seconds, peer_seconds, native.seconds, cpu_seconds(copy)?.0]);
            ensure!(native.output == ours.output, "the native build and the component differ");
            (version, spans_out) =
                (peer["collector"].take(), outputs::ensure_equal(&ours.output, &peer_output)?);
        }
        let [ours, peer, native, copy] =
            [0, 1, 2, 3].map(|side| median(rounds.iter().map(|round| round[side]).collect()));
        Ok(json!({
            "ratio": peer / ours,
            "ratio_by_round": Vec::from_iter(rounds.iter().map(|[ours, peer, ..]| peer / ours)),
            "collector_version": version,
            "bytes_per_span": bytes(&input) / stream.spans,
            "spans_out": spans_out,
            "spans_per_cpu_second": {
                "component": rate(ours),
                "collector": rate(peer),
                "native": rate(native),
                "plain_copy": rate(copy),
            },
        }))
    }

    fn held_memory(&self, config: &str, stream: &Stream) -> Result<Value> {
        let input = stream.requests()?;
        let ours = self.hold(config, &input)?.memory_growth as f64 / stream.spans as f64;
        let mut figures =
            json!({"bytes_per_span": {"wire": bytes(&input) / stream.spans, "component": ours}});
        if !self.alone {
            let theirs = figure(&Job::new(config, &input)?.peer_memory()?, "bytes_per_span")?;
            figures["bytes_per_span"]["collector"] = theirs.into();
            figures["ratio"] = (theirs / ours).into();
        }
        Ok(figures)
    }

    /// Has every span wait in a new instance, and then has them all decided.
    fn hold(&self, config: &str, input: &[Request]) -> Result<Held> {
        let mut instance = self.component.instantiate()?;
        let mut pipeline = create(&mut instance, config, None)?;
        let before = instance.memory_bytes();
        let (intake_seconds, ()) = cpu_seconds(|| feed(&mut pipeline, input, discard))?;
        let memory_growth = instance.memory_bytes() - before;
        let report = pipeline.report()?;
        ensure!(report.total("spans_held") == report.total("spans_received_total"), "not every span waits");
        let (decision_seconds, ()) = cpu_seconds(|| pipeline.finish(discard))?;
        Ok(Held { memory_growth, intake_seconds, decision_seconds })
    }

    fn million(&self) -> Result<Value> {
        let at = |spans: usize| {
            let config = tail_config(&format!("{}, max_waiting_bytes: 3000000000", hold_all(spans)))?;
            let input = Stream::of(spans).requests()?;
            let runs = (0..self.runs).map(|_| self.hold(&config, &input)).collect::<Result<Vec<_>>>()?;
            let nanos = |of: fn(&Held) -> f64| median(runs.iter().map(of).collect()) * 1e9 / spans as f64;
            Ok(json!({
                "waiting_spans": spans,
                "memory_growth_over_wire_size": runs[0].memory_growth as f64 / bytes(&input) as f64,
                "intake_nanos_per_span": nanos(|held| held.intake_seconds).round(),
                "decision_nanos_per_trace": nanos(|held| held.decision_seconds).round(),
            }))
        };
        let most = (self.spans * 1_000_000).div_ceil(crate::DEFAULT_SPANS);
        [most.div_ceil(10), most].into_iter().map(at).collect()
    }

    /// 10,000 spans a second, each of which waits for two seconds.
    fn ten_times(&self) -> Result<Value> {
        let config = tail_config("decision_wait: 2s")?;
        let at = |spans: usize| {
            let input = Stream { nanos_apart: 100_000, ..Stream::of(spans) }.requests()?;
            let mut instance = self.component.instantiate()?;
            let seconds = time(&mut instance, &config, &input, self.runs)?.seconds;
            let nanos = (seconds * 1e9 / spans as f64).round();
            Ok(json!({"spans": spans, "nanos_per_span": nanos, "peak_memory_bytes": instance.memory_bytes()}))
        };
        [self.spans, 10 * self.spans].into_iter().map(at).collect()
    }

    /// Short traces wait two seconds. One span in 500 belongs to a run that waits until the end, so it
    /// should cost no more than its own spans.
    fn long_runs(&self) -> Result<Value> {
        let config = tail_config("decision_wait_after_idle: 2s")?;
        let with = |long_runs: u64| {
            let input = Stream { nanos_apart: 100_000, long_runs, ..Stream::of(self.spans) }.requests()?;
            let mut instance = self.component.instantiate()?;
            let mut pipeline = create(&mut instance, &config, None)?;
            feed(&mut pipeline, &input, discard)?;
            let report = pipeline.report()?;
            ensure!(report.total("traces_cut_total") == 0.0, "a long run was cut");
            let (held, peak) = (report.total("spans_held"), instance.memory_bytes());
            Ok(json!({"long_runs": long_runs, "spans_held_at_end": held, "peak_memory_bytes": peak}))
        };
        [0, 10].into_iter().map(with).collect()
    }

    fn many_policies(&self) -> Result<Value> {
        let spans = self.spans.div_ceil(100);
        let input = Stream::of(spans).requests()?;
        let with = |count: usize| {
            let test =
                "type: numeric_attribute, numeric_attribute: {key: gen_ai.usage.prompt_tokens, min_value: 1}";
            let policies: Vec<_> = (0..count).map(|n| format!("{{name: p{n}, {test}}}")).collect();
            let config = format!("processors: {{tail_sampling: {{policies: [{}]}}}}", policies.join(", "));
            let seconds = time(&mut self.component.instantiate()?, &config, &input, self.runs)?.seconds;
            Ok(json!({"policies": count, "nanos_per_span": (seconds * 1e9 / spans as f64).round()}))
        };
        [200, 2000].into_iter().map(with).collect()
    }

    fn throughput(&self, config: &str, input: &[Request]) -> Result<Value> {
        let rate = |seconds: f64| (bytes(input) as f64 / 1e6 / seconds).round();
        let ours = time(&mut self.component.instantiate()?, config, input, self.runs)?;
        ensure!(bytes(&ours.output) != bytes(input), "the pipeline changed nothing");
        let mut rates = json!({"component": rate(ours.seconds)});
        if !self.alone {
            let native = time(&mut Native, config, input, self.runs)?;
            ensure!(native.output == ours.output, "the native build and the component differ");
            rates["native"] = rate(native.seconds).into();
        }
        Ok(json!({"bytes_in": bytes(input), "bytes_out": bytes(&ours.output), "mb_per_cpu_second": rates}))
    }

    fn masking(&self) -> Result<Value> {
        self.throughput(
            "processors: {genai_redact: {mode: mask}}",
            &workload::prose(self.spans.div_ceil(16))?,
        )
    }

    /// No processor of the Collector's can beat its own decoding and encoding.
    fn genai(&self) -> Result<Value> {
        let mut input = workload::sdk_recordings(self.sdk_rounds())?;
        input.retain(|request| request.signal == Signal::Traces);
        let mut figures = self.throughput("processors: {genai: {}}", &input)?;
        if !self.alone {
            let (peer, _) = Job::new(workload::NO_PROCESSORS, &input)?.time_peer(self.runs)?;
            let rate = bytes(&input) as f64 / 1e6 / figure(&peer, "median_cpu_seconds")?;
            figures["mb_per_cpu_second"]["collector_with_no_processor"] = rate.round().into();
        }
        Ok(figures)
    }

    fn startup(&self) -> Result<Value> {
        let size = |path: &str| -> Result<Value> {
            let gzipped = output_of(Command::new("gzip").args(["-9", "-c", path]))?;
            Ok(json!({"bytes": std::fs::metadata(path)?.len(), "gzipped_bytes": gzipped.len()}))
        };
        let compile = || Component::load(Path::new(COMPONENT), &wasmtime::Config::new());
        let start = || create(&mut self.component.instantiate()?, "", None);
        // The price table shows as a step in time and memory, which traffic with no model must not take.
        let first_pass = |input: &[Request]| -> Result<Value> {
            let mut instance = self.component.instantiate()?;
            let mut pipeline = create(&mut instance, "", None)?;
            let (seconds, ()) = cpu_seconds(|| feed(&mut pipeline, input, discard))?;
            Ok(json!({"cpu_seconds": seconds, "memory_bytes": instance.memory_bytes()}))
        };
        Ok(json!({
            "component": size(COMPONENT)?,
            "envoy_module": size("dist/spansieve-envoy.wasm")?,
            "compile_cpu_seconds": median_of(self.runs, || Ok(cpu_seconds(compile)?.0))?,
            "instantiate_and_create_cpu_seconds": median_of(self.runs, || Ok(cpu_seconds(start)?.0))?,
            "vllm_recording_needing_no_prices": first_pass(&workload::read(Path::new(workload::VLLM))?)?,
            "sdk_recordings_needing_prices": first_pass(&workload::sdk_recordings(1)?)?,
        }))
    }
}

struct Held {
    memory_growth: usize,
    intake_seconds: f64,
    decision_seconds: f64,
}
