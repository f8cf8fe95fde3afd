//! Replays the recordings through `dist/spansieve.wasm`, which `make test` builds first.

mod boundary;
mod gateway;
mod program;
mod run;
mod sampling;
mod sdks;
mod vllm;
