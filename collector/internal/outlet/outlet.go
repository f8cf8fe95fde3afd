// Package outlet leads derived metrics from a spansieve processor to the connector of the same name.
//
// The Collector gives a processor no way to reach another pipeline, or any component but an
// extension, so the two meet here.
package outlet

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

var errNoConnector = consumererror.NewPermanent(errors.New("derived metrics have nowhere to go: add a " +
	"spansieve connector with this processor's name to the exporters of its traces and logs pipelines, " +
	"and to the receivers of a metrics pipeline"))

// Outlet passes metrics to a running connector. The Collector makes one connector for traces and one
// for logs, which start and stop at different times, and which lead to the same pipelines.
type Outlet struct {
	mu         sync.Mutex
	connectors []*consumer.Metrics
}

var outlets sync.Map

// Open returns the outlet of the processor with this id.
func Open(id component.ID) *Outlet {
	outlet, _ := outlets.LoadOrStore(id, new(Outlet))
	return outlet.(*Outlet)
}

// Find returns the outlet that a processor with this id has opened.
func Find(id component.ID) (*Outlet, bool) {
	outlet, ok := outlets.Load(id)
	if !ok {
		return nil, false
	}
	return outlet.(*Outlet), true
}

// Connect adds a connector's next component, until disconnect is called.
func (o *Outlet) Connect(next consumer.Metrics) (disconnect func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.connectors = append(o.connectors, &next)
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.connectors = slices.DeleteFunc(o.connectors, func(own *consumer.Metrics) bool { return own == &next })
	}
}

// Capabilities is part of consumer.Metrics.
func (*Outlet) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeMetrics gives a permanent error if no connector is running.
func (o *Outlet) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	o.mu.Lock()
	if len(o.connectors) == 0 {
		o.mu.Unlock()
		return errNoConnector
	}
	next := *o.connectors[len(o.connectors)-1]
	o.mu.Unlock()
	return next.ConsumeMetrics(ctx, metrics)
}
