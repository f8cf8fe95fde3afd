package spansieveprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/outbox"
)

const (
	// maxRequests bounds the requests of one pipeline that are in hand. Further senders wait.
	maxRequests = 16

	// The module has the same limit. Checking it here keeps such a request out of the module's memory.
	maxRequestBytes = 64 << 20
)

var errNotRunning = errors.New("spansieve is not running")

// member is the processor as one of the Collector's pipelines sees it.
type member struct {
	sieve     *sieve
	settings  processor.Settings
	signal    guest.Signal
	next      outbox.Next
	requests  chan struct{}
	isRunning atomic.Bool
}

func (m *member) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// Start runs after this pipeline's next component has started. The other pipelines' may not have.
func (m *member) Start(ctx context.Context, host component.Host) error {
	return m.sieve.start(ctx, host, m)
}

// Shutdown runs after this pipeline's receivers have stopped, and before its next component does.
func (m *member) Shutdown(ctx context.Context) error { return m.sieve.stop(ctx, m) }

func (m *member) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	return m.consume(ctx, func() ([]byte, error) { return new(ptrace.ProtoMarshaler).MarshalTraces(traces) })
}

func (m *member) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	return m.consume(ctx, func() ([]byte, error) { return new(pmetric.ProtoMarshaler).MarshalMetrics(metrics) })
}

func (m *member) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	return m.consume(ctx, func() ([]byte, error) { return new(plog.ProtoMarshaler).MarshalLogs(logs) })
}

// consume returns nil once all that the request has given rise to is in the journal or with the next
// component. Without a journal, it may also be in memory. A plain error tells the sender to try again.
func (m *member) consume(ctx context.Context, marshal func() ([]byte, error)) error {
	if !m.isRunning.Load() {
		return errNotRunning
	}
	select {
	case m.requests <- struct{}{}:
		defer func() { <-m.requests }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := m.admit(); err != nil {
		return err
	}
	payload, err := marshal()
	if err == nil && len(payload) > maxRequestBytes {
		err = fmt.Errorf("too_large: the batch has %d bytes, which is over the limit of 64 MiB", len(payload))
	}
	if err != nil {
		m.sieve.telemetry.count("batches_refused_total", 1)
		return m.refuse(err)
	}

	parcels, err := m.sieve.runner.process(guest.Batch{Signal: m.signal, Payload: payload})
	switch _, isRefusal := errors.AsType[*guest.BatchError](err); {
	case isRefusal:
		return m.refuse(err)
	case errors.Is(err, errBatchTrapped):
		return consumererror.NewPermanent(err) // The same bytes would trap the next instance too.
	case err != nil:
		return err
	}
	return outbox.Await(ctx, parcels)
}

// admit turns a request away, before anything of it is taken in, if it could not be kept safe.
func (m *member) admit() error {
	cause, err := "downstream", m.sieve.blocked(m.signal)
	if err == nil {
		cause, err = "journal", m.sieve.runner.journalProblem(m.signal)
	}
	if err != nil {
		m.sieve.telemetry.countDeferred(m.signal, cause)
	}
	return err
}

// refuse gives the error that the OTLP receiver turns into 400 or INVALID_ARGUMENT.
func (m *member) refuse(err error) error {
	m.sieve.telemetry.logRefusedBatch(m.signal, err)
	return consumererror.NewPermanent(status.Error(codes.InvalidArgument, err.Error()))
}
