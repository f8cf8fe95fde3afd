package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"spansieve/collector/e2e/rig"
)

const (
	liveTraces = 40
	canary     = "CANARY-in-a-prompt"
)

// sendLive has the OpenTelemetry SDK record chat calls and export them to host, half over gRPC and
// half over HTTP. Every fourth takes 3 s. It returns the same spans as the SDK exports them.
func sendLive(t *testing.T, host *rig.Host) []rig.Request {
	ctx := t.Context()
	witness := startBackend(t)
	overGRPC, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL("http://"+host.GRPC), otlptracegrpc.WithTimeout(time.Minute))
	require.NoError(t, err)
	overHTTP, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL("http://"+host.HTTP+"/v1/traces"),
		otlptracehttp.WithTimeout(time.Minute), otlptracehttp.WithCompression(otlptracehttp.GzipCompression))
	require.NoError(t, err)
	for name, exporter := range map[string]sdktrace.SpanExporter{"grpc": overGRPC, "http": overHTTP} {
		toWitness, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL("http://"+witness.Address+"/v1/traces"))
		require.NoError(t, err)
		provider := sdktrace.NewTracerProvider(
			sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "shop-"+name))),
			sdktrace.WithBatcher(exporter, sdktrace.WithMaxExportBatchSize(7)),
			sdktrace.WithBatcher(toWitness),
		)
		for i := range liveTraces / 2 {
			recordChat(ctx, provider.Tracer("shop"), fmt.Sprintf("chatcmpl-%s-%d", name, i), i%4 == 0)
		}
		require.NoError(t, provider.Shutdown(ctx))
	}
	sent := witness.Take()
	require.Equal(t, 2*liveTraces, rig.CountSpans(sent...))
	return sent
}

func recordChat(ctx context.Context, tracer trace.Tracer, responseID string, slow bool) {
	end := time.Now()
	start := end.Add(-time.Second)
	if slow {
		start = end.Add(-3 * time.Second)
	}
	ctx, root := tracer.Start(ctx, "POST /ask", trace.WithTimestamp(start))
	_, call := tracer.Start(ctx, "openai.chat", trace.WithTimestamp(start), trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("gen_ai.system", "openai"),
		attribute.String("gen_ai.operation.name", "chat"),
		attribute.String("gen_ai.request.model", "gpt-4o-mini"),
		attribute.String("gen_ai.response.id", responseID),
		attribute.String("gen_ai.prompt", canary),
		attribute.Int("gen_ai.usage.prompt_tokens", 1000),
		attribute.Int("gen_ai.usage.completion_tokens", 100),
	))
	call.End(trace.WithTimestamp(end))
	root.End(trace.WithTimestamp(end))
}

// requireScrubbed checks the default pipeline's work without leaning on the command line's.
func requireScrubbed(t *testing.T, requests []rig.Request) {
	var inputTokens int64
	for span := range rig.Spans(requests) {
		require.NotContains(t, fmt.Sprint(span.Attributes().AsRaw()), canary)
		if tokens, ok := span.Attributes().Get("gen_ai.usage.input_tokens"); ok {
			inputTokens += tokens.Int()
		}
	}
	require.EqualValues(t, liveTraces*1000, inputTokens)
}
