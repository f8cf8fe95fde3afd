package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"

	"spansieve/collector/internal/guest"
)

const (
	// An exporter that waits for its backend's answer needs several requests at once to keep up.
	maxSenders = 16

	firstRetryAfter = 50 * time.Millisecond
	lastRetryAfter  = 800 * time.Millisecond

	// How long Close waits for a next component that ignores its context.
	maxAbortWait = time.Second
)

var errStopped = errors.New("the Collector stopped before the next component took it")

// Next is a route's next component: a consumer.Traces, consumer.Metrics or consumer.Logs.
type Next any

// lane is the state of one route. The outbox's lock guards it.
type lane struct {
	// next is nil while the route is closed.
	next Next
	// sending carries no sender's deadline or metadata, since a batch mixes the spans of many.
	sending context.Context
	abort   context.CancelFunc

	// parcels is all that has not been taken, in order. queue is the part that is ready and not being sent.
	parcels, queue []*Parcel
	bytes          int
	senders        int
	// refusals counts the parcels that have been refused.
	refusals     int
	lastRefusal  error
	lastProgress time.Time
}

func (l *lane) isStuck() bool { return l.next == nil || l.refusals > 0 }

func (l *lane) wantedSenders(route Route) int {
	switch {
	case l.next == nil:
		return 0
	// One sender is enough to learn when a refusal ends. Cumulative points must arrive in order.
	case l.refusals > 0, route == DerivedMetrics:
		return 1
	default:
		return maxSenders
	}
}

// Open lets a route's output go to next, which must have started.
func (o *Outbox) Open(route Route, next Next) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &o.lanes[route]
	l.next, l.lastProgress = next, time.Now()
	l.sending, l.abort = context.WithCancel(context.Background())
	o.addSenders(route)
}

func (o *Outbox) addSenders(route Route) {
	l := &o.lanes[route]
	for ; l.senders < l.wantedSenders(route) && len(l.queue) > 0; l.senders++ {
		first := l.queue[0]
		l.queue = l.queue[1:]
		go o.keepSending(l.sending, l.next, first)
	}
}

// keepSending sends a parcel, and then others from the queue for as long as it is needed.
func (o *Outbox) keepSending(ctx context.Context, next Next, parcel *Parcel) {
	route, pause := parcel.route, firstRetryAfter
	for ; parcel != nil; parcel = o.nextToSend(route) {
		began := time.Now()
		err := o.send(ctx, next, parcel)
		if err == nil {
			o.remove(parcel)
			pause = firstRetryAfter
			continue
		}
		o.putBack(parcel, err)
		o.Secure()
		select {
		case <-ctx.Done():
		case <-time.After(pause - time.Since(began)):
		}
		pause = min(2*pause, lastRetryAfter)
	}
}

func (o *Outbox) nextToSend(route Route) (parcel *Parcel) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &o.lanes[route]
	if len(l.queue) == 0 || l.senders > l.wantedSenders(route) {
		l.senders--
		return nil
	}
	parcel, l.queue = l.queue[0], l.queue[1:]
	o.addSenders(route)
	return parcel
}

// send returns an error only if it is worth trying again. It decodes the payload each time, since the
// next component may change what it is given.
func (o *Outbox) send(ctx context.Context, next Next, parcel *Parcel) error {
	whole, err := decode(parcel.route, parcel.payload)
	if err != nil {
		o.observer.Undelivered(parcel.route, 0, err)
		return nil
	}
	for _, part := range split(whole, o.maxBatchBytes)[parcel.partsTaken:] {
		items := part.items()
		if err := consume(ctx, next, part); consumererror.IsPermanent(err) && ctx.Err() == nil {
			o.observer.Undelivered(parcel.route, items, err)
		} else if err != nil {
			return err
		}
		parcel.partsTaken++
	}
	return nil
}

func consume(ctx context.Context, next Next, part request) error {
	switch part := part.(type) {
	case traces:
		return next.(consumer.Traces).ConsumeTraces(ctx, part.Traces)
	case logs:
		return next.(consumer.Logs).ConsumeLogs(ctx, part.Logs)
	default:
		return next.(consumer.Metrics).ConsumeMetrics(ctx, part.(metrics).Metrics)
	}
}

func (o *Outbox) putBack(parcel *Parcel, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &o.lanes[parcel.route]
	if l.next != nil {
		o.observer.Refused(parcel.route, err, l.refusals == 0)
	}
	if !parcel.wasRefused {
		parcel.wasRefused = true
		l.refusals++
	}
	l.lastRefusal = err
	l.queue = slices.Insert(l.queue, 0, parcel)
}

func (o *Outbox) remove(parcel *Parcel) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &o.lanes[parcel.route]
	l.parcels = slices.DeleteFunc(l.parcels, func(own *Parcel) bool { return own == parcel })
	l.bytes -= len(parcel.payload)
	l.lastProgress = time.Now()
	if parcel.wasRefused {
		if l.refusals--; l.refusals == 0 {
			o.observer.Resumed(parcel.route)
		}
	}
	if parcel.storedAs != 0 {
		o.store.DeleteOutput(parcel.storedAs)
	}
	guest.Recycle(parcel.payload)
	parcel.answerWith(nil)
}

// Patience says how long Finish waits.
type Patience struct {
	// It gives up once nothing has been taken for Silence, counted from Since at the earliest.
	Since   time.Time
	Silence time.Duration
	// UntilRefused makes it give up at the first refusal too.
	UntilRefused bool
}

// Finish waits until a route's output has been taken, or the patience runs out.
func (o *Outbox) Finish(ctx context.Context, route Route, patience Patience) {
	o.waitUntil(ctx, route, func(l *lane) bool {
		silence := min(time.Since(l.lastProgress), time.Since(patience.Since))
		return len(l.parcels) == 0 || l.next == nil || silence > patience.Silence || patience.UntilRefused && l.refusals > 0
	})
}

// Close ends the sending on a route, since its next component is about to stop.
func (o *Outbox) Close(route Route) {
	o.mu.Lock()
	if l := &o.lanes[route]; l.next != nil {
		l.next = nil
		l.abort()
	}
	o.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), maxAbortWait)
	defer cancel()
	o.waitUntil(ctx, route, func(l *lane) bool { return l.senders == 0 })
	o.Secure()
}

func (o *Outbox) waitUntil(ctx context.Context, route Route, done func(*lane) bool) {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		o.mu.Lock()
		isDone := done(&o.lanes[route])
		o.mu.Unlock()
		if isDone {
			return
		}
	}
}

// Abandon reports the output that is neither taken nor in the journal. Call it when all routes are closed.
func (o *Outbox) Abandon() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for route := range routeCount {
		l, items := &o.lanes[route], 0
		for _, parcel := range l.parcels {
			if parcel.isDurable {
				continue
			}
			if whole, err := decode(route, parcel.payload); err == nil {
				items += whole.items()
			}
		}
		if items > 0 {
			o.observer.Undelivered(route, items, errors.Join(errStopped, l.lastRefusal))
		}
	}
}
