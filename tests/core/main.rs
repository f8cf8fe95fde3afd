//! Tests of the core through its public interface, as one binary, which links once.

mod build;
mod run;

mod json;
mod pipeline;
mod trace_context;
mod transform;
