//! What is measured. A case gives its figures as JSON, with a `ratio` where it has another side.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use spansieve::{Encoding, Request, Signal};
use spansieve_cli::{Native, Running};
use spansieve_host::Component;

use crate::case::Case;
use crate::configs::{self, hold_all, unredacted};
use crate::programs::{Job, figure, output_of};
use crate::timing::{cpu_seconds, create, discard, feed, median, median_of, time};
use crate::workload::{self, Stream, bytes};
use crate::{COMPONENT, outputs};

pub struct Bench {
    pub component: Component,
    pub spans: usize,
    pub runs: usize,
    pub alone: bool,
}

impl Bench {
    pub fn run(&self, case: Case) -> Result<Value> {
        let stream = Stream::of(self.spans);
        let twenty = Stream { spans_a_trace: 20, ..stream };
        let (rename, tail) = (configs::rename()?, configs::tail(&hold_all(self.spans))?);
        let sampled = |config: &str, policies| configs::with_sampler(config, &hold_all(self.spans), policies);
        let production = |policies| sampled(&configs::production(""), policies);
        let in_host = |comparison, ours: &str, stock: &str, stream: &Stream| {
            Job::new(ours, stock, &stream.requests()?)?.time_host(comparison, self.runs)
        };
        let shipped = production(configs::LATENCY_POLICY);
        match case {
            Case::Rename => self.against_peer(&rename, &stream),
            Case::Tail => self.against_peer(&tail, &stream),
            Case::Tail20 => self.against_peer(&tail, &twenty),
            Case::Json => self.against_peer(&rename, &Stream { encoding: Encoding::Json, ..stream }),
            Case::HeldMemory => self.held_memory(&tail, &stream),
            Case::Production => self.stream_cost(&shipped, &stream),
            Case::Production20 => self.stream_cost(&shipped, &twenty),
            Case::Agents => self.throughput(&production(configs::CHANCE_POLICY), &self.agents()?),
            Case::ProductionInCollector => in_host("production", &shipped, &tail, &stream),
            Case::Production20InCollector => in_host("production", &shipped, &tail, &twenty),
            Case::AgentsInCollector => {
                let stock = sampled(configs::STOCK_AGENTS, configs::CHANCE_POLICY);
                Job::new(&production(configs::CHANCE_POLICY), &stock, &self.agents()?)?
                    .time_host("production", self.runs)
            }
            Case::InCollector => in_host("collector", &unredacted(&tail), &tail, &stream),
            Case::Tail20InCollector => in_host("collector", &unredacted(&tail), &tail, &twenty),
            Case::RenameInCollector => in_host("collector", &unredacted(&rename), &rename, &stream),
            Case::EmptyCollector => in_host("empty", &shipped, &tail, &stream),
            Case::Journal => in_host("journal", &shipped, &tail, &stream),
            Case::Envoy => in_host("envoy", &unredacted(&rename), &rename, &stream),
            Case::Flat => self.flat(),
            Case::Genai => self.genai(),
            Case::DefaultPipeline => {
                self.throughput("", &workload::recordings(workload::SDKS, self.sdk_rounds())?)
            }
            Case::Masking => self.masking(),
            Case::Million => self.million(),
            Case::TenTimes => self.ten_times(),
            Case::LongRuns => self.long_runs(),
            Case::ManyPolicies => self.many_policies(),
            Case::Startup => self.startup(),
            Case::Inspector => {
                Ok(serde_json::from_slice(&output_of(Command::new("node").arg("inspector/bench.js"))?)?)
            }
        }
    }

    fn sdk_rounds(&self) -> usize {
        self.spans.div_ceil(8192)
    }

    fn agents(&self) -> Result<Vec<Request>> {
        let mut input = workload::recordings(workload::AGENTS, 2 * self.sdk_rounds())?;
        input.retain(|request| request.signal == Signal::Traces);
        Ok(input)
    }

    /// The component by itself. Every span must be a call of its own, since a repeat is less work.
    fn stream_cost(&self, config: &str, stream: &Stream) -> Result<Value> {
        let (input, mut instance) = (stream.requests()?, self.component.instantiate()?);
        let timing = time(&mut instance, config, &input, self.runs)?;
        ensure!(timing.report.total("genai_repeats_total") == 0.0, "some spans were taken for repeats");
        let nanos = (timing.seconds * 1e9 / stream.spans as f64).round();
        Ok(
            json!({"spans": stream.spans, "nanos_per_span": nanos, "peak_memory_bytes": instance.memory_bytes()}),
        )
    }

    /// The shipped pipeline at 200 spans a second, by tenant, and what happens when one thing grows.
    fn flat(&self) -> Result<Value> {
        let config = configs::production("dimensions: [tenant.id]");
        let config = configs::with_sampler(&config, "decision_wait: 2s", configs::LATENCY_POLICY);
        let usual = Stream {
            nanos_apart: 5_000_000,
            label: Some(|_| ("tenant.id".into(), 0)),
            ..Stream::of(self.spans)
        };
        let streams = [
            ("usual", usual),
            ("ten_times_the_load", Stream { spans: 10 * self.spans, nanos_apart: 500_000, ..usual }),
            (
                "ten_thousand_tenants",
                Stream { label: Some(|span| ("tenant.id".into(), span % 10_000)), ..usual },
            ),
            ("keys_that_never_repeat", Stream { label: Some(|span| (format!("app.key{span}"), 0)), ..usual }),
        ];
        streams.iter().map(|(name, stream)| Ok((*name, self.stream_cost(&config, stream)?))).collect()
    }

    fn against_peer(&self, stock: &str, stream: &Stream) -> Result<Value> {
        let (config, input) = (&unredacted(stock), stream.requests()?);
        let rate = |seconds: f64| (stream.spans as f64 / seconds).round();
        let mut instance = self.component.instantiate()?;
        if self.alone {
            let seconds = time(&mut instance, config, &input, self.runs)?.seconds;
            return Ok(json!({"spans_per_cpu_second": {"component": rate(seconds)}}));
        }
        let job = Job::new(config, stock, &input)?;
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

    fn held_memory(&self, stock: &str, stream: &Stream) -> Result<Value> {
        let (config, input) = (&unredacted(stock), stream.requests()?);
        let ours = self.hold(config, &input)?.memory_growth as f64 / stream.spans as f64;
        let mut figures =
            json!({"bytes_per_span": {"wire": bytes(&input) / stream.spans, "component": ours}});
        if !self.alone {
            let theirs = figure(&Job::new(config, stock, &input)?.peer_memory()?, "bytes_per_span")?;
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
            let config = ours_tail(&format!("{}, max_waiting_bytes: 3000000000", hold_all(spans)))?;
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
        let config = ours_tail("decision_wait: 2s")?;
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
        let config = ours_tail("decision_wait_after_idle: 2s")?;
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
            let config = format!(
                "processors: {{tail_sampling: {{policies: [{}]}}, genai_redact: {{mode: keep}}}}",
                policies.join(", ")
            );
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
        let mut input = workload::recordings(workload::SDKS, self.sdk_rounds())?;
        input.retain(|request| request.signal == Signal::Traces);
        let mut figures = self.throughput("processors: {genai: {}, genai_redact: {mode: keep}}", &input)?;
        if !self.alone {
            let (peer, _) = Job::new("", configs::STOCK_PASS_THROUGH, &input)?.time_peer(self.runs)?;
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
            "sdk_recordings_needing_prices": first_pass(&workload::recordings(workload::SDKS, 1)?)?,
        }))
    }
}

fn ours_tail(limits: &str) -> Result<String> {
    Ok(unredacted(&configs::tail(limits)?))
}

struct Held {
    memory_growth: usize,
    intake_seconds: f64,
    decision_seconds: f64,
}
