package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/attributesprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/cumulativetodeltaprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/metricstransformprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/probabilisticsamplerprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/tailsamplingprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.yaml.in/yaml/v3"
)

var factories = map[string]processor.Factory{
	"attributes":            attributesprocessor.NewFactory(),
	"cumulative_to_delta":   cumulativetodeltaprocessor.NewFactory(),
	"cumulativetodelta":     cumulativetodeltaprocessor.NewFactory(),
	"filter":                filterprocessor.NewFactory(),
	"metrics_transform":     metricstransformprocessor.NewFactory(),
	"metricstransform":      metricstransformprocessor.NewFactory(),
	"probabilistic_sampler": probabilisticsamplerprocessor.NewFactory(),
	"resource":              resourceprocessor.NewFactory(),
	"tail_sampling":         tailsamplingprocessor.NewFactory(),
	"transform":             transformprocessor.NewFactory(),
}

// config is a Collector config, whole or in part, with its variables expanded.
type config struct {
	processors *confmap.Conf
	fileOrder  []component.ID
	pipelines  map[pipeline.ID]servicePipeline
	chosen     string
}

type servicePipeline struct {
	Processors []component.ID `mapstructure:"processors"`
}

// stage is one configured processor.
type stage struct {
	id      component.ID
	factory processor.Factory
	config  component.Config
}

func loadConfig(path, chosenPipeline string) (*config, error) {
	cfg := &config{chosen: chosenPipeline}
	if path == "" {
		return cfg, nil
	}
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:              []string{"file:" + path},
		ProviderFactories: []confmap.ProviderFactory{fileprovider.NewFactory(), envprovider.NewFactory()},
		DefaultScheme:     "env",
	})
	if err != nil {
		return nil, err
	}
	conf, err := resolver.Resolve(context.Background())
	if err != nil {
		return nil, err
	}
	if cfg.processors, err = conf.Sub("processors"); err != nil {
		return nil, err
	}
	if cfg.fileOrder, err = processorsInFileOrder(path); err != nil {
		return nil, err
	}
	var document struct {
		Service struct {
			Pipelines map[pipeline.ID]servicePipeline `mapstructure:"pipelines"`
		} `mapstructure:"service"`
	}
	if err := conf.Unmarshal(&document, confmap.WithIgnoreUnused()); err != nil {
		return nil, err
	}
	cfg.pipelines = document.Service.Pipelines
	return cfg, nil
}

// processorsInFileOrder reads the file again, because confmap loses the order of keys.
func processorsInFileOrder(path string) ([]component.ID, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document struct{ Processors yaml.Node }
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	keysAndValues := document.Processors.Content
	ids := make([]component.ID, len(keysAndValues)/2)
	for i := range ids {
		if err := ids[i].UnmarshalText([]byte(keysAndValues[2*i].Value)); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (c *config) order(s signal) ([]component.ID, error) {
	if len(c.pipelines) == 0 {
		return c.fileOrder, nil
	}
	var candidates [][]component.ID
	for id, p := range c.pipelines {
		if id.Signal().String() != string(s) {
			continue
		}
		if id.String() == c.chosen {
			return p.Processors, nil
		}
		candidates = append(candidates, p.Processors)
	}
	if len(candidates) != 1 {
		return nil, fmt.Errorf("service.pipelines has %d pipelines for %s; -pipeline must name one", len(candidates), s)
	}
	return candidates[0], nil
}

func (c *config) stages(s signal) ([]stage, error) {
	ids, err := c.order(s)
	if err != nil {
		return nil, err
	}
	var stages []stage
	for _, id := range ids {
		name := id.Type().String()
		if name == "batch" || name == "memory_limiter" {
			continue
		}
		factory, ok := factories[name]
		if !ok {
			return nil, fmt.Errorf("%s: no such processor in the peer", id)
		}
		settings, err := c.settingsOf(id, factory)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		stages = append(stages, stage{component.NewIDWithName(factory.Type(), id.Name()), factory, settings})
	}
	return stages, nil
}

func (c *config) settingsOf(id component.ID, factory processor.Factory) (component.Config, error) {
	section, err := c.processors.Sub(id.String())
	if err != nil {
		return nil, err
	}
	settings := factory.CreateDefaultConfig()
	if err := section.Unmarshal(settings); err != nil {
		return nil, err
	}
	if err := confmap.Validate(settings); err != nil {
		return nil, err
	}
	if tail, ok := settings.(*tailsamplingprocessor.Config); ok {
		// Its timer runs on the wall clock. Leaving every decision to the shutdown makes the result
		// independent of how fast this machine is.
		tail.DecisionWait, tail.DecisionWaitAfterRootReceived = 10*time.Minute, 0
	}
	return settings, nil
}
