# A target with `## text` after its name is listed by `make`.
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

# `dev` builds much sooner, and runs slower. `make run` and `make test` always use it.
PROFILE := release
WASM_PROFILE := $(if $(filter dev,$(PROFILE)),wasm-dev,wasm)

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
NATIVE_DIR := $(TARGET_DIR)/$(PROFILE:dev=debug)
WASM_DIR := $(TARGET_DIR)/wasm32-unknown-unknown/$(WASM_PROFILE)

# Without make's flags, so that `make -j` does not limit Cargo's own jobs.
OWN_JOBS := env -u MAKEFLAGS -u MFLAGS
# Name one package at a time. Cargo joins the features of all that are named, and builds their libraries again.
NATIVE_BUILD := $(OWN_JOBS) cargo build --locked --profile $(PROFILE)
# Vectors compare keys and copy structs in half the instructions. Winch, which runs `dev` builds, lacks them on Arm.
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS := $(if $(filter dev,$(PROFILE)),,-C target-feature=+simd128)
# A call is dear under wazero.
COMPONENT_FLAGS := -C linker=wasm-component-ld $(if $(filter dev,$(PROFILE)),,-C llvm-args=-inline-threshold=700)
WASM_CARGO := $(OWN_JOBS) scripts/wasm-cargo
WASM_FLAGS := --locked --target wasm32-unknown-unknown --profile $(WASM_PROFILE)

# Leaves an unchanged file alone, so that what depends on it is not made again.
publish = @mkdir -p dist && { cmp -s $(1) $@ || { cp $(1) $@.new && mv $@.new $@; }; }

.PHONY: help run test e2e oracle lint rust-lint bench dist try-packages always

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# Side by side, since each build leaves a core idle while it compiles its largest crate.
run: ## Replay a vLLM recording through the component (needs only Rust)
	$(MAKE) --no-print-directory --jobs=2 PROFILE=dev dist/replay dist/spansieve.wasm
	dist/replay examples/recordings/vllm/traces.jsonl -c examples/configs/demo.yaml -o dist/demo.jsonl

test: ## Test the core, the command line and the component (needs only Rust)
	$(MAKE) --no-print-directory PROFILE=dev dist/spansieve.wasm
	cargo test --locked -p spansieve
	cargo test --locked -p spansieve-cli
	cargo test --locked -p spansieve-host

e2e: oracle ## Test against the real Collector, Envoy and Chromium (needs Go, Node and Python)

oracle: dist/peer
	cargo test --locked -p spansieve --test oracle

lint: rust-lint ## Check formatting and run the linters

rust-lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

bench: dist/spansieve dist/replay dist/spansieve.wasm dist/spansieve-envoy.wasm dist/peer ## Measure against the Collector, into dist/bench.json; BENCH=--help lists options
	$(NATIVE_BUILD) -p spansieve-host --bin bench
	$(NATIVE_DIR)/bench $(BENCH)

dist: dist/spansieve dist/replay dist/spansieve.wasm dist/spansieve-envoy.wasm ## Build every program and module into dist/

try-packages: dist ## Install from git, from the packaged crates and from dist/, and run each outside the checkout
	scripts/try-packages

# Cargo knows what is out of date, so it is always asked.
dist/spansieve: always
	$(NATIVE_BUILD) -p spansieve-cli
	$(call publish,$(NATIVE_DIR)/spansieve)

dist/replay: always
	$(NATIVE_BUILD) -p spansieve-host --bin replay
	$(call publish,$(NATIVE_DIR)/replay)

dist/spansieve.wasm: always
	$(WASM_CARGO) rustc $(WASM_FLAGS) -p spansieve-component -- $(COMPONENT_FLAGS)
	$(call publish,$(WASM_DIR)/spansieve_component.wasm)

dist/spansieve-envoy.wasm: always
	$(WASM_CARGO) build $(WASM_FLAGS) -p spansieve-envoy
	$(call publish,$(WASM_DIR)/spansieve_envoy.wasm)

include cli/cli.mk
include collector/collector.mk
include inspector/inspector.mk
include fuzz/fuzz.mk
include deploy/deploy.mk
