package spansieveprocessor

import (
	"context"
	"strings"

	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"spansieve/collector/internal/guest"
)

const metricPrefix = "otelcol_spansieve_"

var undeliveredNames = map[guest.Signal]string{
	guest.Traces:  "spans_undelivered_total",
	guest.Metrics: "data_points_undelivered_total",
	guest.Logs:    "log_records_undelivered_total",
}

// telemetry copies an instance's report into the Collector's own metrics.
//
// It adds the change of each figure rather than setting the figure. Totals then carry on across a
// replaced instance, and pipelines that share a processor's name add up.
type telemetry struct {
	meter    metric.Meter
	logger   *zap.Logger
	identity []attribute.KeyValue
	// published is guarded by the sieve's lock.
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

func newTelemetry(set processor.Settings, signal guest.Signal) *telemetry {
	t := &telemetry{
		meter:    set.MeterProvider.Meter("spansieve/collector/spansieveprocessor"),
		logger:   set.Logger,
		identity: []attribute.KeyValue{attribute.Stringer("component", set.ID), attribute.Stringer("signal", signal)},
	}
	// An alert on an increase needs the series to exist beforehand.
	for _, name := range []string{"traps_total", "spans_lost_total", undeliveredNames[signal], undeliveredNames[guest.Metrics]} {
		t.add(name, t.labels(nil), 0)
	}
	return t
}

func (t *telemetry) publish(report guest.Report, memoryBytes uint32) {
	rows := append(report.Counters, guest.Counter{Name: "memory_bytes", Value: float64(memoryBytes)})
	for _, warning := range report.Warnings {
		if warning.Severity == guest.SeverityWarning {
			rows = append(rows, guest.Counter{Name: "warning", Value: 1, Labels: []guest.Label{
				{Name: "code", Value: warning.Code}, {Name: "subject", Value: warning.Subject}, {Name: "cause", Value: warning.Cause},
			}})
		}
	}
	current := make(map[series]figure, len(rows))
	for _, row := range rows {
		labels := t.labels(row.Labels)
		key := series{row.Name, labels.Equivalent()}
		current[key] = figure{labels, current[key].value + row.Value}
	}
	t.moveTo(current)
}

// forgetInstance takes the gauges to 0, and lets the next instance count from 0.
func (t *telemetry) forgetInstance() { t.moveTo(nil) }

func (t *telemetry) moveTo(current map[series]figure) {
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

// countTrap moves the spans that were held at the last report to "lost", so the books still balance.
func (t *telemetry) countTrap() (lost float64) {
	labels := t.labels(nil)
	lost = t.published[series{"spans_held", labels.Equivalent()}].value
	t.add("traps_total", labels, 1)
	t.add("spans_lost_total", labels, lost)
	return lost
}

// countUndelivered needs no lock.
func (t *telemetry) countUndelivered(signal guest.Signal, items int) {
	t.add(undeliveredNames[signal], t.labels(nil), float64(items))
}

func (t *telemetry) labels(own []guest.Label) attribute.Set {
	all := append([]attribute.KeyValue(nil), t.identity...)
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
