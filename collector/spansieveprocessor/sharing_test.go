package spansieveprocessor

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"spansieve/collector/spansieveconnector"
)

const derive = "processors: {genai: , genai_metrics: {interval: 10s}}"

// connect starts a connector, as the logs pipeline's exporter.
func (g *gateway) connect() *consumertest.MetricsSink {
	sink := new(consumertest.MetricsSink)
	set := connector.Settings{ID: g.settings.ID, TelemetrySettings: g.settings.TelemetrySettings}
	c, err := spansieveconnector.NewFactory().CreateLogsToMetrics(g.t.Context(), set, nil, sink)
	require.NoError(g.t, err)
	require.NoError(g.t, c.Start(g.t.Context(), nil))
	g.t.Cleanup(func() { _ = c.Shutdown(context.Background()) })
	return sink
}

func (g *gateway) createLogs(name string, sink *consumertest.LogsSink) processor.Logs {
	set := g.settings
	set.PipelineID = pipeline.NewIDWithName(pipeline.SignalLogs, name)
	created, err := NewFactory().CreateLogs(g.t.Context(), set, g.config, sink)
	require.NoError(g.t, err)
	g.t.Cleanup(func() { _ = created.Shutdown(context.Background()) })
	return created
}

func oneLogRecord() plog.Logs {
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr("started")
	return logs
}

func TestPipelinesOfOneNameShareAnInstance(t *testing.T) {
	g := newGateway(t, Config{})
	g.settings.PipelineID = pipeline.NewIDWithName(pipeline.SignalTraces, "llm")
	require.NoError(t, g.create())
	require.Same(t, g.sieve, g.createLogs("llm", nil).(*member).sieve)
	require.NotSame(t, g.sieve, g.createLogs("other", nil).(*member).sieve)
}

func TestNothingGoesToAPipelineThatIsNotRunning(t *testing.T) {
	d := newDisk()
	earlier := start(t, keepAll, d)
	earlier.send(calls(3, 0))
	earlier.stop()

	// The sampler is gone, so what waited is ready as soon as the journal has been read.
	g, logSink := newGateway(t, Config{Storage: &diskID}), new(consumertest.LogsSink)
	require.NoError(t, g.create())
	logs := g.createLogs("", logSink)
	require.NoError(t, logs.Start(t.Context(), d))
	require.NoError(t, logs.ConsumeLogs(t.Context(), oneLogRecord()))
	g.runFor(time.Minute)
	require.Zero(t, g.sink.SpanCount())

	require.NoError(t, g.Start(t.Context(), d))
	g.awaitSpans(3)
	g.stop()
	require.Error(t, g.ConsumeTraces(t.Context(), calls(1, 0)))
	require.NoError(t, logs.ConsumeLogs(t.Context(), oneLogRecord()))
	require.NoError(t, logs.Shutdown(t.Context()))
	require.Equal(t, 2, logSink.LogRecordCount())
}

func TestRefusedSpansDoNotHoldLogsBack(t *testing.T) {
	g, logSink := newGateway(t, Config{}), new(consumertest.LogsSink)
	logs := g.createLogs("", logSink)
	g.startOn(nil).refuseWith(errOutage)
	require.NoError(t, logs.Start(t.Context(), nil))
	g.send(calls(1, 0))
	require.NoError(t, logs.ConsumeLogs(t.Context(), oneLogRecord()))
	require.Equal(t, 1, logSink.LogRecordCount())
}

func TestDerivedMetricsGoToTheConnectorAndNameTheirReplica(t *testing.T) {
	g, received := newGateway(t, Config{Config: derive}), new(consumertest.MetricsSink)
	g.settings.ID = component.MustNewIDWithName("spansieve", "llm")
	g.settings.Resource.Attributes().PutStr("service.instance.id", "replica-7")
	metrics, err := NewFactory().CreateMetrics(t.Context(), g.settings, g.config, received)
	require.NoError(t, err)
	derived := g.connect()
	g.startOn(newDisk())
	require.NoError(t, metrics.Start(t.Context(), nil))

	g.send(calls(1, 0))
	own := pmetric.NewMetrics()
	own.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyGauge().DataPoints().AppendEmpty()
	for range 4 {
		moveClocks(4 * time.Second)
		require.NoError(t, metrics.ConsumeMetrics(t.Context(), own))
	}
	g.await(func() bool { return derived.DataPointCount() > 0 })
	require.Equal(t, 4, received.DataPointCount())
	resource := derived.AllMetrics()[0].ResourceMetrics().At(0).Resource()
	require.Equal(t, "replica-7/llm", resource.Attributes().AsRaw()["service.instance.id"])

	// A stop exports what has been counted since, although it drains nothing.
	exports := len(derived.AllMetrics())
	g.send(callsFrom(1, 1, 0))
	g.stop()
	require.NoError(t, metrics.Shutdown(t.Context()))
	require.Greater(t, len(derived.AllMetrics()), exports)
}

func TestAMissingConnectorIsReportedAndHoldsNobodyBack(t *testing.T) {
	g := start(t, derive, nil)
	g.send(calls(1, 0))
	g.runFor(12 * time.Second)
	g.await(func() bool { return g.figure("data_points_undelivered_total") > 0 })
	g.send(calls(1, 0))
	g.stop()
	refusals := g.log.FilterLevelExact(zap.WarnLevel).FilterMessageSnippet("refused").All()
	require.Contains(t, refusals[0].ContextMap()["error"], "add a spansieve connector")
}
