package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

type signal string

const (
	traces  signal = "traces"
	metrics signal = "metrics"
	logs    signal = "logs"
)

type encoding string

const (
	jsonLines encoding = "json"
	protobuf  encoding = "proto"
)

// request is one OTLP export request, still as bytes.
type request struct {
	signal   signal
	encoding encoding
	payload  []byte
}

func readRequests(paths []string, protobufSignal signal) ([]request, error) {
	if len(paths) == 0 {
		data, err := io.ReadAll(os.Stdin)
		if err != nil {
			return nil, err
		}
		return splitLines(data)
	}
	var all []request
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var requests []request
		if ext := filepath.Ext(path); ext == ".binpb" || ext == ".pb" {
			requests, err = splitFrames(data, protobufSignal)
		} else {
			requests, err = splitLines(data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, requests...)
	}
	return all, nil
}

func splitLines(data []byte) ([]request, error) {
	var requests []request
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		var top struct{ ResourceMetrics, ResourceLogs json.RawMessage }
		if err := json.Unmarshal(line, &top); err != nil {
			return nil, err
		}
		found := traces
		if top.ResourceMetrics != nil {
			found = metrics
		} else if top.ResourceLogs != nil {
			found = logs
		}
		requests = append(requests, request{found, jsonLines, line})
	}
	return requests, nil
}

func splitFrames(data []byte, s signal) ([]request, error) {
	var requests []request
	for len(data) > 0 {
		if len(data) < 4 || int(binary.BigEndian.Uint32(data)) > len(data)-4 {
			return nil, errors.New("the last request is cut short")
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		requests = append(requests, request{s, protobuf, data[4:end]})
		data = data[end:]
	}
	return requests, nil
}

// writeRequests uses the layouts of the Collector's file exporter.
func writeRequests(to io.Writer, requests []request) error {
	w := bufio.NewWriter(to) // It keeps its first error for Flush.
	for _, r := range requests {
		if r.encoding == protobuf {
			w.Write(binary.BigEndian.AppendUint32(nil, uint32(len(r.payload))))
		}
		w.Write(r.payload)
		if r.encoding == jsonLines {
			w.WriteByte('\n')
		}
	}
	return w.Flush()
}
