package spansieveprocessor

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"golang.org/x/text/encoding/unicode"

	"spansieve/collector/internal/guest"
)

// These tests run the real module, for what cannot be brought about from outside a Collector or
// needs none. The rest are in collector/e2e.
const (
	wasmFile = "../../dist/spansieve.wasm"
	cacheDir = "../../target/wazero"
	holdAll  = "processors: {tail_sampling: {decision_wait: 1h, policies: [{name: all, type: always_sample}]}}"
)

// observed is a processor's surroundings.
type observed struct {
	settings  processor.Settings
	telemetry *componenttest.Telemetry
	log       *observer.ObservedLogs
	sink      consumertest.TracesSink
}

func observe() *observed {
	core, log := observer.New(zap.InfoLevel)
	o := &observed{telemetry: componenttest.NewTelemetry(), log: log}
	o.settings = processor.Settings{ID: component.MustNewID("spansieve"), TelemetrySettings: o.telemetry.NewTelemetrySettings()}
	o.settings.Logger = zap.New(core)
	return o
}

func (o *observed) figure(t *testing.T, name string) (sum float64) {
	metric, err := o.telemetry.GetMetric(metricPrefix + name)
	require.NoError(t, err)
	for _, point := range metric.Data.(metricdata.Sum[float64]).DataPoints {
		sum += point.Value
	}
	return sum
}

// run takes the batches, all at once, through a processor's whole life.
func (o *observed) run(t *testing.T, config Config, batches ...ptrace.Traces) {
	config.WasmFile, config.CacheDir = wasmFile, cacheDir
	p, err := NewFactory().CreateTraces(t.Context(), o.settings, &config, &o.sink)
	require.NoError(t, err)
	require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))
	var senders sync.WaitGroup
	for _, batch := range batches {
		senders.Go(func() { assert.NoError(t, p.ConsumeTraces(t.Context(), batch)) })
	}
	senders.Wait()
	require.NoError(t, p.Shutdown(context.Background()))
}

// calls makes chat calls, each a trace of its own.
func calls(count, promptBytes int) ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for i := range count {
		var id [16]byte
		binary.BigEndian.PutUint64(id[:], uint64(i+1))
		span := spans.AppendEmpty()
		span.SetTraceID(id)
		span.SetSpanID([8]byte(id[:8]))
		span.Attributes().PutStr("gen_ai.operation.name", "chat")
		span.Attributes().PutStr("gen_ai.provider.name", "acme")
		span.Attributes().PutStr("gen_ai.request.model", "in-house")
		span.Attributes().PutInt("gen_ai.usage.input_tokens", 1_000_000)
		span.Attributes().PutStr("gen_ai.prompt", strings.Repeat("x", promptBytes))
	}
	return traces
}

func TestATrappedInstanceIsReportedAndReplaced(t *testing.T) {
	const sixteenMiB = 256
	wasm, err := os.ReadFile(wasmFile)
	require.NoError(t, err)
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	require.NoError(t, err)
	cramped, err := guest.Compile(t.Context(), wasm, wazero.NewRuntimeConfig().WithCompilationCache(cache).WithMemoryLimitPages(sixteenMiB))
	require.NoError(t, err)
	o := observe()
	create := func() (*guest.Instance, error) { return cramped.Create(holdAll, guest.Options{}) }
	s, err := newSieve(o.settings, guest.Traces, create, downstream{traces: &o.sink})
	require.NoError(t, err)
	require.NoError(t, s.Start(t.Context(), componenttest.NewNopHost()))

	require.NoError(t, s.ConsumeTraces(t.Context(), calls(3, 0)))
	require.NoError(t, s.publish())
	err = s.ConsumeTraces(t.Context(), calls(20, 1<<20))
	require.ErrorIs(t, err, guest.ErrTrapped)
	require.True(t, consumererror.IsPermanent(err))
	require.Equal(t, 1, o.log.FilterLevelExact(zap.ErrorLevel).FilterMessageSnippet("trapped").Len())

	require.NoError(t, s.ConsumeTraces(t.Context(), calls(5, 0)))
	require.NoError(t, s.Shutdown(context.Background()))
	require.Equal(t, 5, o.sink.SpanCount())
	for name, want := range map[string]float64{
		"traps_total": 1, "spans_received_total": 8, "spans_emitted_total": 5, "spans_lost_total": 3, "spans_held": 0,
	} {
		require.Equal(t, want, o.figure(t, name), name)
	}
}

// One call into the module returns about 16 MiB.
func TestLargeOutputComesWholeInBatchesThatGRPCTakes(t *testing.T) {
	for _, config := range []string{holdAll, "processors: {genai: }"} {
		o := observe()
		o.run(t, Config{Config: config}, calls(200, 120_000), calls(200, 120_000), calls(200, 10))
		require.Equal(t, 600, o.sink.SpanCount())
		for _, batch := range o.sink.AllTraces() {
			require.LessOrEqual(t, new(ptrace.ProtoMarshaler).TracesSize(batch), 4<<20)
		}
	}
}

func TestDerivedMetricsWithoutAConnectorAreReported(t *testing.T) {
	o := observe()
	o.run(t, Config{Config: "processors: {genai: , genai_metrics: }"}, calls(1, 0))
	refusals := o.log.FilterLevelExact(zap.WarnLevel).FilterMessageSnippet("refused").All()
	require.NotEmpty(t, refusals)
	require.Contains(t, refusals[0].ContextMap()["error"], "add a spansieve connector")
	require.Positive(t, o.figure(t, "data_points_undelivered_total"))
}

func TestAConfigSavedAsUTF16NamesItsPipelineAndAFileBesideIt(t *testing.T) {
	config, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`
processors:
  genai_cost: {prices_file: prices.json}
service:
  pipelines:
    traces/plain: {processors: []}
    traces/priced: {processors: [genai_cost]}
`)
	require.NoError(t, err)
	const prices = `[{"id": "acme", "name": "Acme", "api_pattern": "acme",
		"models": [{"id": "in-house", "match": {"equals": "in-house"}, "prices": {"input_mtok": 2.5}}]}]`
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prices.json"), []byte(prices), 0o600))
	o := observe()
	o.run(t, Config{ConfigFile: filepath.Join(dir, "config.yaml"), Pipeline: "traces/priced"}, calls(1, 0))
	span := o.sink.AllTraces()[0].ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
	require.Equal(t, 2.5, span.Attributes().AsRaw()["gen_ai.usage.cost"])
}

func TestABlockedExporterHoldsUpNeitherSendersNorShutdown(t *testing.T) {
	blocked, err := consumer.NewTraces(func(ctx context.Context, _ ptrace.Traces) error {
		<-ctx.Done()
		return ctx.Err()
	})
	require.NoError(t, err)
	o := observe()
	p, err := NewFactory().CreateTraces(t.Context(), o.settings, &Config{WasmFile: wasmFile, CacheDir: cacheDir}, blocked)
	require.NoError(t, err)
	p.(*sieve).mostStall = time.Millisecond
	require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))

	send := func() error {
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		return p.ConsumeTraces(impatient, calls(1, 0))
	}
	for taken := 0; taken < mostInFlight; {
		if send() == nil {
			taken++
		}
	}
	err = send()
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.False(t, consumererror.IsPermanent(err))

	require.NoError(t, p.Shutdown(context.Background()))
	require.EqualValues(t, mostInFlight, o.figure(t, "spans_undelivered_total"))
}
