//! spansieve as a WebAssembly component with no imports. `wit/processor.wit` is its manual.

// The generated exports have names that only a Wasm linker accepts.
#![cfg(any(target_family = "wasm", clippy))]

mod pipeline;
mod trace_context;

wit_bindgen::generate!({ path: "../../wit", world: "spansieve" });

struct Component;

export!(Component);
