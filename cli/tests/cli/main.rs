//! Runs the `spansieve` program as its users do.

mod check;
mod config;
mod guides;
mod inspect;
#[cfg(feature = "listen")]
mod listen;
mod output;
mod process;
mod sandbox;
mod traceparent;
