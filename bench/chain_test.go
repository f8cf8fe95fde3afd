package main

import (
	"testing"

	"go.uber.org/zap"
)

// With tail sampling the Collector emits one request per kept trace.
func TestConfigsKeepTheTracesThatTheCollectorKeeps(t *testing.T) {
	for file, want := range map[string]int{"vllm.yaml": 152, "gateway.yaml": 34} {
		cfg, err := loadConfig("../examples/configs/"+file, "")
		if err != nil {
			t.Fatal(err)
		}
		requests, err := readRequests([]string{"../examples/recordings/vllm/traces.binpb"}, traces)
		if err != nil {
			t.Fatal(err)
		}
		kept := 0
		c, err := startChain(cfg, traces, protobuf, zap.NewNop(), func(request, int) { kept++ })
		if err != nil {
			t.Fatal(err)
		}
		if _, err := feed(c, requests); err != nil {
			t.Fatal(err)
		}
		if err := c.shutdown(); err != nil || kept != want {
			t.Errorf("%s kept %d traces, want %d (%v)", file, kept, want, err)
		}
	}
}
