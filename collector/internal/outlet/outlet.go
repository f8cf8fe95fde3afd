// Package outlet leads derived metrics from a spansieve processor to the connector of the same name.
//
// The Collector gives a processor no way to reach another pipeline, or any component but an
// extension, so the two meet here.
package outlet

import (
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
)

// Outlet holds the metrics pipeline of a running connector, or nil.
type Outlet = atomic.Pointer[consumer.Metrics]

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
