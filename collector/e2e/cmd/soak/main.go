// Command soak keeps the production example under a steady load of fresh traces. It fails unless
// memory levels off and the counts balance, and prints its readings as JSON.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"time"

	"spansieve/collector/e2e/rig"
)

// A round is the vLLM recording and one agent workload, about 850 spans. At this pace the tables of
// 100,000 remembered decisions and calls are full within the first third of ten minutes.
const (
	roundInterval = 400 * time.Millisecond
	readInterval  = 10 * time.Second
)

type reading struct {
	Seconds       int     `json:"seconds"`
	ResidentBytes float64 `json:"resident_bytes"`
	WasmBytes     float64 `json:"wasm_bytes"`
}

type outcome struct {
	Sent       int                `json:"spans_sent"`
	Delivered  int                `json:"spans_delivered"`
	Counts     map[string]float64 `json:"counts"`
	CPUSeconds float64            `json:"collector_cpu_seconds"`
	Memory     []reading          `json:"memory"`
}

func main() {
	duration := flag.Duration("for", 10*time.Minute, "how long to send; the tables need some minutes to fill")
	flag.Parse()
	if err := soak(*duration); err != nil {
		log.Fatal(err)
	}
}

func soak(duration time.Duration) error {
	backend := rig.NewBackend()
	if err := backend.Start(); err != nil {
		return err
	}
	environment := []string{"BACKEND=http://" + backend.Address, "DECISION_WAIT=30s"}
	collector, err := rig.StartCollector(environment, rig.Production, rig.Cached, rig.NoScraping)
	if err != nil {
		return err
	}
	defer collector.Kill()
	result := outcome{Counts: map[string]float64{}}
	if err := result.load(collector, backend, duration); err != nil {
		return err
	}
	if err := result.settle(collector, backend); err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(os.Stdout).Encode(result), result.checkCounts(), result.checkMemory())
}

func (o *outcome) load(collector *rig.Host, backend *rig.Backend, duration time.Duration) error {
	var recorded []rig.Request
	for _, path := range []string{"vllm/traces.binpb", "sdks/pydantic-ai/traces.jsonl"} {
		requests, err := rig.ReadRequests("examples/recordings/" + path)
		if err != nil {
			return err
		}
		recorded = append(recorded, rig.Merge(requests))
	}
	start, rounds := time.Now(), time.Tick(roundInterval)
	for round := uint32(0); time.Since(start) < duration; round++ {
		<-rounds
		requests := rig.Fresh(recorded, round)
		if err := collector.Send(rig.Transport{}, requests...); err != nil {
			return err
		}
		o.Sent += rig.CountSpans(requests...)
		o.Delivered += rig.CountSpans(backend.Take()...)
		if elapsed := time.Since(start); elapsed > time.Duration(len(o.Memory)+1)*readInterval {
			samples, err := rig.Scrape(collector.Telemetry, "/metrics")
			resident, residentErr := samples.Sum("otelcol_process_memory_rss")
			wasm, wasmErr := samples.Sum("otelcol_spansieve_memory_bytes")
			if err := errors.Join(err, residentErr, wasmErr); err != nil {
				return err
			}
			o.Memory = append(o.Memory, reading{int(elapsed.Seconds()), resident, wasm})
			log.Printf("%d spans sent; %.0f MiB resident, %.0f MiB of it Wasm", o.Sent, resident/(1<<20), wasm/(1<<20))
		}
	}
	return nil
}

// settle waits for the last decisions, reads the counts, and stops the Collector.
func (o *outcome) settle(collector *rig.Host, backend *rig.Backend) error {
	if err := errors.Join(collector.AwaitCounter(o.Sent, "spans_received_total"), collector.AwaitCounter(0, "spans_held")); err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // One tick's figures are not published all at once.
	for _, name := range []string{"received", "emitted", "sampled_out", "filtered", "failed", "lost", "undelivered"} {
		count, err := collector.Counter("spans_" + name + "_total")
		if err != nil {
			return err
		}
		o.Counts[name] = count
	}
	// A stop would leave the rest in the exporter's queue.
	rest, err := backend.TakeSpans(int(o.Counts["emitted"]) - o.Delivered)
	if err := errors.Join(err, collector.Stop()); err != nil {
		return err
	}
	o.Delivered += rig.CountSpans(append(rest, backend.Take()...)...)
	spent, err := collector.CPUTime()
	o.CPUSeconds = spent.Seconds()
	return err
}

func (o *outcome) checkCounts() error {
	// The example filters nothing and nothing should fail, so these two must account for every span.
	if o.Counts["emitted"]+o.Counts["sampled_out"] != float64(o.Sent) || o.Counts["emitted"] != float64(o.Delivered) {
		return errors.New("the counts do not balance")
	}
	return nil
}

// checkMemory holds the peak of the last third of the run against that of the time before.
func (o *outcome) checkMemory() error {
	var before, last reading
	for i, r := range o.Memory {
		peak := &before
		if i >= len(o.Memory)*2/3 {
			peak = &last
		}
		peak.ResidentBytes, peak.WasmBytes = max(peak.ResidentBytes, r.ResidentBytes), max(peak.WasmBytes, r.WasmBytes)
	}
	if len(o.Memory) < 3 || last.WasmBytes > 1.05*before.WasmBytes || last.ResidentBytes > 1.15*before.ResidentBytes {
		return errors.New("memory has not levelled off")
	}
	return nil
}
