//! Runs the `spansieve` program as its users do.

mod check;
mod config;
mod inspect;
mod output;
mod process;
mod sandbox;
mod traceparent;
