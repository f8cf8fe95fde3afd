package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"
)

// The measurements favour the Collector where there is a choice: its own telemetry and log are off,
// start-up is not timed, and the input stays on the heap, so that the garbage collector runs less often.

type timing struct {
	Collector         string    `json:"collector"`
	ItemsIn           int       `json:"items_in"`
	ItemsOut          int       `json:"items_out"`
	CPUSeconds        []float64 `json:"cpu_seconds"`
	MedianCPUSeconds  float64   `json:"median_cpu_seconds"`
	ItemsPerCPUSecond float64   `json:"items_per_cpu_second"`
}

func bench(cfg *config, requests []request, runs int, outPath string) error {
	if len(requests) == 0 || runs < 1 {
		return errors.New("nothing to time")
	}
	runtime.GOMAXPROCS(1)
	result := timing{Collector: collectorVersion()}
	var emitted []request
	itemsIn, _, err := timeRun(cfg, requests, func(r request, items int) {
		emitted = append(emitted, r)
		result.ItemsOut += items
	})
	if err != nil {
		return err
	}
	if outPath != "" {
		file, err := os.Create(outPath)
		if err != nil {
			return err
		}
		if err := errors.Join(writeRequests(file, emitted), file.Close()); err != nil {
			return err
		}
	}
	emitted = nil
	for range runs {
		_, spent, err := timeRun(cfg, requests, func(request, int) {})
		if err != nil {
			return err
		}
		result.CPUSeconds = append(result.CPUSeconds, spent.Seconds())
	}
	result.ItemsIn = itemsIn
	result.MedianCPUSeconds = slices.Sorted(slices.Values(result.CPUSeconds))[runs/2]
	result.ItemsPerCPUSecond = float64(itemsIn) / result.MedianCPUSeconds
	return json.NewEncoder(os.Stdout).Encode(result)
}

func timeRun(cfg *config, requests []request, emit sink) (items int, spent time.Duration, err error) {
	c, err := startChain(cfg, requests[0].signal, requests[0].encoding, zap.NewNop(), emit)
	if err != nil {
		return 0, 0, err
	}
	runtime.GC()
	start := cpuTime()
	if items, err = feed(c, requests); err != nil {
		return 0, 0, err
	}
	err = c.shutdown()
	return items, cpuTime() - start, err
}

func feed(c *chain, requests []request) (total int, err error) {
	for i, r := range requests {
		items, err := c.consume(r)
		if err != nil {
			return 0, fmt.Errorf("%w: number %d: %w", errRequests, i+1, err)
		}
		total += items
	}
	return total, nil
}

// heldMemory prints the growth of the live heap while every span of the input waits for its decision.
func heldMemory(cfg *config, requests []request) error {
	runtime.GOMAXPROCS(1)
	var released atomic.Int64
	c, err := startChain(cfg, traces, protobuf, zap.NewNop(), func(_ request, items int) { released.Add(int64(items)) })
	if err != nil {
		return err
	}
	before := liveHeap()
	spans, err := feed(c, requests)
	if err != nil {
		return err
	}
	// The sampler takes its last few batches in on its own goroutine.
	time.Sleep(500 * time.Millisecond)
	held := liveHeap() - before
	runtime.KeepAlive(requests)
	if spans == 0 || released.Load() > 0 {
		return errors.New("the config does not hold the input's spans")
	}
	if err := c.shutdown(); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"collector": collectorVersion(), "spans": spans, "live_heap_bytes": held,
		"bytes_per_span": float64(held) / float64(spans),
	})
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // The second cycle empties the sync.Pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func collectorVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if strings.HasSuffix(module.Path, "/tailsamplingprocessor") {
				return module.Version
			}
		}
	}
	return "unknown"
}
