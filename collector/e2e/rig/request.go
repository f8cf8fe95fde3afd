package rig

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

// Request is an OTLP export request of any signal: a ptraceotlp, pmetricotlp or plogotlp ExportRequest.
type Request interface {
	MarshalProto() ([]byte, error)
	UnmarshalProto([]byte) error
	MarshalJSON() ([]byte, error)
	UnmarshalJSON([]byte) error
}

// ReadRequests reads OTLP/JSON lines, or length-prefixed protobuf spans if the name ends in .binpb.
func ReadRequests(path string) ([]Request, error) {
	data, err := os.ReadFile(Path(path))
	if err != nil {
		return nil, err
	}
	if filepath.Ext(path) != ".binpb" {
		return ParseLines(data)
	}
	var requests []Request
	for len(data) > 0 {
		if len(data) < 4 || int(binary.BigEndian.Uint32(data)) > len(data)-4 {
			return nil, errors.New(path + " is cut short")
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		request := ptraceotlp.NewExportRequest()
		if err := request.UnmarshalProto(data[4:end]); err != nil {
			return nil, err
		}
		requests, data = append(requests, request), data[end:]
	}
	return requests, nil
}

// ParseLines reads OTLP/JSON lines of any signal.
func ParseLines(data []byte) ([]Request, error) {
	var requests []Request
	for line := range bytes.Lines(data) {
		var request Request = ptraceotlp.NewExportRequest()
		if firstKey, _, _ := bytes.Cut(line, []byte(":")); bytes.Contains(firstKey, []byte("resourceMetrics")) {
			request = pmetricotlp.NewExportRequest()
		} else if bytes.Contains(firstKey, []byte("resourceLogs")) {
			request = plogotlp.NewExportRequest()
		}
		if err := request.UnmarshalJSON(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", len(requests)+1, err)
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// Spans yields every span of the requests.
func Spans(requests []Request) iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		for _, request := range requests {
			traces, ok := request.(ptraceotlp.ExportRequest)
			if !ok {
				continue
			}
			for _, resource := range traces.Traces().ResourceSpans().All() {
				for _, scope := range resource.ScopeSpans().All() {
					for _, span := range scope.Spans().All() {
						if !yield(span) {
							return
						}
					}
				}
			}
		}
	}
}

// CountSpans counts the spans of the requests.
func CountSpans(requests ...Request) (count int) {
	for range Spans(requests) {
		count++
	}
	return count
}

// Renumber copies requests of spans, and gives them trace ids that no other round has.
func Renumber(requests []Request, round uint32) []Request {
	copies := slices.Clone(requests)
	for i, request := range requests {
		traces := ptrace.NewTraces()
		request.(ptraceotlp.ExportRequest).Traces().CopyTo(traces)
		copies[i] = ptraceotlp.NewExportRequestFromTraces(traces)
	}
	for span := range Spans(copies) {
		id := span.TraceID()
		binary.BigEndian.PutUint32(id[:], round)
		span.SetTraceID(id)
	}
	return copies
}

// Merge copies requests of spans into one.
func Merge(requests []Request) Request {
	merged := ptraceotlp.NewExportRequest()
	for _, request := range requests {
		for _, resource := range request.(ptraceotlp.ExportRequest).Traces().ResourceSpans().All() {
			resource.CopyTo(merged.Traces().ResourceSpans().AppendEmpty())
		}
	}
	return merged
}

// Fresh makes traces and calls that no other round has, which end now.
func Fresh(recorded []Request, round uint32) []Request {
	requests, now := Renumber(recorded, round), pcommon.NewTimestampFromTime(time.Now())
	for span := range Spans(requests) {
		span.SetStartTimestamp(now - (span.EndTimestamp() - span.StartTimestamp()))
		span.SetEndTimestamp(now)
		for _, key := range []string{"gen_ai.request.id", "gen_ai.response.id"} {
			if id, ok := span.Attributes().Get(key); ok {
				id.SetStr(fmt.Sprint(round, "-", id.Str()))
			}
		}
	}
	return requests
}
