//! CPU time of a pipeline, from request bytes in the host's memory to request bytes in the host's memory.

use std::hint::black_box;

use anyhow::{Result, anyhow};
use cpu_time::ProcessTime;
use spansieve::{Encoding, Report, Request};
use spansieve_cli::{Host, HostOptions, Running};

pub fn cpu_seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = ProcessTime::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64(), result))
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn median_of(runs: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(median((0..runs).map(|_| sample()).collect::<Result<_>>()?))
}

/// With no `output_encoding`, output is encoded as the input is.
pub fn create<H: Host>(host: &mut H, config: &str, output_encoding: Option<Encoding>) -> Result<H::Pipeline> {
    let settings = HostOptions { seed: 0x5eed, output_encoding, ..HostOptions::default() };
    host.create(config, &settings)?.map_err(|problem| anyhow!("{}: {}", problem.path, problem.message))
}

pub fn feed(
    pipeline: &mut impl Running,
    input: &[Request],
    mut send: impl FnMut(Vec<Request>) -> Result<()>,
) -> Result<()> {
    input.iter().try_for_each(|request| pipeline.feed(request, &mut send)?.map_err(anyhow::Error::msg))
}

pub fn discard(batches: Vec<Request>) -> Result<()> {
    black_box(batches);
    Ok(())
}

pub struct Timed {
    /// The median.
    pub seconds: f64,
    /// That of the warm-up.
    pub output: Vec<Request>,
    pub report: Report,
}

/// As the peer does it: a new pipeline for each run, in a process or instance that has warmed up.
/// Making the pipeline is not timed, and draining it is.
pub fn time(host: &mut impl Host, config: &str, input: &[Request], runs: usize) -> Result<Timed> {
    let mut run = |send: &mut dyn FnMut(Vec<Request>) -> Result<()>| {
        let mut pipeline = create(host, config, None)?;
        let work = || feed(&mut pipeline, input, &mut *send).and_then(|()| pipeline.finish(&mut *send));
        anyhow::Ok((cpu_seconds(work)?.0, pipeline.report()?))
    };
    let mut output = Vec::new();
    let (_, report) = run(&mut |batches| {
        output.extend(batches);
        Ok(())
    })?;
    Ok(Timed { seconds: median_of(runs, || Ok(run(&mut discard)?.0))?, output, report })
}
