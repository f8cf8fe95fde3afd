//! Runs configs through spansieve and through the Collector's own processors, and compares the results.
//!
//! The Collector's side is `dist/peer`, or the program that `SPANSIEVE_PEER` names.

#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../core/build.rs"]
mod build;
#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../core/run.rs"]
mod run;

mod peer;
mod samples;

mod editing;
mod metrics;
mod ottl;
mod sampling;
