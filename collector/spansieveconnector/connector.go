// Package spansieveconnector brings the metrics that a spansieve processor derives from spans and log
// records into a metrics pipeline.
//
// Give it the processor's name, and list it among the exporters of the traces and logs pipelines and
// the receivers of a metrics pipeline. It has no settings. It ignores what those pipelines export,
// since metrics must be derived before sampling; standing there makes the Collector start the metrics
// pipeline before the processor and stop it after.
package spansieveconnector

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"spansieve/collector/internal/outlet"
)

// NewFactory returns the factory of the connector type `spansieve`.
func NewFactory() connector.Factory {
	return connector.NewFactory(
		component.MustNewType("spansieve"),
		func() component.Config { return &struct{}{} },
		connector.WithTracesToMetrics(createForTraces, component.StabilityLevelAlpha),
		connector.WithLogsToMetrics(createForLogs, component.StabilityLevelAlpha),
	)
}

func createForTraces(_ context.Context, set connector.Settings, _ component.Config, next consumer.Metrics) (connector.Traces, error) {
	return &metricsConnector{id: set.ID, next: next}, nil
}

func createForLogs(_ context.Context, set connector.Settings, _ component.Config, next consumer.Metrics) (connector.Logs, error) {
	return &metricsConnector{id: set.ID, next: next}, nil
}

type metricsConnector struct {
	id         component.ID
	next       consumer.Metrics
	disconnect func()
}

// Start runs after every component has been created, so the processor's outlet is open by now.
func (c *metricsConnector) Start(context.Context, component.Host) error {
	found, ok := outlet.Find(c.id)
	if !ok {
		return fmt.Errorf("connector %q carries the metrics of the processor of the same name, and no pipeline has one", c.id)
	}
	c.disconnect = found.Connect(c.next)
	return nil
}

func (c *metricsConnector) Shutdown(context.Context) error {
	if c.disconnect != nil {
		c.disconnect()
	}
	return nil
}

func (*metricsConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (*metricsConnector) ConsumeTraces(context.Context, ptrace.Traces) error { return nil }

func (*metricsConnector) ConsumeLogs(context.Context, plog.Logs) error { return nil }
