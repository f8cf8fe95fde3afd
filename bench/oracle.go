package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"go.uber.org/zap"
)

// oracle prints what the Collector makes of the requests: traces, then metrics, then logs.
func oracle(cfg *config, requests []request, output encoding) error {
	logger, err := zap.NewDevelopment(zap.IncreaseLevel(zap.WarnLevel), zap.AddStacktrace(zap.PanicLevel))
	if err != nil {
		return err
	}
	var failures error
	for _, s := range []signal{traces, metrics, logs} {
		if !slices.ContainsFunc(requests, func(r request) bool { return r.signal == s }) {
			continue
		}
		var emitted []request
		c, err := startChain(cfg, s, output, logger, func(r request, _ int) { emitted = append(emitted, r) })
		if err != nil {
			return err
		}
		for i, r := range requests {
			if r.signal != s {
				continue
			}
			if _, err := c.consume(r); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%w: number %d: %w", errRequests, i+1, err))
			}
		}
		if err := c.shutdown(); err != nil {
			return err
		}
		if c.samplesTails {
			// The tail sampler releases traces in the order of a Go map.
			slices.SortFunc(emitted, func(a, b request) int { return bytes.Compare(a.payload, b.payload) })
		}
		if err := writeRequests(os.Stdout, emitted); err != nil {
			return err
		}
	}
	return failures
}
