package spansieveprocessor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/processor"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/journal"
	"spansieve/collector/internal/outbox"
	"spansieve/collector/internal/outlet"
)

const tickInterval = time.Second

// How long a shutdown waits for a next component that takes nothing. It has no deadline of its own,
// and Kubernetes kills the Collector after 30 s.
var (
	shutdownSilence            = 15 * time.Second
	shutdownSilenceWithJournal = 3 * time.Second
)

const missingStorage = `spans wait in this config's sampler, and a restart would lose them. Keep them in a journal:

extensions:
  file_storage:
    directory: /var/lib/otelcol/storage
    create_directory: true
processors:
  %s:
    storage: file_storage
service:
  extensions: [file_storage]

Or keep them in memory, and accept that loss, with "storage: none"`

// sieve is what the pipelines of one name share: one instance of the module, its journal, and its
// output. The Collector starts and stops those pipelines in any order.
type sieve struct {
	sieveKey
	create instanceMaker
	// members is by signal. It does not change once one of them has started.
	members [3]*member
	outlet  *outlet.Outlet

	// These are set when the first member starts.
	telemetry *telemetry
	outbox    *outbox.Outbox
	store     *journal.Store // Nil without a journal.
	runner    *runner

	// lifecycle is held while a member starts or stops.
	lifecycle sync.Mutex
	stopTimer func()
	stopBegan time.Time
}

func newSieve(key sieveKey, create instanceMaker) *sieve {
	return &sieve{sieveKey: key, create: create, outlet: outlet.Open(key.id)}
}

// add tries the config on the signal, so that a mistake stops the start and does not lose every batch.
func (s *sieve) add(set processor.Settings, signal guest.Signal, next outbox.Next) (*member, error) {
	trial, err := s.create(false)
	if err != nil {
		return nil, err
	}
	defer trial.Close()
	if _, err := trial.Process(guest.Batch{Signal: signal}, time.Now()); err != nil {
		return nil, fmt.Errorf("the config cannot process %s: %w", signal, err)
	}
	if signal == guest.Traces && trial.HoldsSpans() {
		if err := s.checkJournal(); err != nil {
			return nil, err
		}
	}
	s.members[signal] = &member{sieve: s, settings: set, signal: signal, next: next, requests: make(chan struct{}, maxRequests)}
	return s.members[signal], nil
}

func (s *sieve) checkJournal() error {
	if s.config.Storage == nil {
		return fmt.Errorf(missingStorage, s.id)
	}
	if !s.config.hasJournal() {
		return nil
	}
	trial, err := s.create(true)
	if err == nil {
		trial.Close()
	}
	return err
}

func (s *sieve) countMembers(counts func(*member) bool) (count int) {
	for _, m := range s.members {
		if m != nil && counts(m) {
			count++
		}
	}
	return count
}

func (s *sieve) start(ctx context.Context, host component.Host, m *member) error {
	closeToJoining(s)
	s.lifecycle.Lock()
	defer s.lifecycle.Unlock()
	if s.stopTimer == nil {
		if err := s.open(ctx, host); err != nil {
			return errors.Join(err, s.close(ctx))
		}
	}
	s.outbox.Open(outbox.RouteOf(m.signal), m.next)
	m.isRunning.Store(true)
	// The connector starts before a member that lists it, but which those are cannot be known here.
	isAwaited := func(m *member) bool { return m.signal != guest.Metrics && !m.isRunning.Load() }
	if m.signal != guest.Metrics && s.countMembers(isAwaited) == 0 {
		s.outbox.Open(outbox.DerivedMetrics, s.outlet)
	}
	return nil
}

// open takes in what an earlier run has left, and starts the timer.
func (s *sieve) open(ctx context.Context, host component.Host) error {
	first := s.members[slices.IndexFunc(s.members[:], func(m *member) bool { return m != nil })]
	s.telemetry = newTelemetry(first.settings, first.signal)
	s.outbox = outbox.New(s.config.maxBatchBytes(), s.telemetry)
	s.runner = &runner{create: s.create, outbox: s.outbox, telemetry: s.telemetry, isPaused: s.isPaused}
	if s.config.hasJournal() {
		if err := s.openJournal(ctx, host); err != nil {
			return fmt.Errorf("storage %q: %w", s.config.Storage, err)
		}
	}
	if err := s.runner.start(); err != nil {
		return err
	}
	s.housekeep(ctx) // This logs the config's notes, and puts every series at 0.

	running, cancel := context.WithCancel(context.Background())
	var timer sync.WaitGroup
	timer.Go(func() {
		for ticks := time.Tick(tickInterval); ; {
			select {
			case <-running.Done():
				return
			case <-ticks:
				s.housekeep(running)
			}
		}
	})
	s.stopTimer = func() { cancel(); timer.Wait() }
	return nil
}

func (s *sieve) openJournal(ctx context.Context, host component.Host) error {
	extension, ok := host.GetExtensions()[*s.config.Storage]
	if !ok {
		return errors.New("there is no such extension: define it under extensions, and list it in service.extensions")
	}
	provider, ok := extension.(storage.Extension)
	if !ok {
		return errors.New("this is not a storage extension")
	}
	// file_storage locks one file for each id and name.
	client, err := provider.GetClient(ctx, component.KindProcessor, s.id, "journal_"+s.pipelineName)
	if err != nil {
		return err
	}
	s.store = journal.NewStore(client)
	left, damaged, err := s.store.LoadOutput()
	if err != nil {
		return err
	}
	s.telemetry.countDamagedOutput(damaged)
	// Output for a pipeline that is gone stays stored, in case it comes back.
	s.outbox.UseJournal(s.store, slices.DeleteFunc(left, func(output journal.Output) bool {
		return !s.hasRoute(outbox.Route(output.Route))
	}))
	// Recovered spans need a traces pipeline to go to.
	if s.members[guest.Traces] != nil {
		s.runner.store, s.runner.maxJournalBytes = s.store, s.config.maxJournalBytes()
	}
	return nil
}

func (s *sieve) hasRoute(route outbox.Route) bool {
	return s.countMembers(func(m *member) bool { return slices.Contains(routesOf(m.signal), route) }) > 0
}

// routesOf lists where the output goes that a signal's requests give rise to.
func routesOf(signal guest.Signal) []outbox.Route {
	if signal == guest.Metrics {
		return []outbox.Route{outbox.Metrics}
	}
	return []outbox.Route{outbox.RouteOf(signal), outbox.DerivedMetrics}
}

func (s *sieve) blocked(signal guest.Signal) error { return s.outbox.Blocked(routesOf(signal)...) }

// isPaused holds traces' waits while their further spans are being turned away.
func (s *sieve) isPaused() bool {
	traces := s.members[guest.Traces]
	if traces == nil {
		return s.outbox.Blocked(outbox.DerivedMetrics) != nil
	}
	return !traces.isRunning.Load() || s.blocked(guest.Traces) != nil
}

// housekeep does what no request brings about. Its errors have been logged where they arose.
func (s *sieve) housekeep(ctx context.Context) {
	parcels, _ := s.runner.tick()
	// The sooner the journal learns of a delivery, the less a crash sends twice.
	briefly, cancel := context.WithTimeout(ctx, tickInterval/4)
	defer cancel()
	_ = outbox.Await(briefly, parcels)
	s.outbox.Secure()
	_ = s.runner.publish()
	_ = s.runner.replaceIfSwollen()
	if s.store != nil {
		_ = s.store.Flush()
	}
}

func (s *sieve) stop(ctx context.Context, m *member) (err error) {
	closeToJoining(s)
	s.lifecycle.Lock()
	defer s.lifecycle.Unlock()
	if !m.isRunning.Swap(false) {
		return nil
	}
	if s.stopBegan.IsZero() {
		s.stopBegan = time.Now()
	}
	isLast := s.countMembers(func(m *member) bool { return m.isRunning.Load() }) == 0
	if isLast {
		s.stopTimer()
	}
	err = s.finish(ctx, m.signal)
	s.outbox.Close(outbox.RouteOf(m.signal))
	if isLast {
		s.outbox.Close(outbox.DerivedMetrics)
		err = errors.Join(err, s.runner.publish())
		if s.store != nil {
			err = errors.Join(err, s.store.Flush())
		}
		s.outbox.Abandon()
		err = errors.Join(err, s.close(ctx))
	}
	return err
}

// finish sends on what the instance holds for a signal and the journal does not keep.
func (s *sieve) finish(ctx context.Context, signal guest.Signal) (err error) {
	staysInJournal := s.store != nil && !s.config.DrainOnShutdown
	patience := outbox.Patience{Since: s.stopBegan, Silence: shutdownSilence}
	if staysInJournal {
		patience.Silence, patience.UntilRefused = shutdownSilenceWithJournal, true
	}
	release := (*guest.Instance).Suspend
	if signal == guest.Traces && !staysInJournal {
		release = (*guest.Instance).Drain
		err = s.runner.publish()
		s.telemetry.countDecidedAtShutdown(s.store != nil)
	}
	for more := true; more; {
		var failure error
		if more = false; signal != guest.Metrics {
			more, failure = s.runner.release(release)
		}
		err = cmp.Or(err, failure)
		for _, route := range routesOf(signal) {
			s.outbox.Finish(ctx, route, patience)
		}
	}
	return err
}

func (s *sieve) close(ctx context.Context) error {
	s.runner.close()
	if s.store == nil {
		return nil
	}
	return s.store.Close(ctx)
}
