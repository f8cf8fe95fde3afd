// Command hostbench measures what spansieve costs inside a real host, from OTLP/HTTP in to OTLP/HTTP
// out, as the CPU time of the host's process after start-up. It prints JSON.
//
//	hostbench COMPARISON -ours CONFIG -c CONFIG [-runs N] FILE
//
//	collector   spansieve against the stock processors of the same binary; the outputs must be equal
//	production  the same with configs that differ; the same spans must be kept
//	empty       no processor at all, against the stock processors
//	journal     spansieve with a journal, against spansieve without
//	envoy       Envoy with the filter, against Envoy without
//
// -ours is spansieve's config and -c the stock processors'. Each has a `processors` section and no
// `service`. FILE holds spans: OTLP/JSON lines, or length-prefixed protobuf if its name ends in .binpb.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"slices"

	"spansieve/collector/e2e/rig"
)

// side is one of the two set-ups that are compared.
type side struct {
	start setUp
	// output is that of the first run.
	output []rig.Request

	SpansOut          int       `json:"spans_out"`
	CPUSeconds        []float64 `json:"cpu_seconds"`
	MedianCPUSeconds  float64   `json:"median_cpu_seconds"`
	SpansPerCPUSecond float64   `json:"spans_per_cpu_second"`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	usage := errors.New("usage: hostbench collector|production|empty|journal|envoy -ours CONFIG -c CONFIG [-runs N] FILE")
	flags := flag.NewFlagSet("hostbench", flag.ExitOnError)
	oursFlag := flags.String("ours", "", "spansieve's config")
	stockFlag := flags.String("c", "", "the stock processors' config")
	runs := flags.Int("runs", 5, "runs of each side, each in a new process")
	if len(args) == 0 || flags.Parse(args[1:]) != nil || flags.NArg() != 1 || *oursFlag == "" || *stockFlag == "" || *runs < 1 {
		return usage
	}
	oursConfig, oursErr := filepath.Abs(*oursFlag)
	stockConfig, stockErr := filepath.Abs(*stockFlag)
	input, inputErr := filepath.Abs(flags.Arg(0))
	requests, readErr := rig.ReadRequests(input)
	if err := errors.Join(oursErr, stockErr, inputErr, readErr); err != nil {
		return err
	}
	chosen, ok := comparisons(oursConfig, stockConfig)[args[0]]
	if !ok {
		return usage
	}
	ours, baseline := &side{start: chosen.ours}, &side{start: chosen.baseline}
	for range *runs { // Taking turns spreads any drift of the machine over both.
		if err := errors.Join(ours.measure(requests), baseline.measure(requests)); err != nil {
			return err
		}
	}
	if chosen.check != nil {
		if err := chosen.check(ours.output, baseline.output); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"spans": rig.CountSpans(requests...), "spansieve": ours, "baseline": baseline,
		"ratio": baseline.MedianCPUSeconds / ours.MedianCPUSeconds,
	})
}

func (s *side) measure(requests []rig.Request) error {
	backend := rig.NewBackend()
	if err := backend.Start(); err != nil {
		return err
	}
	defer backend.Stop()
	host, err := s.start(backend)
	if err != nil {
		return err
	}
	defer host.Kill()
	before, err := host.CPUTime()
	if err != nil {
		return err
	}
	// Stopping is timed too: it decides the traces that still wait.
	if err := errors.Join(host.Send(rig.Transport{}, requests...), host.Stop()); err != nil {
		return err
	}
	after, err := host.CPUTime()
	if s.output == nil {
		s.output = backend.Take()
		s.SpansOut = rig.CountSpans(s.output...)
	}
	s.CPUSeconds = append(s.CPUSeconds, (after - before).Seconds())
	s.MedianCPUSeconds = slices.Sorted(slices.Values(s.CPUSeconds))[len(s.CPUSeconds)/2]
	s.SpansPerCPUSecond = float64(rig.CountSpans(requests...)) / s.MedianCPUSeconds
	return err
}
