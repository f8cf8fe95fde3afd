//! Tests of the core through its public interface, as one binary, which links once.

mod arbitrary;
mod build;
mod run;
mod workload;

mod chargeback;
mod check;
mod collector_configs;
mod config;
mod cost;
mod derived_metrics;
mod docs;
mod editing;
mod engine_metrics;
mod files;
mod genai;
mod inspect;
mod journal;
mod json;
mod model;
mod pipeline;
mod redaction;
mod results;
mod sampling;
mod scrapes;
mod trace_context;
mod transform;
