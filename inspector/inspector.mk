# The inspector page, and the example page that runs the component through jco. The Makefile includes this.

NODE_MODULES := inspector/node_modules/.package-lock.json
PAGE_SOURCES := inspector/build.js inspector/tsconfig.json $(shell find inspector/src inspector/presets -type f)
BINDINGS := inspector/generated/core_bg.wasm
EXAMPLE := dist/component-example/index.html

.PHONY: inspector inspector-e2e inspector-lint

inspector: dist/inspector.html $(EXAMPLE) ## Build dist/inspector.html, to open in a browser (needs Node)

inspector-e2e: inspector dist/replay
	cd inspector && npm test

# The type checker reads the bindings that both builds generate.
inspector-lint: $(BINDINGS) $(EXAMPLE)
	cd inspector && npm run lint

e2e: inspector-e2e
lint: inspector-lint
dist: inspector
bench: dist/inspector.html

$(NODE_MODULES): inspector/package-lock.json
	cd inspector && npm ci --ignore-scripts --no-audit --no-fund

inspector/generated/browser.wasm: always
	$(WASM_CARGO) build $(WASM_FLAGS) -p spansieve-browser
	@mkdir -p $(@D)
	$(call publish,$(WASM_DIR)/spansieve_browser.wasm)

$(BINDINGS): inspector/generated/browser.wasm
	cargo run --locked -p spansieve-bindgen -- $< $(@D)

dist/inspector.html: $(BINDINGS) $(PAGE_SOURCES) $(NODE_MODULES)
	node inspector/build.js $@

$(EXAMPLE): dist/spansieve.wasm $(wildcard inspector/example/*) $(NODE_MODULES)
	node inspector/example/build.js $< $(@D)
