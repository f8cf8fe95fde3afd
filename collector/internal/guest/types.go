package guest

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
)

// This file mirrors the types of wit/processor.wit, which documents them. Each has a lift function
// that reads its fields in the order of the WIT record.

// Signal is the WIT enum `signal`.
type Signal uint8

// The signals, in the order of the WIT enum.
const (
	Traces Signal = iota
	Metrics
	Logs
)

func (s Signal) String() string { return [...]string{"traces", "metrics", "logs"}[s] }

// Batch is one OTLP export request, always as protobuf.
type Batch struct {
	Signal  Signal
	Payload []byte
}

func liftBatch(c *cursor) Batch {
	signal, _ := c.u8(), c.u8() // The second is the encoding.
	return Batch{Signal(signal), append(spareBuffer(), c.bytes()...)}
}

// buffers holds payloads that have been sent, so that a steady stream makes no garbage of them.
var buffers sync.Pool

func spareBuffer() []byte {
	if buffer, ok := buffers.Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return nil
}

// Recycle takes back the payload of an output batch, which must not be used again.
func Recycle(payload []byte) { buffers.Put(&payload) }

// Severity is the WIT enum `severity`.
type Severity uint8

// The severities, in the order of the WIT enum.
const (
	SeverityNote Severity = iota
	SeverityWarning
	SeverityCleared
)

func (s Severity) String() string { return [...]string{"note", "warning", "cleared"}[s] }

// Warning is something that the user should know.
type Warning struct {
	Severity                      Severity
	Code, Subject, Cause, Message string
}

func liftWarning(c *cursor) Warning {
	return Warning{Severity(c.u8()), c.string(), c.string(), c.string(), c.string()}
}

// Output is what a call has made ready.
type Output struct {
	Batches  []Batch
	Warnings []Warning
	More     bool
}

func liftOutput(c *cursor) Output {
	return Output{liftList(c, liftBatch), liftList(c, liftWarning), c.u8() != 0}
}

// Record is one key and value of the journal.
type Record struct {
	Key   uint64
	Bytes []byte
}

// JournalChanges is what the host must do to bring the stored journal up to date.
type JournalChanges struct {
	// Bytes is the journal's size after these changes.
	Bytes   uint64
	Writes  []Record
	Deletes []uint64
	// Reads are the keys whose records the instance wants to be given.
	Reads []uint64
}

func liftJournalChanges(c *cursor) JournalChanges {
	// A storage client may keep the bytes, so they cannot come from the pool.
	liftRecord := func(c *cursor) Record { return Record{c.u64(), bytes.Clone(c.bytes())} }
	return JournalChanges{c.u64(), liftList(c, liftRecord), liftList(c, (*cursor).u64), liftList(c, (*cursor).u64)}
}

func liftMessage(c *cursor) error { return errors.New(c.string()) }

// Label is one name and value of a Counter.
type Label struct{ Name, Value string }

// Counter is one figure. A name that ends in _total only ever grows; any other is a gauge.
type Counter struct {
	Name   string
	Labels []Label
	Value  float64
}

func liftCounter(c *cursor) Counter {
	liftLabel := func(c *cursor) Label { return Label{c.string(), c.string()} }
	return Counter{c.string(), liftList(c, liftLabel), c.f64()}
}

// Report is the figures, and the warnings that stand now.
type Report struct {
	Counters []Counter
	Warnings []Warning
}

func liftReport(c *cursor) Report {
	return Report{liftList(c, liftCounter), liftList(c, liftWarning)}
}

// ConfigError says where a config is at fault.
type ConfigError struct {
	Message, Path string
	Line, Column  uint32
}

func liftConfigError(c *cursor) error {
	return &ConfigError{c.string(), c.string(), c.u32(), c.u32()}
}

func (e *ConfigError) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
	}
	return fmt.Sprintf("line %d, column %d: %s: %s", e.Line, e.Column, e.Path, e.Message)
}

// BatchError is a refusal. The instance is unharmed.
type BatchError struct{ Code, Message string }

func liftBatchError(c *cursor) error { return &BatchError{c.string(), c.string()} }

func (e *BatchError) Error() string { return e.Code + ": " + e.Message }
