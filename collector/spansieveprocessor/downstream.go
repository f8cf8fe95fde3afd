package spansieveprocessor

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/outlet"
)

var errNoConnector = errors.New("derived metrics have nowhere to go: add a spansieve connector with " +
	"this processor's name to the pipeline's exporters and to the receivers of a metrics pipeline")

// downstream is where a pipeline's output goes. Only a traces pipeline emits a second signal: the
// metrics that it derives.
type downstream struct {
	traces  consumer.Traces
	metrics *outlet.Outlet
	logs    consumer.Logs
}

// send passes one batch on, and returns how many spans, data points or log records it held.
func (d downstream) send(ctx context.Context, batch guest.Batch) (items int, err error) {
	switch batch.Signal {
	case guest.Traces:
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(batch.Payload)
		if err != nil {
			return 0, err
		}
		return traces.SpanCount(), d.traces.ConsumeTraces(ctx, traces)
	case guest.Logs:
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(batch.Payload)
		if err != nil {
			return 0, err
		}
		return logs.LogRecordCount(), d.logs.ConsumeLogs(ctx, logs)
	default:
		metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(batch.Payload)
		if err != nil {
			return 0, err
		}
		next := d.metrics.Load()
		if next == nil {
			return metrics.DataPointCount(), errNoConnector
		}
		return metrics.DataPointCount(), (*next).ConsumeMetrics(ctx, metrics)
	}
}
