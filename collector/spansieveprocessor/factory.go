// Package spansieveprocessor runs spansieve.wasm as a processor of the OpenTelemetry Collector, for
// traces, metrics and logs. docs/collector.md is its manual.
package spansieveprocessor

import (
	"context"
	"os"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"

	"spansieve/collector/internal/guest"
	"spansieve/collector/internal/outbox"
)

// NewFactory returns the factory of the processor type `spansieve`.
func NewFactory() processor.Factory {
	return processor.NewFactory(
		component.MustNewType("spansieve"),
		func() component.Config { return &Config{} },
		processor.WithTraces(createTraces, component.StabilityLevelAlpha),
		processor.WithMetrics(createMetrics, component.StabilityLevelAlpha),
		processor.WithLogs(createLogs, component.StabilityLevelAlpha),
	)
}

func createTraces(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	return join(set, cfg.(*Config), guest.Traces, next)
}

func createMetrics(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Metrics) (processor.Metrics, error) {
	return join(set, cfg.(*Config), guest.Metrics, next)
}

func createLogs(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	return join(set, cfg.(*Config), guest.Logs, next)
}

// sieveKey is the same for the pipelines of one name that list one processor. Each load of the
// Collector's config makes a new Config, so a reload shares nothing with the pipelines that it replaces.
type sieveKey struct {
	config       *Config
	id           component.ID
	pipelineName string
}

// joinable holds the sieves that have not started. The Collector creates all its components first.
var joinable = struct {
	sync.Mutex
	sieves map[sieveKey]*sieve
}{sieves: map[sieveKey]*sieve{}}

// join adds a pipeline to the sieve of its name.
func join(set processor.Settings, config *Config, signal guest.Signal, next outbox.Next) (*member, error) {
	joinable.Lock()
	defer joinable.Unlock()
	key := sieveKey{config, set.ID, set.PipelineID.Name()}
	s, ok := joinable.sieves[key]
	if !ok || s.members[signal] != nil {
		create, err := config.load(instanceID(set))
		if err != nil {
			return nil, err
		}
		s = newSieve(key, create)
	}
	m, err := s.add(set, signal, next)
	if err == nil {
		joinable.sieves[key] = s
	}
	return m, err
}

func closeToJoining(s *sieve) {
	joinable.Lock()
	defer joinable.Unlock()
	if joinable.sieves[s.sieveKey] == s {
		delete(joinable.sieves, s.sieveKey)
	}
}

// instanceID is the Collector's own service.instance.id, with the names that tell its sieves apart.
func instanceID(set processor.Settings) string {
	id, _ := os.Hostname()
	if own, ok := set.Resource.Attributes().Get("service.instance.id"); ok {
		id = own.AsString()
	}
	return strings.TrimRight(id+"/"+set.ID.Name()+"/"+set.PipelineID.Name(), "/")
}
