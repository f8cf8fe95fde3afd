package spansieveprocessor

import (
	"context"
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

func TestRefusedOutputIsTriedAgainWhileSendersAreTurnedAway(t *testing.T) {
	for _, d := range []*disk{nil, newDisk()} {
		g := start(t, "", d)
		g.refuseWith(errOutage)
		g.send(calls(2, 0))
		err := g.ConsumeTraces(t.Context(), calls(5, 0))
		require.ErrorContains(t, err, errOutage.Error())
		require.False(t, consumererror.IsPermanent(err))
		g.await(func() bool { return g.figure("output_retries_total") >= 3 })

		g.obstacle.Store(nil)
		g.awaitSpans(2)
		g.send(calls(1, 0))
		g.stop()
		require.EqualValues(t, 3, g.figure("spans_received_total"))
		require.EqualValues(t, 1, g.figure("requests_deferred_total"))
		require.Zero(t, g.figure("spans_undelivered_total"))
	}
}

func TestATraceDoesNotUseUpItsWaitWhileItsSpansAreTurnedAway(t *testing.T) {
	g := start(t, keepErrors, newDisk())
	g.send(failed(callsFrom(1, 1, 0)))
	g.runFor(40 * time.Second)
	g.send(calls(1, 0))
	g.refuseWith(errOutage)
	g.runFor(24 * time.Second)
	g.await(func() bool { return g.figure("output_retries_total") > 0 })
	g.runFor(10 * time.Minute)

	g.obstacle.Store(nil)
	g.awaitSpans(1)
	g.send(failed(calls(1, 0)))
	g.runFor(time.Minute)
	g.awaitSpans(3)
}

func TestAPermanentErrorIsCountedAndHoldsNobodyBack(t *testing.T) {
	g := start(t, "", nil)
	g.refuseWith(consumererror.NewPermanent(errOutage))
	g.send(calls(2, 0))
	g.send(calls(3, 0))
	require.EqualValues(t, 5, g.figure("spans_undelivered_total"))
	require.Equal(t, 2, g.log.FilterLevelExact(zap.WarnLevel).FilterMessageSnippet("which is lost").Len())
}

func TestABlockedExporterHoldsUpNeitherSendersNorShutdown(t *testing.T) {
	blocked := func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	inMemory := start(t, "", nil)
	inMemory.obstacle.Store(&blocked)
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err := inMemory.ConsumeTraces(impatient, calls(2, 0))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.False(t, consumererror.IsPermanent(err))
	inMemory.stop()
	require.EqualValues(t, 2, inMemory.figure("spans_undelivered_total"))

	d := newDisk()
	journaled := start(t, "", d)
	journaled.obstacle.Store(&blocked)
	journaled.send(calls(2, 0))
	journaled.stop()
	require.Zero(t, journaled.figure("spans_undelivered_total"))
	start(t, "", d).awaitSpans(2)
}

// The Collector writes a span's missing ids, and the module does not.
func bareSpans(count int) ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for i := range count {
		spans.AppendEmpty().SetSpanID([8]byte(binary.BigEndian.AppendUint64(nil, uint64(i+1))))
	}
	return traces
}

func TestOutputComesWholeInRequestsOfUnderOneMiB(t *testing.T) {
	for _, config := range []string{holdPrompts, keepPrompts} {
		g := start(t, config, nil)
		g.send(calls(200, 120_000)) // One call into the module returns about 16 MiB.
		g.send(bareSpans(80_000))
		g.stop()
		require.Equal(t, 80_200, g.sink.SpanCount())
		for _, batch := range g.sink.AllTraces() {
			require.Less(t, new(ptrace.ProtoMarshaler).TracesSize(batch), 1<<20)
		}
	}
}

func TestALargeResourceIsNotRepeatedForEachSpan(t *testing.T) {
	for _, size := range []int{990_000, 1_500_000} {
		g, traces := start(t, keepPrompts, nil), calls(1000, 0)
		traces.ResourceSpans().At(0).Resource().Attributes().PutEmptyBytes("large").FromRaw(make([]byte, size))
		g.send(traces)
		require.Equal(t, 1000, g.sink.SpanCount())
		require.Less(t, len(g.sink.AllTraces()), 5)
	}
}

func TestAMetricOfVeryManyPointsIsSplitToo(t *testing.T) {
	g, sink := newGateway(t, Config{MaxBatchBytes: 20_000}), new(consumertest.MetricsSink)
	p, err := NewFactory().CreateMetrics(t.Context(), g.settings, g.config, sink)
	require.NoError(t, err)
	require.NoError(t, p.Start(t.Context(), nil))
	metrics := pmetric.NewMetrics()
	points := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyGauge().DataPoints()
	for i := range 5000 {
		points.AppendEmpty().Attributes().PutInt("queue", int64(i))
	}
	require.NoError(t, p.ConsumeMetrics(t.Context(), metrics))
	require.NoError(t, p.Shutdown(t.Context()))
	require.Equal(t, 5000, sink.DataPointCount())
	for _, batch := range sink.AllMetrics() {
		require.LessOrEqual(t, new(pmetric.ProtoMarshaler).MetricsSize(batch), 20_000)
	}
}
