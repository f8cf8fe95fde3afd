package spansieveprocessor

import (
	"fmt"
	"strings"

	"go.uber.org/zap"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/outbox"
)

// This file logs and counts what happens in the host.

// startEventsAtZero makes the series exist beforehand, which an alert on an increase needs.
func (t *telemetry) startEventsAtZero() {
	for _, name := range []string{
		"traps_total", "spans_lost_total", "instances_replaced_total", "traces_decided_at_shutdown_total",
		"journal_write_errors_total", "journal_records_damaged_total",
	} {
		t.count(name, 0)
	}
	for index, items := range itemNames {
		signal := signalLabel(guest.Signal(index))
		t.count(items+"_undelivered_total", 0)
		t.count("output_retries_total", 0, signal)
		for _, cause := range []string{"downstream", "journal"} {
			t.count("requests_deferred_total", 0, signal, guest.Label{Name: "cause", Value: cause})
		}
	}
}

func signalLabel(signal guest.Signal) guest.Label {
	return guest.Label{Name: "signal", Value: signal.String()}
}

func (t *telemetry) logWarning(warning guest.Warning) {
	level := zap.InfoLevel
	if warning.Severity == guest.SeverityWarning {
		level = zap.WarnLevel
	}
	lines := strings.Split(strings.TrimSpace(warning.Message), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	t.logger.Log(level, fmt.Sprintf("%s[%s]: %s", warning.Severity, warning.Code, lines[0]),
		zap.String("code", warning.Code), zap.String("subject", warning.Subject),
		zap.String("cause", warning.Cause), zap.Strings("details", lines[1:]))
}

func (t *telemetry) logRefusedBatch(signal guest.Signal, err error) {
	t.logger.Warn("spansieve refused a batch", zap.Stringer("signal", signal), zap.Error(err))
}

func (t *telemetry) countDeferred(signal guest.Signal, cause string) {
	t.count("requests_deferred_total", 1, signalLabel(signal), guest.Label{Name: "cause", Value: cause})
}

// Refused is part of outbox.Observer.
func (t *telemetry) Refused(route outbox.Route, err error, isNew bool) {
	t.count("output_retries_total", 1, signalLabel(route.Signal()))
	if isNew {
		t.logger.Warn("the next component refused spansieve's output; it is tried again, and senders are told to retry",
			zap.Stringer("signal", route.Signal()), zap.Error(err))
	}
}

// Resumed is part of outbox.Observer.
func (t *telemetry) Resumed(route outbox.Route) {
	t.logger.Info("the next component takes spansieve's output again", zap.Stringer("signal", route.Signal()))
}

// Undelivered is part of outbox.Observer.
func (t *telemetry) Undelivered(route outbox.Route, items int, err error) {
	t.count(itemNames[route.Signal()]+"_undelivered_total", float64(items))
	t.logger.Warn("the next component refused spansieve's output, which is lost",
		zap.Stringer("signal", route.Signal()), zap.Int("items", items), zap.Error(err))
}

func (t *telemetry) countJournalFailure(err error) {
	t.count("journal_write_errors_total", 1)
	t.logger.Error("spansieve cannot write its journal; senders are told to retry until it can", zap.Error(err))
}

func (t *telemetry) countDamagedOutput(records int) {
	if records > 0 {
		t.count("journal_records_damaged_total", float64(records))
		t.logger.Warn("stored output in spansieve's journal is damaged, and is skipped", zap.Int("records", records))
	}
}

// countTrap counts the spans that were held at the last report as lost, unless the journal has them.
func (t *telemetry) countTrap(hasJournal bool, err error) {
	t.count("traps_total", 1)
	if hasJournal {
		t.logger.Error("spansieve trapped and is replaced; the new instance takes over the journal", zap.Error(err))
		return
	}
	lost := t.total("spans_held")
	t.count("spans_lost_total", lost)
	t.logger.Error("spansieve trapped and is replaced; the spans that it held are lost",
		zap.Float64("spans_held_at_last_tick", lost), zap.Error(err))
}

func (t *telemetry) logNoInstance(err error) {
	t.logger.Error("spansieve could not start an instance", zap.Error(err))
}

func (t *telemetry) countReplacement(freedBytes int64) {
	t.count("instances_replaced_total", 1)
	t.logger.Info("spansieve replaced its instance, to give back memory that a burst had left unused",
		zap.Int64("memory_bytes", freedBytes))
}

func (t *telemetry) countDecidedAtShutdown(hasJournal bool) {
	waiting := t.total("traces_waiting")
	if waiting == 0 {
		return
	}
	cause := "storage is none"
	if hasJournal {
		cause = "drain_on_shutdown is set"
	}
	t.count("traces_decided_at_shutdown_total", waiting)
	t.logger.Warn(fmt.Sprintf("spansieve decides %.0f waiting traces early, since %s; some may be cut", waiting, cause),
		zap.Int("traces", int(waiting)))
}
