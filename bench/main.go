// Command peer runs the OpenTelemetry Collector's own processors in process, as the oracle of
// spansieve's differential tests and as the other side of its benchmarks.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
)

const usage = `usage:
  peer oracle [-c CONFIG] [-pipeline NAME] [-signal S] [-format json|proto] [FILE...]
  peer bench  [-c CONFIG] [-pipeline NAME] [-signal S] [-runs N] [-o OUT] FILE...
  peer memory [-c CONFIG] [-pipeline NAME] FILE...

FILE is OTLP/JSON lines, or length-prefixed protobuf if its name ends in .binpb or .pb.
Without one, JSON lines are read from standard input.
Exit status: 1 if a request could not be read or a processor failed on it; 2 for bad usage or config.`

// errRequests marks a failure of the data rather than of the config or the command line.
var errRequests = errors.New("request failed")

func main() {
	err := run(os.Args[1:])
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "peer:", err)
	if errors.Is(err, errRequests) {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	flags := flag.NewFlagSet("peer", flag.ExitOnError)
	configPath := flags.String("c", "", "Collector YAML, whole or in part; without it, no processors")
	pipeline := flags.String("pipeline", "", "which of a signal's service.pipelines to run")
	signalName := flags.String("signal", "traces", "the signal of protobuf input")
	format := flags.String("format", "json", "the oracle's output: json or proto")
	runs := flags.Int("runs", 5, "timed runs, after one warm-up")
	outPath := flags.String("o", "", "where to write the warm-up's output, in the input's encoding")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	cfg, err := loadConfig(*configPath, *pipeline)
	if err != nil {
		return err
	}
	requests, err := readRequests(flags.Args(), signal(*signalName))
	if err != nil {
		return fmt.Errorf("%w: %w", errRequests, err)
	}
	switch args[0] {
	case "oracle":
		return oracle(cfg, requests, encoding(*format))
	case "bench":
		return bench(cfg, requests, *runs, *outPath)
	case "memory":
		return heldMemory(cfg, requests)
	default:
		return errors.New(usage)
	}
}
