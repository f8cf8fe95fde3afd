# `spansieve listen` with the Python SDK. Its test with the Go SDK is in collector/e2e/listen.

.PHONY: listen-e2e

e2e: listen-e2e

listen-e2e: dist/spansieve .tools/otel-python/installed
	SPANSIEVE=$(CURDIR)/dist/spansieve .tools/otel-python/bin/python -B -m unittest discover -s cli/tests/sdks

.tools/otel-python/installed: cli/tests/sdks/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
