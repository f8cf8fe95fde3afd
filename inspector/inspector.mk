# The inspector page, and the example page that runs the component through jco. The Makefile includes this.

NODE_MODULES := inspector/node_modules/.package-lock.json
PAGE_SOURCES := inspector/build.js inspector/tsconfig.json $(shell find inspector/src inspector/presets -type f)
BINDINGS := inspector/generated/core_bg.wasm
EXAMPLE := dist/component-example/index.html
# Committed, so that the command line builds with Rust alone.
LISTEN_PAGE := cli/assets/inspector.html.gz
SHAPES_TEST := cargo test --locked -p spansieve --features typescript --lib shapes

.PHONY: inspector inspector-e2e inspector-generate inspector-lint

inspector: dist/inspector.html $(EXAMPLE) ## Build dist/inspector.html, to open in a browser (needs Node)

inspector-e2e: inspector dist/replay dist/spansieve
	cd inspector && npm test

inspector-generate: $(NODE_MODULES) ## Renew shapes.ts from the Rust types, and the page that `listen --ui` serves
	UPDATE_SHAPES=1 $(SHAPES_TEST)
	node inspector/build.js listen $(LISTEN_PAGE)

# The type checker reads the bindings that both builds generate.
inspector-lint: $(BINDINGS) $(EXAMPLE)
	$(SHAPES_TEST)
	node inspector/build.js check $(LISTEN_PAGE)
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
	node inspector/build.js files $@

$(EXAMPLE): dist/spansieve.wasm $(wildcard inspector/example/*) $(NODE_MODULES)
	node inspector/example/build.js $< $(@D)
