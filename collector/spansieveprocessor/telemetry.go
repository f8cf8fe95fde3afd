package spansieveprocessor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"spansieve/collector/internal/guest"
)

const metricPrefix = "otelcol_spansieve_"

// itemNames start the names of the figures that are about one signal.
var itemNames = [...]string{guest.Traces: "spans", guest.Metrics: "data_points", guest.Logs: "log_records"}

// telemetry copies an instance's report into the Collector's own metrics.
//
// It adds the change of each figure rather than setting the figure. Totals then carry on across a
// replaced instance.
type telemetry struct {
	meter    metric.Meter
	logger   *zap.Logger
	identity []attribute.KeyValue
	// mainSignal labels the figures that are about the whole instance.
	mainSignal guest.Signal

	mu        sync.Mutex
	published map[series]figure
}

type series struct {
	name   string
	labels attribute.Distinct
}

type figure struct {
	labels attribute.Set
	value  float64
}

func newTelemetry(set processor.Settings, mainSignal guest.Signal) *telemetry {
	t := &telemetry{
		meter:      set.MeterProvider.Meter("spansieve/collector/spansieveprocessor"),
		logger:     set.Logger,
		identity:   []attribute.KeyValue{attribute.Stringer("component", set.ID)},
		mainSignal: mainSignal,
	}
	if name := set.PipelineID.Name(); name != "" {
		t.identity = append(t.identity, attribute.String("pipeline", name))
	}
	t.startEventsAtZero()
	return t
}

func (t *telemetry) publish(report guest.Report) {
	rows := report.Counters
	for _, warning := range report.Warnings {
		if warning.Severity == guest.SeverityWarning {
			rows = append(rows, guest.Counter{Name: "warning", Value: 1, Labels: []guest.Label{
				{Name: "code", Value: warning.Code}, {Name: "subject", Value: warning.Subject}, {Name: "cause", Value: warning.Cause},
			}})
		}
	}
	current := make(map[series]figure, len(rows))
	for _, row := range rows {
		labels := t.labels(row.Name, row.Labels)
		key := series{row.Name, labels.Equivalent()}
		current[key] = figure{labels, current[key].value + row.Value}
	}
	t.moveTo(current)
}

// forgetInstance takes the gauges to 0, and lets the next instance count from 0.
func (t *telemetry) forgetInstance() { t.moveTo(nil) }

// forgetTotals lets the next instance count from 0. The gauges stay until its first report, since it
// takes over what waits.
func (t *telemetry) forgetTotals() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.published, func(key series, _ figure) bool { return isTotal(key.name) })
}

func (t *telemetry) moveTo(current map[series]figure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, now := range current {
		if before, ok := t.published[key]; !ok || now.value != before.value {
			t.add(key.name, now.labels, now.value-before.value)
		}
	}
	for key, before := range t.published {
		if _, ok := current[key]; !ok && !isTotal(key.name) {
			t.add(key.name, before.labels, -before.value)
		}
	}
	t.published = current
}

// total adds up the series of one name in the latest report.
func (t *telemetry) total(name string) (sum float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, figure := range t.published {
		if key.name == name {
			sum += figure.value
		}
	}
	return sum
}

// count adds to a total that the host keeps.
func (t *telemetry) count(name string, change float64, labels ...guest.Label) {
	t.add(name, t.labels(name, labels), change)
}

func (t *telemetry) labels(name string, own []guest.Label) attribute.Set {
	signal := t.mainSignal
	for candidate, items := range itemNames {
		if strings.HasPrefix(name, items) {
			signal = guest.Signal(candidate)
		}
	}
	all := append(slices.Clone(t.identity), attribute.Stringer("signal", signal))
	for _, label := range own {
		all = append(all, attribute.String(label.Name, label.Value))
	}
	return attribute.NewSet(all...)
}

// add asks the meter for the instrument each time, since the meter keeps them by name.
func (t *telemetry) add(name string, labels attribute.Set, change float64) {
	var instrument interface {
		Add(context.Context, float64, ...metric.AddOption)
	}
	var err error
	if isTotal(name) {
		instrument, err = t.meter.Float64Counter(metricPrefix + name)
	} else {
		instrument, err = t.meter.Float64UpDownCounter(metricPrefix + name)
	}
	if err != nil {
		t.logger.Warn("spansieve could not publish a metric", zap.String("name", name), zap.Error(err))
		return
	}
	instrument.Add(context.Background(), change, metric.WithAttributeSet(labels))
}

func isTotal(name string) bool { return strings.HasSuffix(name, "_total") }
