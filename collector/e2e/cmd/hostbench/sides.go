package main

import (
	"fmt"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"spansieve/collector/e2e/rig"
)

// collectorConfig ends both chains with `batch`, without which the stock tail sampler would export
// each trace by itself. Compression is off, since it would only add the same cost to both.
const collectorConfig = `yaml:
receivers:
  otlp: {protocols: {http: {endpoint: "${env:OTLP_HTTP}"}}}
processors:
  batch: {send_batch_size: 512}
exporters:
  otlp_http: {endpoint: "http://%s", compression: none, sending_queue: {block_on_overflow: true}}
service:
  pipelines:
    traces: {receivers: [otlp], processors: [%s, batch], exporters: [otlp_http]}
  telemetry:
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:TELEMETRY_PORT}"}}}}]
`

func collectorSides(config string) (ours, stock *side) {
	ours = &side{start: func(backend *rig.Backend) (*rig.Host, error) {
		return rig.StartCollector(nil, fmt.Sprintf(collectorConfig, backend.Address, "spansieve"),
			fmt.Sprintf("yaml:processors::spansieve: {config_file: %q, storage: none}", config), rig.Cached)
	}}
	stock = &side{start: func(backend *rig.Backend) (*rig.Host, error) {
		chain, err := processorsInFileOrder(config)
		if err != nil {
			return nil, err
		}
		return rig.StartCollector(nil, config, fmt.Sprintf(collectorConfig, backend.Address, strings.Join(chain, ", ")))
	}}
	return ours, stock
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

func envoySides(config string) (ours, bare *side) {
	ours = &side{start: func(backend *rig.Backend) (*rig.Host, error) {
		text, err := os.ReadFile(config)
		if err != nil {
			return nil, err
		}
		return rig.StartEnvoy(backend, rig.WithConfig(string(text)))
	}}
	bare = &side{start: func(backend *rig.Backend) (*rig.Host, error) { return rig.StartEnvoy(backend, rig.WithoutFilter) }}
	return ours, bare
}
