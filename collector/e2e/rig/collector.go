package rig

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Host is a running Collector or Envoy.
type Host struct {
	*Process
	// GRPC and HTTP take OTLP. Metrics serves the pipelines' metrics, and Telemetry the host's own.
	GRPC, HTTP, Metrics, Telemetry string
	// Health is a Collector's health check, and Storage the folder of its journal and its queues.
	Health, Storage string

	environment, configs []string
}

const collectorReady = "Everything is ready"

// StartCollector runs dist/otelcol-spansieve on free ports and an empty storage folder, which it passes
// in the variables that collector/examples read. Each config is what the --config flag takes; later
// ones override.
func StartCollector(environment []string, configs ...string) (*Host, error) {
	storage, err := os.MkdirTemp("", "spansieve-storage-")
	if err != nil {
		return nil, err
	}
	h := &Host{
		GRPC: FreeAddress(), HTTP: FreeAddress(), Metrics: FreeAddress(), Telemetry: FreeAddress(),
		Health: FreeAddress(), Storage: storage, configs: configs,
	}
	_, port, _ := net.SplitHostPort(h.Telemetry)
	h.environment = append([]string{
		"OTLP_GRPC=" + h.GRPC, "OTLP_HTTP=" + h.HTTP, "METRICS=" + h.Metrics, "HEALTH=" + h.Health,
		"TELEMETRY_HOST=127.0.0.1", "TELEMETRY_PORT=" + port, "STORAGE_DIR=" + storage,
	}, environment...)
	if err := h.Restart(); err != nil {
		return h, errors.Join(err, os.RemoveAll(storage))
	}
	return h, nil
}

// Restart starts a Collector that has exited again, on the same ports and storage.
func (h *Host) Restart() error {
	cmd := Command("dist/otelcol-spansieve")
	for _, config := range h.configs {
		cmd.Args = append(cmd.Args, "--config", config)
	}
	cmd.Env = append(os.Environ(), h.environment...)
	process, err := Start(cmd, collectorReady)
	if err == nil {
		h.Process = process
	}
	return err
}

// Reload sends SIGHUP, and waits until the Collector runs its config files as they are now.
func (h *Host) Reload() error {
	starts := strings.Count(h.Log(), collectorReady)
	if err := h.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	return h.AwaitLog(fmt.Sprintf("(?s)(%s.*){%d}", collectorReady, starts+1))
}

// Crash sends SIGKILL, and leaves the storage for a Restart.
func (h *Host) Crash() { h.Process.Kill() }

// Kill ends the host, if it still runs, and removes its storage.
func (h *Host) Kill() {
	h.Crash()
	_ = os.RemoveAll(h.Storage)
}

// Overlays on collector/examples/production.yaml.
const (
	Production = "collector/examples/production.yaml"
	// Cached spares each start but the first from compiling the module.
	Cached = "yaml:processors::spansieve::cache_dir: target/wazero"
	// Draining makes a Collector deliver all that it holds before it exits.
	Draining = "yaml:{processors: {spansieve: {drain_on_shutdown: true}}, exporters: {otlp_http: {sending_queue: {enabled: false}}}}"
	// NoScraping is for when no stand-in for vLLM is running.
	NoScraping = "yaml:service::pipelines::metrics::receivers: [otlp]"
)

// Sample is one series of a Prometheus endpoint.
type Sample struct {
	Name   string
	Labels map[string]string
	Value  float64
}

// Samples is one reading of a Prometheus endpoint.
type Samples []Sample

// Scrape reads the counters and gauges that address serves at path.
func Scrape(address, path string) (Samples, error) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	var samples Samples
	for name, family := range families {
		for _, series := range family.Metric {
			labels := map[string]string{}
			for _, label := range series.Label {
				labels[label.GetName()] = label.GetValue()
			}
			samples = append(samples, Sample{name, labels, series.GetCounter().GetValue() + series.GetGauge().GetValue()})
		}
	}
	return samples, err
}

// Sum adds up the series that have this name and these labels, given as name, value, name, value.
// It is an error if there is none, which is not the same as 0.
func (samples Samples) Sum(name string, labels ...string) (sum float64, err error) {
	err = fmt.Errorf("no series %s%q", name, labels)
	for _, sample := range samples {
		matches := sample.Name == name
		for i := 0; matches && i < len(labels); i += 2 {
			matches = sample.Labels[labels[i]] == labels[i+1]
		}
		if matches {
			sum, err = sum+sample.Value, nil
		}
	}
	return sum, err
}

// AwaitCounter waits until one of spansieve's figures in a Collector's telemetry has a value.
func (h *Host) AwaitCounter(want int, name string, labels ...string) error {
	return Until(func() error {
		got, err := h.Counter(name, labels...)
		if err == nil && got != float64(want) {
			err = fmt.Errorf("%s%q is %v, want %d", name, labels, got, want)
		}
		return err
	})
}

// Counter reads one of spansieve's figures from a Collector's telemetry.
func (h *Host) Counter(name string, labels ...string) (float64, error) {
	samples, err := Scrape(h.Telemetry, "/metrics")
	if err != nil {
		return 0, err
	}
	return samples.Sum("otelcol_spansieve_"+name, labels...)
}
