//! Normalizes, prices, scrubs and samples OpenTelemetry data from LLM systems, and never drops any in
//! silence.
//!
//! This crate is the core that every host shares. It has no I/O, clock or randomness: bytes, time and
//! a seed come in as arguments. Start at [`Pipeline`].

#![forbid(unsafe_code)]
// A panic in WebAssembly is a trap, which kills the instance and every span that it holds.
#![warn(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    clippy::unreachable
)]
#![warn(clippy::string_slice, missing_docs)]

mod check;
mod config;
mod declarations;
pub mod files;
mod genai;
mod hash;
pub mod inspect;
mod otlp;
mod ottl;
mod pipeline;
mod probability;
mod processors;
mod report;
mod selection;
mod text;
mod trace_context;
mod trace_table;
mod warning;
mod wording;

pub use check::{Check, Finding, check};
pub use config::{ConfigError, Options};
pub use otlp::{Encoding, Signal, Timestamp};
pub use pipeline::{BatchError, JournalChanges, JournalError, Output, Pipeline, Request};
pub use report::{Counter, Report};
pub use trace_context::{InvalidHeader, TraceParent};
pub use warning::{Severity, Warning};
