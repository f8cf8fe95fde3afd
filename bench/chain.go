package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"
)

// chain is one signal's running processors, from request bytes to request bytes.
type chain struct {
	consume      func(request) (items int, err error)
	processors   []component.Component // Last first.
	samplesTails bool
}

// sink receives each request that leaves a chain, with its count of spans, points or records.
type sink func(r request, items int)

// signalAPI is what differs between the signals, for data D and its consumer C.
type signalAPI[D, C any] struct {
	decode  map[encoding]func([]byte) (D, error)
	encode  map[encoding]func(D) ([]byte, error)
	count   func(D) int
	consume func(C, context.Context, D) error
	wrap    func(func(context.Context, D) error) (C, error)
	create  func(stage, processor.Settings, C) (component.Component, error)
}

var tracesAPI = signalAPI[ptrace.Traces, consumer.Traces]{
	decode: map[encoding]func([]byte) (ptrace.Traces, error){
		protobuf: new(ptrace.ProtoUnmarshaler).UnmarshalTraces, jsonLines: new(ptrace.JSONUnmarshaler).UnmarshalTraces,
	},
	encode: map[encoding]func(ptrace.Traces) ([]byte, error){
		protobuf: new(ptrace.ProtoMarshaler).MarshalTraces, jsonLines: new(ptrace.JSONMarshaler).MarshalTraces,
	},
	count:   ptrace.Traces.SpanCount,
	consume: consumer.Traces.ConsumeTraces,
	wrap: func(f func(context.Context, ptrace.Traces) error) (consumer.Traces, error) {
		return consumer.NewTraces(f)
	},
	create: func(s stage, set processor.Settings, next consumer.Traces) (component.Component, error) {
		return s.factory.CreateTraces(context.Background(), set, s.config, next)
	},
}

var metricsAPI = signalAPI[pmetric.Metrics, consumer.Metrics]{
	decode: map[encoding]func([]byte) (pmetric.Metrics, error){
		protobuf: new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, jsonLines: new(pmetric.JSONUnmarshaler).UnmarshalMetrics,
	},
	encode: map[encoding]func(pmetric.Metrics) ([]byte, error){
		protobuf: new(pmetric.ProtoMarshaler).MarshalMetrics, jsonLines: new(pmetric.JSONMarshaler).MarshalMetrics,
	},
	count:   pmetric.Metrics.DataPointCount,
	consume: consumer.Metrics.ConsumeMetrics,
	wrap: func(f func(context.Context, pmetric.Metrics) error) (consumer.Metrics, error) {
		return consumer.NewMetrics(f)
	},
	create: func(s stage, set processor.Settings, next consumer.Metrics) (component.Component, error) {
		return s.factory.CreateMetrics(context.Background(), set, s.config, next)
	},
}

var logsAPI = signalAPI[plog.Logs, consumer.Logs]{
	decode: map[encoding]func([]byte) (plog.Logs, error){
		protobuf: new(plog.ProtoUnmarshaler).UnmarshalLogs, jsonLines: new(plog.JSONUnmarshaler).UnmarshalLogs,
	},
	encode: map[encoding]func(plog.Logs) ([]byte, error){
		protobuf: new(plog.ProtoMarshaler).MarshalLogs, jsonLines: new(plog.JSONMarshaler).MarshalLogs,
	},
	count:   plog.Logs.LogRecordCount,
	consume: consumer.Logs.ConsumeLogs,
	wrap: func(f func(context.Context, plog.Logs) error) (consumer.Logs, error) {
		return consumer.NewLogs(f)
	},
	create: func(s stage, set processor.Settings, next consumer.Logs) (component.Component, error) {
		return s.factory.CreateLogs(context.Background(), set, s.config, next)
	},
}

func startChain(cfg *config, s signal, output encoding, logger *zap.Logger, emit sink) (*chain, error) {
	switch s {
	case traces:
		return tracesAPI.start(cfg, s, output, logger, emit)
	case metrics:
		return metricsAPI.start(cfg, s, output, logger, emit)
	case logs:
		return logsAPI.start(cfg, s, output, logger, emit)
	default:
		return nil, fmt.Errorf("no signal is called %q", s)
	}
}

func (api signalAPI[D, C]) start(cfg *config, s signal, output encoding, logger *zap.Logger, emit sink) (*chain, error) {
	stages, err := cfg.stages(s)
	if err != nil {
		return nil, err
	}
	encode, ok := api.encode[output]
	if !ok {
		return nil, fmt.Errorf("no format is called %q", output)
	}
	next, err := api.wrap(func(_ context.Context, data D) error {
		payload, err := encode(data)
		if err == nil {
			emit(request{s, output, payload}, api.count(data))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c := &chain{}
	for _, stage := range slices.Backward(stages) {
		set := processor.Settings{ID: stage.id, TelemetrySettings: componenttest.NewNopTelemetrySettings()}
		set.Logger = logger
		created, err := api.create(stage, set, next)
		if errors.Is(err, pipeline.ErrSignalNotSupported) && len(cfg.pipelines) == 0 {
			continue // A fragment lists the processors of all signals together.
		}
		if err == nil {
			err = created.Start(context.Background(), componenttest.NewNopHost())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stage.id, err)
		}
		c.processors = append(c.processors, created)
		c.samplesTails = c.samplesTails || stage.id.Type().String() == "tail_sampling"
		next = created.(C)
	}
	c.consume = func(r request) (int, error) {
		data, err := api.decode[r.encoding](r.payload)
		if err != nil {
			return 0, err
		}
		items := api.count(data)
		return items, api.consume(next, context.Background(), data)
	}
	return c, nil
}

// shutdown decides the waiting traces, and returns when all output has reached the sink.
func (c *chain) shutdown() error {
	var err error
	for _, p := range slices.Backward(c.processors) {
		err = errors.Join(err, p.Shutdown(context.Background()))
	}
	return err
}
