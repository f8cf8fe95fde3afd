# A target with `## text` after its name is listed by `make`.
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
WASM_CARGO := scripts/wasm-cargo
WASM_FLAGS := --locked --target wasm32-unknown-unknown --profile wasm
WASM_DIR := $(TARGET_DIR)/wasm32-unknown-unknown/wasm
# `dev` builds much sooner, and runs slower.
PROFILE := release
NATIVE_DIR := $(TARGET_DIR)/$(PROFILE:dev=debug)
# Always the same two packages: any other choice gives other features, and builds wasmtime again.
NATIVE_FLAGS := --locked --profile $(PROFILE) -p spansieve-cli -p spansieve-host

# Leaves an unchanged file alone, so that what depends on it is not made again.
publish = @mkdir -p dist && { cmp -s $(1) $@ || { cp $(1) $@.new && mv $@.new $@; }; }

.PHONY: help run test e2e oracle lint rust-lint bench dist try-packages native always

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: dist/replay dist/spansieve.wasm ## Replay a vLLM recording through the component (needs only Rust)
	dist/replay examples/recordings/vllm/traces.jsonl -c examples/configs/demo.yaml -o dist/demo.jsonl

test: dist/spansieve.wasm ## Test the core, the command line and the component (needs only Rust)
	cargo test --locked -p spansieve
	cargo test $(NATIVE_FLAGS)

e2e: oracle ## Test against the real Collector, Envoy and Chromium (needs Go, Node and Python)

oracle: dist/peer
	cargo test --locked -p spansieve --test oracle

lint: rust-lint ## Check formatting and run the linters

rust-lint:
	cargo fmt --all --check
	cargo clippy --locked --profile $(PROFILE) --workspace --all-targets -- -D warnings

bench: native dist/spansieve.wasm dist/spansieve-envoy.wasm dist/peer ## Measure against the Collector, into dist/bench.json; BENCH=--help lists options
	$(NATIVE_DIR)/bench $(BENCH)

dist: dist/spansieve dist/replay dist/spansieve.wasm dist/spansieve-envoy.wasm ## Build every program and module into dist/

try-packages: dist ## Install from git, from the packaged crates and from dist/, and run each outside the checkout
	scripts/try-packages

# Cargo knows what is out of date, so it is always asked.
native:
	cargo build $(NATIVE_FLAGS)

dist/spansieve dist/replay: dist/%: native
	$(call publish,$(NATIVE_DIR)/$*)

dist/spansieve.wasm: always
	$(WASM_CARGO) rustc $(WASM_FLAGS) -p spansieve-component -- -C linker=wasm-component-ld
	$(call publish,$(WASM_DIR)/spansieve_component.wasm)

dist/spansieve-envoy.wasm: always
	$(WASM_CARGO) build $(WASM_FLAGS) -p spansieve-envoy
	$(call publish,$(WASM_DIR)/spansieve_envoy.wasm)

include cli/cli.mk
include collector/collector.mk
include inspector/inspector.mk
include fuzz/fuzz.mk
include deploy/deploy.mk
