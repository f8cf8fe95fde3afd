// Package spansieveprocessor runs spansieve.wasm as a processor of the OpenTelemetry Collector, for
// traces, metrics and logs. docs/collector.md is its manual.
package spansieveprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/outlet"
)

// NewFactory returns the factory of the processor type `spansieve`.
func NewFactory() processor.Factory {
	return processor.NewFactory(
		component.MustNewType("spansieve"),
		func() component.Config { return &Config{} },
		processor.WithTraces(createTraces, component.StabilityLevelAlpha),
		processor.WithMetrics(createMetrics, component.StabilityLevelAlpha),
		processor.WithLogs(createLogs, component.StabilityLevelAlpha),
	)
}

func createTraces(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	return fromConfig(set, cfg, guest.Traces, downstream{traces: next, metrics: outlet.Open(set.ID)})
}

func createMetrics(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Metrics) (processor.Metrics, error) {
	metrics := new(outlet.Outlet)
	metrics.Store(&next)
	return fromConfig(set, cfg, guest.Metrics, downstream{metrics: metrics})
}

func createLogs(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	return fromConfig(set, cfg, guest.Logs, downstream{logs: next})
}

func fromConfig(set processor.Settings, cfg component.Config, signal guest.Signal, next downstream) (*sieve, error) {
	create, err := cfg.(*Config).load()
	if err != nil {
		return nil, err
	}
	return newSieve(set, signal, create, next)
}
