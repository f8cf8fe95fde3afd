FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
CARGO_FUZZ := .tools/cargo-fuzz/bin/cargo-fuzz

# The pipeline's input is a file, so it starts from the seeds of those.
fuzz_seeds = $(addprefix fuzz/seeds/,$(if $(filter pipeline,$(1)),json protobuf files,$(1)))

.PHONY: fuzz

fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS)) ## Fuzz each parser and the pipeline for FUZZ_SECONDS (needs a C++ compiler)

# The core has no unsafe code, so a sanitizer would only cost time, and a nightly compiler.
fuzz-%: $(CARGO_FUZZ)
	mkdir -p fuzz/corpus/$*
	$(CARGO_FUZZ) run --release --sanitizer none --codegen-units 16 $* fuzz/corpus/$* $(call fuzz_seeds,$*) -- \
		-dict=fuzz/words.dict -max_len=8192 -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1

$(CARGO_FUZZ):
	cargo install --locked --debug --root .tools/cargo-fuzz cargo-fuzz@0.13.2
