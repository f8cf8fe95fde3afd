//! spansieve as a WebAssembly component with no imports. `wit/processor.wit` is its manual.

// The generated exports have names that only a Wasm linker accepts.
#![cfg(any(target_family = "wasm", clippy))]

mod pipeline;
mod trace_context;

use std::alloc::System;

/// Counts what is allocated, and limits nothing.
#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

wit_bindgen::generate!({ path: "../../wit", world: "spansieve" });

struct Component;

export!(Component);
