package spansieveprocessor

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/journal"
	"spansieve/collector/internal/outbox"
)

const (
	// An instance is swollen if this much of its memory is unused, and that is most of it.
	maxUnusedBytes = 256 << 20
	// A new instance has forgotten recent calls, so traffic that swells each one must not replace them all.
	minTimeBetweenReplacements = time.Minute
)

var errBatchTrapped = errors.New("spansieve failed on this batch")

// call is one of the instance's functions that give output.
type call func(*guest.Instance, time.Time) (guest.Output, error)

// runner owns the instance. It moves the output of each call to the outbox and the changes to the
// journal, and replaces an instance that has trapped or is swollen.
type runner struct {
	create    instanceMaker
	outbox    *outbox.Outbox
	telemetry *telemetry
	// isPaused says whether spans cannot come in now.
	isPaused func() bool
	// store is nil if the instance keeps no journal.
	store           *journal.Store
	maxJournalBytes uint64
	journalBytes    atomic.Uint64

	// mu is held for calls into the instance, and never while marshalling or sending.
	mu       sync.Mutex
	instance *guest.Instance // Nil until needed, and again once it is discarded.
	isClosed bool
	clock    waitClock
	// firstBatch is the number that the outbox gave the instance's first batch.
	firstBatch uint64
	// parcels is the output of the current turn.
	parcels  []*outbox.Parcel
	replaced time.Time
}

// start makes the first instance. It writes nothing, so a full disk does not stop the start.
func (r *runner) start() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ensureInstance()
}

// turn lends the instance out, and then writes the journal and starts to send the output, in that order.
func (r *runner) turn(use func(now time.Time) error) ([]*outbox.Parcel, error) {
	r.mu.Lock()
	err := r.ensureInstance()
	if err == nil {
		err = r.useInstance(use)
	} else if !r.isClosed {
		r.telemetry.logNoInstance(err)
	}
	parcels := r.parcels
	r.parcels = nil
	r.mu.Unlock()

	if r.store != nil && !errors.Is(err, errNotRunning) {
		// The output leaves even if this fails, since its delivery is what makes room in the journal.
		if failure := r.store.Flush(); failure != nil {
			r.telemetry.countJournalFailure(failure)
			err = errors.Join(err, fmt.Errorf("cannot write the journal: %v", failure))
		}
	}
	r.outbox.Dispatch(parcels)
	return parcels, err
}

func (r *runner) useInstance(use func(now time.Time) error) error {
	now, from := r.clock.read(r.isPaused())
	if !from.IsZero() {
		r.instance.SetClock(from)
	}
	err := use(now)
	if r.instance != nil && !errors.Is(err, guest.ErrTrapped) {
		_, syncErr := r.syncJournal()
		err = errors.Join(err, syncErr)
	}
	if errors.Is(err, guest.ErrTrapped) {
		r.telemetry.countTrap(r.store != nil, err)
		r.discardInstance()
	}
	return err
}

// process returns the output of a request, and any that was due before it.
func (r *runner) process(batch guest.Batch) ([]*outbox.Parcel, error) {
	return r.turn(func(now time.Time) error {
		metricsRoute := outbox.DerivedMetrics
		if batch.Signal == guest.Metrics {
			// Derived metrics that are due must not be taken for this request's.
			if err := r.callForAll((*guest.Instance).Tick, now, metricsRoute); err != nil {
				return err
			}
			metricsRoute = outbox.Metrics
		}
		process := func(in *guest.Instance, now time.Time) (guest.Output, error) { return in.Process(batch, now) }
		err := r.callForAll(process, now, metricsRoute)
		if errors.Is(err, guest.ErrTrapped) {
			return fmt.Errorf("%w: %w", errBatchTrapped, err)
		}
		return err
	})
}

func (r *runner) tick() ([]*outbox.Parcel, error) {
	return r.turn(func(now time.Time) error { return r.callForAll((*guest.Instance).Tick, now, outbox.DerivedMetrics) })
}

// release makes one call of Drain or Suspend, and says whether there is more.
func (r *runner) release(function call) (more bool, err error) {
	_, err = r.turn(func(now time.Time) (err error) {
		more, err = r.callOnce(function, now, outbox.DerivedMetrics)
		return err
	})
	return more, err
}

// callForAll makes a call, and ticks for as long as more output is ready.
func (r *runner) callForAll(function call, now time.Time, metricsRoute outbox.Route) error {
	more, err := r.callOnce(function, now, metricsRoute)
	for more {
		more, err = r.callOnce((*guest.Instance).Tick, now, metricsRoute)
	}
	return err
}

func (r *runner) callOnce(function call, now time.Time, metricsRoute outbox.Route) (more bool, err error) {
	output, err := function(r.instance, now)
	for _, warning := range output.Warnings {
		r.telemetry.logWarning(warning)
	}
	for _, batch := range output.Batches {
		route := outbox.RouteOf(batch.Signal)
		if route == outbox.Metrics {
			route = metricsRoute
		}
		r.parcels = append(r.parcels, r.outbox.Add(route, batch.Payload))
	}
	return output.More, err
}

// syncJournal queues the instance's changes, gives it the records that it asks for, and says whether
// it asked for any.
func (r *runner) syncJournal() (hasRead bool, err error) {
	if r.store == nil {
		return false, nil
	}
	_, safe := r.outbox.Counts()
	changes, err := r.instance.SyncJournal(max(safe, r.firstBatch) - r.firstBatch)
	if err != nil {
		return false, err
	}
	r.store.Queue(changes)
	r.journalBytes.Store(changes.Bytes)
	if len(changes.Reads) == 0 {
		return false, nil
	}
	records, err := r.store.Read(changes.Reads)
	for _, record := range records {
		r.instance.LoadRecord(record)
	}
	return true, err
}

// journalProblem says why the journal can take no more of a signal, if there is a reason.
func (r *runner) journalProblem(signal guest.Signal) error {
	if r.store == nil {
		return nil
	}
	if failure := r.store.Failure(); failure != nil {
		return fmt.Errorf("cannot write the journal: %v", failure)
	}
	if signal == guest.Traces && r.journalBytes.Load() >= r.maxJournalBytes {
		return fmt.Errorf("the journal has reached max_journal_bytes, which is %d", r.maxJournalBytes)
	}
	return nil
}

// ensureInstance starts an instance if there is none, and has it take the journal in.
func (r *runner) ensureInstance() (err error) {
	if r.isClosed {
		return errNotRunning
	} else if r.instance != nil {
		return nil
	}
	if r.instance, err = r.create(r.store != nil); err != nil {
		return err
	}
	r.clock = waitClock{}
	now, _ := readClocks()
	r.instance.SetClock(now) // For processors that stamp recovered spans.
	r.firstBatch, _ = r.outbox.Counts()
	for hasRead := true; hasRead && err == nil; {
		hasRead, err = r.syncJournal()
	}
	if err != nil {
		r.discardInstance()
	}
	return err
}

func (r *runner) discardInstance() {
	if r.instance != nil {
		r.instance.Close()
		r.instance = nil
	}
	if r.store != nil && !r.isClosed {
		r.telemetry.forgetTotals()
	} else {
		r.telemetry.forgetInstance()
	}
}

// publish refreshes the Collector's metrics.
func (r *runner) publish() error {
	_, err := r.turn(func(time.Time) error { return r.publishReport() })
	return err
}

func (r *runner) publishReport() error {
	report, err := r.instance.Report()
	if err != nil {
		return err
	}
	report.Counters = append(report.Counters,
		guest.Counter{Name: "memory_bytes", Value: float64(r.instance.MemoryBytes())},
		guest.Counter{Name: "output_waiting_bytes", Value: float64(r.outbox.WaitingBytes())})
	if r.store != nil {
		report.Counters = append(report.Counters, guest.Counter{Name: "journal_limit_bytes", Value: float64(r.maxJournalBytes)})
	}
	r.telemetry.publish(report)
	return nil
}

// replaceIfSwollen gives back the memory that a burst has left unused. WebAssembly memory cannot
// shrink, and memory_limiter would count it for ever.
func (r *runner) replaceIfSwollen() error {
	var freed int64
	_, err := r.turn(func(now time.Time) error {
		size, used := r.instance.MemoryBytes(), r.instance.MemoryInUse()
		if size-used < maxUnusedBytes || used > size/4 || time.Since(r.replaced) < minTimeBetweenReplacements {
			return nil
		}
		isReady, err := r.prepareReplacement(now)
		if isReady && err == nil {
			r.discardInstance()
			r.replaced, freed = time.Now(), size
		}
		return err
	})
	if freed > 0 {
		debug.FreeOSMemory()
		r.telemetry.countReplacement(freed)
	}
	return err
}

// prepareReplacement moves all that the instance holds to the outbox or the journal, if it can.
func (r *runner) prepareReplacement(now time.Time) (isReady bool, err error) {
	if r.store == nil {
		if err := r.publishReport(); err != nil || r.telemetry.total("spans_held") > 0 {
			return false, err
		}
	}
	for more := true; more; {
		if more, err = r.callOnce((*guest.Instance).Suspend, now, outbox.DerivedMetrics); err != nil {
			return false, err
		}
	}
	if r.store != nil {
		r.outbox.SecureAll() // Or the next instance would send the same spans again.
		if _, err := r.syncJournal(); err != nil {
			return false, err
		}
	}
	return true, r.publishReport()
}

func (r *runner) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isClosed = true
	r.discardInstance()
}
