// Package listen tests `spansieve listen`, with the OpenTelemetry SDK for Go as the sender.
package listen

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	program      = "../../../dist/spansieve"
	callsASender = 20
)

func TestTheGoSDKSendsOverGRPCAndHTTP(t *testing.T) {
	ctx, output := t.Context(), filepath.Join(t.TempDir(), "live.jsonl")
	listener := exec.CommandContext(ctx, program, "listen", "--grpc", "0", "--http", "0", "--json", "-o", output)
	var stdout bytes.Buffer
	listener.Stdout = &stdout
	stderr, err := listener.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, listener.Start())
	urls := map[string]string{}
	for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), "Ctrl-C"); {
		label, url, _ := strings.Cut(lines.Text(), ": ")
		urls[label] = url
	}

	overGRPC := otlptracegrpc.WithEndpointURL(urls["OTLP/gRPC"])
	overHTTP := otlptracehttp.WithEndpointURL(urls["OTLP/HTTP"] + "/v1/traces")
	started := func(exporter sdktrace.SpanExporter, err error) sdktrace.SpanExporter {
		require.NoError(t, err)
		return exporter
	}
	exporters := []sdktrace.SpanExporter{
		started(otlptracegrpc.New(ctx, overGRPC)),
		started(otlptracegrpc.New(ctx, overGRPC, otlptracegrpc.WithCompressor("gzip"))),
		started(otlptracehttp.New(ctx, overHTTP)),
		started(otlptracehttp.New(ctx, overHTTP, otlptracehttp.WithCompression(otlptracehttp.GzipCompression))),
	}
	for _, exporter := range exporters {
		provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter, sdktrace.WithMaxExportBatchSize(7)))
		for range callsASender {
			_, call := provider.Tracer("shop").Start(ctx, "chat", trace.WithAttributes(
				attribute.String("gen_ai.operation.name", "chat"),
				attribute.String("gen_ai.prompt", "CANARY in a prompt"),
				attribute.Int("gen_ai.usage.input_tokens", 100),
			))
			call.End()
		}
		// Its connection stays open while the listener stops, as a running server's does.
		require.NoError(t, provider.ForceFlush(ctx))
	}

	require.NoError(t, listener.Process.Signal(syscall.SIGTERM))
	said, err := io.ReadAll(stderr)
	require.NoError(t, err)
	require.NoError(t, listener.Wait(), "%s", said)
	var findings struct {
		Usage struct {
			InputTokens int `json:"input_tokens"`
		}
	}
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &findings))
	calls := callsASender * len(exporters)
	require.Equal(t, 100*calls, findings.Usage.InputTokens)
	written, err := os.ReadFile(output)
	require.NoError(t, err)
	require.Equal(t, calls, bytes.Count(written, []byte(`"spanId"`)))
	require.NotContains(t, string(written), "CANARY")
}
