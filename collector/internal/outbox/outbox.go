// Package outbox holds the module's output until the next component has taken it.
//
// It is not a queue: while the next component takes what it is given, nothing stays here. What is
// refused is tried again, and Blocked tells the processor to turn senders away meanwhile.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/journal"
)

const (
	// Senders are turned away when a route has this much waiting, or has taken nothing for this long.
	maxWaitingBytes = 64 << 20
	maxSilence      = 5 * time.Second

	// Output that has waited this long is written to the journal, so that its sender can be answered.
	storeAfter = time.Second
)

// Route is where output goes. The numbers are stored in the journal.
type Route uint8

// The routes: the next component of each signal's pipeline, and the connector.
const (
	Traces Route = iota
	Metrics
	Logs
	DerivedMetrics
	routeCount
)

// RouteOf returns the route of a signal's own pipeline.
func RouteOf(signal guest.Signal) Route { return Route(signal) }

// Signal is what travels on the route.
func (r Route) Signal() guest.Signal {
	if r == DerivedMetrics {
		return guest.Metrics
	}
	return guest.Signal(r)
}

// Observer is told what goes wrong.
type Observer interface {
	// Refused is called after each failed attempt. The first of a spell has isNew set.
	Refused(route Route, err error, isNew bool)
	// Resumed is called when all that was refused has been taken.
	Resumed(route Route)
	// Undelivered is called for output that is given up.
	Undelivered(route Route, items int, err error)
}

// Parcel is one batch of output.
type Parcel struct {
	route   Route
	payload []byte
	// number counts the batches that were added before this one.
	number uint64
	added  time.Time
	// storedAs is its id in the journal, or 0. It is durable once that has been written.
	storedAs  uint64
	isDurable bool
	// partsTaken counts the parts that need not be sent again, if the batch has to be split.
	partsTaken int
	wasRefused bool
	// answer gets one value, when the parcel's sender need wait no longer.
	answer chan error
}

func (p *Parcel) answerWith(err error) {
	select {
	case p.answer <- err:
	default:
	}
}

// Outbox is safe for concurrent use.
type Outbox struct {
	maxBatchBytes int
	observer      Observer
	// store is nil if there is no journal.
	store *journal.Store

	mu    sync.Mutex
	lanes [routeCount]lane
	added uint64
}

// New returns an outbox whose routes are all closed.
func New(maxBatchBytes int, observer Observer) *Outbox {
	return &Outbox{maxBatchBytes: maxBatchBytes, observer: observer}
}

// UseJournal makes refused output durable, and takes over what an earlier run has left. Call it first.
func (o *Outbox) UseJournal(store *journal.Store, left []journal.Output) {
	o.store = store
	var parcels []*Parcel
	for _, output := range left {
		parcel := o.Add(Route(output.Route), output.Payload)
		parcel.storedAs, parcel.isDurable = output.ID, true
		parcels = append(parcels, parcel)
	}
	o.Dispatch(parcels)
}

// Add takes over a payload. It is not sent before Dispatch.
func (o *Outbox) Add(route Route, payload []byte) *Parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	parcel := &Parcel{route: route, payload: payload, number: o.added, added: time.Now(), answer: make(chan error, 1)}
	o.added++
	l := &o.lanes[route]
	if len(l.parcels) == 0 {
		l.lastProgress = parcel.added
	}
	l.parcels = append(l.parcels, parcel)
	l.bytes += len(payload)
	return parcel
}

// Dispatch starts to send parcels.
func (o *Outbox) Dispatch(parcels []*Parcel) {
	if len(parcels) == 0 {
		return
	}
	isStuck := false
	o.mu.Lock()
	for _, parcel := range parcels {
		l := &o.lanes[parcel.route]
		l.queue = append(l.queue, parcel)
		isStuck = isStuck || l.isStuck()
		o.addSenders(parcel.route)
	}
	o.mu.Unlock()
	if isStuck {
		o.Secure()
	}
}

// Await returns nil once each parcel has been taken, given up, or secured.
func Await(ctx context.Context, parcels []*Parcel) error {
	for _, parcel := range parcels {
		select {
		case err := <-parcel.answer:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Secure answers the senders of output that is stuck. With a journal, that output is written there
// first, and so is output that is only slow.
func (o *Outbox) Secure() {
	o.secure(func(l *lane, parcel *Parcel) bool {
		return l.isStuck() || o.store != nil && time.Since(parcel.added) >= storeAfter
	})
}

// SecureAll is Secure for all output that has not been taken yet.
func (o *Outbox) SecureAll() { o.secure(func(*lane, *Parcel) bool { return true }) }

func (o *Outbox) secure(wanted func(*lane, *Parcel) bool) {
	var chosen []*Parcel
	o.mu.Lock()
	for route := range o.lanes {
		l := &o.lanes[route]
		for _, parcel := range l.parcels {
			if parcel.isDurable || !wanted(l, parcel) {
				continue
			}
			chosen = append(chosen, parcel)
			if o.store != nil && parcel.storedAs == 0 {
				parcel.storedAs = o.store.SaveOutput(uint8(route), parcel.payload)
			}
		}
	}
	o.mu.Unlock()

	var err error
	if o.store != nil && len(chosen) > 0 {
		err = o.store.Flush()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, parcel := range chosen {
		parcel.isDurable = parcel.isDurable || o.store != nil && err == nil
		parcel.answerWith(err)
	}
}

// Counts returns how many batches have been added, and how many of them, from the first on, a crash
// can no longer lose.
func (o *Outbox) Counts() (added, safe uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	safe = o.added
	for route := range o.lanes {
		parcels := o.lanes[route].parcels
		if first := slices.IndexFunc(parcels, func(p *Parcel) bool { return !p.isDurable }); first >= 0 {
			safe = min(safe, parcels[first].number)
		}
	}
	return o.added, safe
}

// WaitingBytes is the size of the output that has not been taken yet.
func (o *Outbox) WaitingBytes() (bytes int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for route := range o.lanes {
		bytes += o.lanes[route].bytes
	}
	return bytes
}

// Blocked says why no more output should be made for these routes, if there is a reason.
func (o *Outbox) Blocked(routes ...Route) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, route := range routes {
		switch l := &o.lanes[route]; {
		case l.refusals > 0:
			// Not wrapped: a gRPC status inside would become our sender's.
			return fmt.Errorf("the next component refuses %s: %v", route.Signal(), l.lastRefusal)
		case l.bytes > maxWaitingBytes, len(l.parcels) > 0 && time.Since(l.lastProgress) > maxSilence:
			return errors.New("the next component is slow to take " + route.Signal().String())
		}
	}
	return nil
}
