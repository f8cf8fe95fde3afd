# The Collector's container image, and the checks of what deploys it. The Makefile includes this.

ACTIONLINT_VERSION := v1.7.12

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
HOST_ARCH := $(subst x86_64,amd64,$(subst aarch64,arm64,$(shell uname -m)))
ARCH := $(HOST_ARCH)
IS_NATIVE := $(filter Linux/$(ARCH),$(shell uname -s)/$(HOST_ARCH))
IMAGE_BINARY := $(if $(IS_NATIVE),dist/otelcol-spansieve,target/otelcol-linux-$(ARCH))
IMAGE := dist/spansieve-image-$(ARCH).tar

GO_MODULES += deploy

.PHONY: image workflow-lint

lint: workflow-lint
collector-e2e: image dist/replay

image: $(IMAGE) ## Pack the Collector as an OCI image, into dist/; ARCH=arm64 builds for that processor

$(IMAGE): $(IMAGE_BINARY) $(call go_sources,deploy) $(wildcard collector/examples/*.yaml) Cargo.toml dist/LICENSE
	$(GO) -C deploy run ./image -arch $(ARCH) -version $(VERSION) -binary ../$< \
		-examples ../collector/examples -license ../dist/LICENSE -o ../$@

# Every program has the price table in it, whose notice must go with it.
dist/LICENSE: LICENSE src/processors/genai_cost/data/LICENSE
	mkdir -p dist
	{ cat $<; printf '\nThe price table is from genai-prices, under this licence:\n\n'; cat $(lastword $^); } > $@

# From the sources that the builder has generated.
target/otelcol-linux-%: dist/otelcol-spansieve
	GOOS=linux GOARCH=$* $(GO) -C target/otelcol build -ldflags='-s -w' -o ../../$@

workflow-lint: .tools/bin/actionlint
	$< .github/workflows/*.yml

.tools/bin/actionlint: deploy/deploy.mk
	GOBIN=$(CURDIR)/.tools/bin $(GO) install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)
	touch $@
