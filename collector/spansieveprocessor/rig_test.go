package spansieveprocessor

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

// These tests run the real module, with a storage in memory and a clock that they can move. What needs
// a whole Collector is in collector/e2e.
const (
	cacheDir   = "../../target/wazero"
	keepAll    = "processors: {tail_sampling: {decision_wait: 1m, policies: [{name: all, type: always_sample}]}}"
	keepErrors = `processors: {genai: , tail_sampling: {decision_wait: 1m, policies: [
		{name: errors, type: status_code, status_code: {status_codes: [ERROR]}}]}}`
	keepPrompts = "processors: {genai_redact: {mode: keep}}"
	holdPrompts = `processors: {genai_redact: {mode: keep}, tail_sampling: {decision_wait: 1m, max_waiting_bytes: 1073741824,
		policies: [{name: all, type: always_sample}]}}`
)

var (
	diskID    = component.MustNewID("disk")
	errOutage = errors.New("the queue is full")

	// How far the tests have moved each clock.
	wallAhead, monotonicAhead atomic.Int64
)

func init() {
	real := readClocks
	readClocks = func() (time.Time, time.Duration) {
		wall, monotonic := real()
		return wall.Add(time.Duration(wallAhead.Load())), monotonic + time.Duration(monotonicAhead.Load())
	}
	shutdownSilence, shutdownSilenceWithJournal = time.Second, time.Second
}

func moveClocks(step time.Duration) {
	wallAhead.Add(int64(step))
	monotonicAhead.Add(int64(step))
}

// disk is a storage extension, its one client, and a host that has it.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client
	isFull atomic.Bool

	mu     sync.Mutex
	values map[string][]byte
}

func newDisk() *disk { return &disk{values: map[string][]byte{}} }

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{diskID: d}
}

func (d *disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}

func (d *disk) Close(context.Context) error { return nil }

func (d *disk) Batch(_ context.Context, operations ...*storage.Operation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, operation := range operations {
		if operation.Type == storage.Set && d.isFull.Load() {
			return storage.ErrStorageFull
		}
	}
	for _, operation := range operations {
		switch operation.Type {
		case storage.Get:
			operation.Value = d.values[operation.Key]
		case storage.Set:
			d.values[operation.Key] = operation.Value
		case storage.Delete:
			delete(d.values, operation.Key)
		}
	}
	return nil
}

// snapshot is the disk as a crash would leave it now.
func (d *disk) snapshot() *disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &disk{values: maps.Clone(d.values)}
}

func (d *disk) bytes() (bytes int) {
	for _, value := range d.snapshot().values {
		bytes += len(value)
	}
	return bytes
}

// gateway is a processor in a traces pipeline, with its surroundings.
type gateway struct {
	*member
	t         *testing.T
	config    *Config
	settings  processor.Settings
	telemetry *componenttest.Telemetry
	log       *observer.ObservedLogs
	sink      consumertest.TracesSink
	// obstacle, if it is set, decides whether the next component takes a batch.
	obstacle atomic.Pointer[func(context.Context) error]
}

func newGateway(t *testing.T, config Config) *gateway {
	config.CacheDir = cacheDir
	core, log := observer.New(zap.InfoLevel)
	g := &gateway{t: t, config: &config, telemetry: componenttest.NewTelemetry(), log: log}
	g.settings = processor.Settings{ID: component.MustNewID("spansieve"), TelemetrySettings: g.telemetry.NewTelemetrySettings()}
	g.settings.Logger = zap.New(core)
	return g
}

func (g *gateway) create() error {
	next, _ := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		if obstacle := g.obstacle.Load(); obstacle != nil {
			return (*obstacle)(ctx)
		}
		return g.sink.ConsumeTraces(ctx, traces)
	})
	created, err := NewFactory().CreateTraces(g.t.Context(), g.settings, g.config, next)
	if err == nil {
		g.member = created.(*member)
		g.t.Cleanup(func() { _ = created.Shutdown(context.Background()) })
	}
	return err
}

// start runs a config with a journal on the disk, or in memory if that is nil.
func start(t *testing.T, config string, d *disk) *gateway {
	g := newGateway(t, Config{Config: config})
	return g.startOn(d)
}

func (g *gateway) startOn(d *disk) *gateway {
	if g.config.Storage = &diskID; d == nil {
		g.config.Storage = &noStorage
	}
	require.NoError(g.t, g.create())
	require.NoError(g.t, g.Start(g.t.Context(), d))
	return g
}

func (g *gateway) stop() { require.NoError(g.t, g.Shutdown(context.Background())) }

func (g *gateway) send(traces ptrace.Traces) {
	require.NoError(g.t, g.ConsumeTraces(g.t.Context(), traces))
}

func (g *gateway) refuseWith(err error) {
	obstacle := func(context.Context) error { return err }
	g.obstacle.Store(&obstacle)
}

// runFor lets time pass, with a tick for each step.
func (g *gateway) runFor(duration time.Duration) {
	const step = 4 * time.Second
	for ; duration > 0; duration -= step {
		moveClocks(min(step, duration))
		g.sieve.housekeep(g.t.Context())
	}
}

func (g *gateway) await(condition func() bool) {
	g.t.Helper()
	require.Eventually(g.t, condition, time.Minute, 5*time.Millisecond)
}

func (g *gateway) awaitSpans(count int) {
	g.t.Helper()
	g.await(func() bool { return g.sink.SpanCount() >= count && g.sieve.outbox.WaitingBytes() == 0 })
	require.Equal(g.t, count, g.sink.SpanCount())
}

func (g *gateway) figure(name string) (sum float64) {
	metric, err := g.telemetry.GetMetric(metricPrefix + name)
	require.NoError(g.t, err)
	for _, point := range metric.Data.(metricdata.Sum[float64]).DataPoints {
		sum += point.Value
	}
	return sum
}

var lastSpanID atomic.Uint64

// calls makes a chat call in each of the first so many traces.
func calls(count, promptBytes int) ptrace.Traces { return callsFrom(0, count, promptBytes) }

func callsFrom(firstTrace, count, promptBytes int) ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for i := range count {
		span := spans.AppendEmpty()
		span.SetTraceID([16]byte(binary.BigEndian.AppendUint64([]byte("a trace "), uint64(firstTrace+i))))
		span.SetSpanID([8]byte(binary.BigEndian.AppendUint64(nil, lastSpanID.Add(1))))
		span.Attributes().PutStr("gen_ai.operation.name", "chat")
		span.Attributes().PutStr("gen_ai.provider.name", "acme")
		span.Attributes().PutStr("gen_ai.request.model", "in-house")
		span.Attributes().PutInt("gen_ai.usage.input_tokens", 1_000_000)
		span.Attributes().PutStr("gen_ai.prompt", "CANARY"+strings.Repeat(" ", promptBytes))
	}
	return traces
}

func failed(traces ptrace.Traces) ptrace.Traces {
	for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
	return traces
}
