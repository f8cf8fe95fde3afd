package spansieveprocessor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"spansieve/collector/internal/guest"
)

const (
	tickInterval = time.Second

	// mostInFlight bounds the batches in hand while the next component blocks. Further senders wait.
	mostInFlight = 16

	// The Collector's shutdown has no deadline, and Kubernetes kills it after 30 s.
	defaultMostStall = 15 * time.Second
)

// step is one of the calls that may produce output.
type step func(*guest.Instance, time.Time) (guest.Output, error)

// sieve is the processor of one Collector pipeline.
type sieve struct {
	create    func() (*guest.Instance, error)
	next      downstream
	logger    *zap.Logger
	telemetry *telemetry

	// sending is the context of all output. A batch mixes the spans of many senders, so it must
	// carry neither the deadline nor the metadata of the one whose request happened to release it.
	sending      context.Context
	abortSending context.CancelFunc
	stopTimer    context.CancelFunc
	workers      sync.WaitGroup
	inFlight     chan struct{}

	// During shutdown, watchdog aborts the sending once nothing has gone through for mostStall.
	watchdog  atomic.Pointer[time.Timer]
	mostStall time.Duration

	// mu is held for calls into the instance, and never while marshalling or sending.
	mu       sync.Mutex
	instance *guest.Instance // Nil until needed, and again after a trap.
}

func newSieve(set processor.Settings, signal guest.Signal, create func() (*guest.Instance, error), next downstream) (*sieve, error) {
	// A config that refuses this signal should stop the start, rather than lose every batch.
	trial, err := create()
	if err != nil {
		return nil, err
	}
	defer trial.Close()
	if _, err := trial.Process(guest.Batch{Signal: signal}, time.Now()); err != nil {
		return nil, fmt.Errorf("the config cannot process %s: %w", signal, err)
	}
	s := &sieve{create: create, next: next, logger: set.Logger, telemetry: newTelemetry(set, signal)}
	s.inFlight, s.mostStall = make(chan struct{}, mostInFlight), defaultMostStall
	s.sending, s.abortSending = context.WithCancel(context.Background())
	return s, nil
}

func (s *sieve) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (s *sieve) Start(context.Context, component.Host) error {
	// This first tick logs the config's notes, and puts every series at 0.
	if err := errors.Join(s.tick(), s.publish()); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.Background())
	s.stopTimer = stop
	// Apart, so that the counters stay fresh while output is blocked.
	s.workers.Go(func() { everyTick(running, s.tick) })
	s.workers.Go(func() { everyTick(running, s.publish) })
	return nil
}

func everyTick(running context.Context, work func() error) {
	for ticks := time.Tick(tickInterval); ; {
		select {
		case <-running.Done():
			return
		case <-ticks:
			_ = work() // It has been logged, and there is nobody else to tell.
		}
	}
}

// Shutdown runs after the receivers have stopped and before the exporters do.
func (s *sieve) Shutdown(ctx context.Context) error {
	defer s.abortSending()
	if s.stopTimer == nil {
		return nil
	}
	defer context.AfterFunc(ctx, s.abortSending)()
	s.watchdog.Store(time.AfterFunc(s.mostStall, s.abortSending))
	s.stopTimer()
	s.workers.Wait()
	s.stopTimer = nil
	err := errors.Join(s.run((*guest.Instance).Drain, (*guest.Instance).Drain), s.publish())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discardInstance()
	return err
}

func (s *sieve) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	payload, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	return s.consume(ctx, guest.Batch{Signal: guest.Traces, Payload: payload}, err)
}

func (s *sieve) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	payload, err := new(pmetric.ProtoMarshaler).MarshalMetrics(metrics)
	return s.consume(ctx, guest.Batch{Signal: guest.Metrics, Payload: payload}, err)
}

func (s *sieve) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	payload, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	return s.consume(ctx, guest.Batch{Signal: guest.Logs, Payload: payload}, err)
}

func (s *sieve) consume(ctx context.Context, batch guest.Batch, err error) error {
	if err != nil {
		return consumererror.NewPermanent(err)
	}
	select {
	case s.inFlight <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err() // Nothing was taken in, so the sender may try again.
	}
	done := make(chan error, 1)
	s.workers.Go(func() {
		defer func() { <-s.inFlight }()
		process := func(in *guest.Instance, now time.Time) (guest.Output, error) { return in.Process(batch, now) }
		done <- s.run(process, (*guest.Instance).Tick)
	})
	select {
	case err = <-done:
	case <-ctx.Done(): // The batch is ours now. A receiver cannot stop while it waits here.
	}
	if err != nil {
		// The same bytes would be refused again, or trap again and take more spans with them.
		return consumererror.NewPermanent(err)
	}
	return nil
}

func (s *sieve) tick() error {
	return s.run((*guest.Instance).Tick, (*guest.Instance).Tick)
}

// run calls first, and then rest for as long as more output is ready.
func (s *sieve) run(first, rest step) error {
	for call := first; ; call = rest {
		var output guest.Output
		err := s.withInstance(func(in *guest.Instance) (err error) {
			output, err = call(in, time.Now())
			return err
		})
		if err != nil {
			return err
		}
		for _, warning := range output.Warnings {
			s.log(warning)
		}
		for _, batch := range output.Batches {
			s.send(batch)
		}
		if !output.More {
			return nil
		}
	}
}

func (s *sieve) publish() error {
	return s.withInstance(func(in *guest.Instance) error {
		report, err := in.Report()
		if err == nil {
			s.telemetry.publish(report, in.MemoryBytes())
		}
		return err
	})
}

// withInstance lends the instance out, logs any failure, and sees to it that a trapped one is replaced.
func (s *sieve) withInstance(use func(*guest.Instance) error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instance == nil {
		if s.instance, err = s.create(); err != nil {
			s.logger.Error("spansieve could not start an instance", zap.Error(err))
			return err
		}
	}
	err = use(s.instance)
	if errors.Is(err, guest.ErrTrapped) {
		lost := s.telemetry.countTrap()
		s.discardInstance()
		s.logger.Error("spansieve trapped and is replaced; the spans that it held are lost",
			zap.Float64("spans_held_at_last_tick", lost), zap.Error(err))
	} else if err != nil {
		s.logger.Warn("spansieve refused a batch", zap.Error(err))
	}
	return err
}

func (s *sieve) discardInstance() {
	if s.instance != nil {
		s.instance.Close()
		s.instance = nil
	}
	s.telemetry.forgetInstance()
}

// send does not tell the sender of a refusal: the batch may hold others' spans, and a retry would be
// sampled and counted a second time. Retrying is the job of the exporter's queue.
func (s *sieve) send(batch guest.Batch) {
	if items, err := s.next.send(s.sending, batch); err != nil {
		s.telemetry.countUndelivered(batch.Signal, items)
		s.logger.Warn("the next component refused spansieve's output, which is lost",
			zap.Stringer("signal", batch.Signal), zap.Int("items", items), zap.Error(err))
	} else if watchdog := s.watchdog.Load(); watchdog != nil {
		watchdog.Reset(s.mostStall)
	}
}

func (s *sieve) log(warning guest.Warning) {
	level := zap.InfoLevel
	if warning.Severity == guest.SeverityWarning {
		level = zap.WarnLevel
	}
	lines := strings.Split(strings.TrimSpace(warning.Message), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	s.logger.Log(level, fmt.Sprintf("%s[%s]: %s", warning.Severity, warning.Code, lines[0]),
		zap.String("code", warning.Code), zap.String("subject", warning.Subject),
		zap.String("cause", warning.Cause), zap.Strings("details", lines[1:]))
}
