//! spansieve as an Envoy HTTP filter (proxy-wasm). It rewrites OTLP exports on their way upstream.
//!
//! Envoy gives each worker thread a module of its own, and no dependable call at shutdown. So nothing
//! is held: one request in gives one request out.

// Only a Wasm host can supply what this imports.
#![cfg(any(target_family = "wasm", clippy))]

mod export;
mod filter;
mod refusal;
mod setup;
mod stats;
mod traffic;
mod transport;
mod wasi;
mod worker;

use proxy_wasm::types::LogLevel;

proxy_wasm::main! {{
    proxy_wasm::set_log_level(LogLevel::Info);
    proxy_wasm::set_root_context(|_| Box::new(filter::Plugin::default()));
}}
