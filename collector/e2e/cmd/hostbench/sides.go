package main

import (
	"fmt"
	"maps"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"spansieve/collector/e2e/rig"
)

// setUp starts a host that exports to the backend.
type setUp func(*rig.Backend) (*rig.Host, error)

type comparison struct {
	ours, baseline setUp
	// check is nil if the two sides do different work.
	check func(ours, baseline []rig.Request) error
}

func comparisons(ours, stock string) map[string]comparison {
	return map[string]comparison{
		"collector":  {withSpansieve(ours), withStock(stock), rig.Compare},
		"production": {withSpansieve(ours, derivedMetrics), withStock(stock), sameSpans},
		"empty":      {withNoProcessor, withStock(stock), nil},
		"journal":    {withSpansieve(ours, derivedMetrics, journal), withSpansieve(ours, derivedMetrics), sameSpans},
		"envoy":      {withFilter(ours), withoutFilter, nil},
	}
}

// collectorConfig has no compression, which would only add the same cost to both sides.
const collectorConfig = `yaml:
receivers:
  otlp: {protocols: {http: {endpoint: "${env:OTLP_HTTP}"}}}
processors:
  batch: {send_batch_size: 512}
exporters:
  otlp_http: {endpoint: "http://%s", compression: none, sending_queue: {block_on_overflow: true}}
service:
  pipelines:
    traces: {receivers: [otlp], processors: [%s], exporters: [otlp_http]}
  telemetry:
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:TELEMETRY_PORT}"}}}}]
`

// derivedMetrics sends them where the production example does.
const derivedMetrics = `yaml:
connectors: {spansieve: }
exporters: {prometheus: {endpoint: "${env:METRICS}"}}
service:
  pipelines:
    traces: {exporters: [otlp_http, spansieve]}
    metrics: {receivers: [spansieve], exporters: [prometheus]}
`

const journal = `yaml:
extensions: {file_storage: {directory: "${env:STORAGE_DIR}"}}
processors: {spansieve: {storage: file_storage, drain_on_shutdown: true}}
service: {extensions: [file_storage]}
`

func withSpansieve(config string, overlays ...string) setUp {
	return func(backend *rig.Backend) (*rig.Host, error) {
		return rig.StartCollector(nil, append([]string{
			fmt.Sprintf(collectorConfig, backend.Address, "spansieve, batch"),
			fmt.Sprintf("yaml:processors::spansieve: {config_file: %q, storage: none}", config),
			rig.Cached,
		}, overlays...)...)
	}
}

// withStock ends the chain with `batch`, without which the tail sampler would export each trace by itself.
func withStock(config string) setUp {
	return func(backend *rig.Backend) (*rig.Host, error) {
		chain, err := processorsInFileOrder(config)
		if err != nil {
			return nil, err
		}
		processors := strings.Join(append(chain, "batch"), ", ")
		return rig.StartCollector(nil, config, fmt.Sprintf(collectorConfig, backend.Address, processors))
	}
}

func withNoProcessor(backend *rig.Backend) (*rig.Host, error) {
	return rig.StartCollector(nil, fmt.Sprintf(collectorConfig, backend.Address, ""))
}

func withFilter(config string) setUp {
	return func(backend *rig.Backend) (*rig.Host, error) {
		text, err := os.ReadFile(config)
		if err != nil {
			return nil, err
		}
		return rig.StartEnvoy(backend, rig.WithConfig(string(text)))
	}
}

func withoutFilter(backend *rig.Backend) (*rig.Host, error) {
	return rig.StartEnvoy(backend, rig.WithoutFilter)
}

func processorsInFileOrder(config string) (ids []string, err error) {
	text, err := os.ReadFile(config)
	if err != nil {
		return nil, err
	}
	var document struct{ Processors yaml.Node }
	err = yaml.Unmarshal(text, &document)
	for i := 0; i < len(document.Processors.Content); i += 2 {
		ids = append(ids, document.Processors.Content[i].Value)
	}
	return ids, err
}

func sameSpans(ours, baseline []rig.Request) error {
	if !maps.Equal(countByID(ours), countByID(baseline)) {
		return fmt.Errorf("the sides kept different spans: %d and %d", rig.CountSpans(ours...), rig.CountSpans(baseline...))
	}
	return nil
}

func countByID(requests []rig.Request) map[string]int {
	counts := map[string]int{}
	for span := range rig.Spans(requests) {
		counts[span.TraceID().String()+span.SpanID().String()]++
	}
	return counts
}
