package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"spansieve/collector/e2e/rig"
)

func startEnvoy(t *testing.T, backend *rig.Backend, edits ...rig.Edit) *rig.Host {
	envoy, err := rig.StartEnvoy(backend, edits...)
	require.NoError(t, err)
	t.Cleanup(envoy.Kill)
	return envoy
}

// The example's config is the default pipeline.
func TestEnvoyGivesWhatTheCommandLineGives(t *testing.T) {
	backend, recordings := startBackend(t), everyRecording(t)
	envoy := startEnvoy(t, backend)
	for i, request := range recordings {
		require.NoError(t, envoy.Send(rig.Transports[i%len(rig.Transports)], request))
	}
	got := backend.Take()
	require.Len(t, got, len(recordings), "one request in gives one out")
	require.NoError(t, rig.Compare(got, processed(t, tempFile(t, "default.yaml", ""), recordings)))
}

func TestEnvoyScrubsLiveSpans(t *testing.T) {
	backend := startBackend(t)
	sent := sendLive(t, startEnvoy(t, backend))
	got := backend.Take()
	requireScrubbed(t, got)
	require.NoError(t, rig.Compare(got, processed(t, tempFile(t, "default.yaml", ""), sent)))
}

func TestEnvoyKeepsALargeRequestInOnePiece(t *testing.T) {
	const rounds = 15 // About 6 MB as protobuf: over Envoy's default buffer, and over the core's batch size.
	backend, recording := startBackend(t), read(t, vllmTraces)
	envoy := startEnvoy(t, backend)
	var copies []rig.Request
	for round := range uint32(rounds) {
		copies = append(copies, rig.Renumber(recording, round)...)
	}
	for _, transport := range []rig.Transport{{}, {JSON: true, Gzip: true}, {GRPC: true}} {
		require.NoError(t, envoy.Send(transport, rig.Merge(copies)))
		got := backend.Take()
		require.Len(t, got, 1)
		require.Equal(t, rounds*recordedSpans, rig.CountSpans(got...))
	}
}

func TestEnvoyRefusesWhatItCannotProcessAndPassesOtherTraffic(t *testing.T) {
	backend := startBackend(t)
	envoy := startEnvoy(t, backend)
	var oversized bytes.Buffer
	packer := gzip.NewWriter(&oversized)
	packer.Write(make([]byte, 65<<20))
	require.NoError(t, packer.Close())
	for _, refused := range []struct {
		contentType, encoding, body string
		status                      int
	}{
		{"application/x-protobuf", "", "\x0a\x7f" + canary, http.StatusBadRequest},
		{"application/json", "", `{"resourceSpans": [` + canary, http.StatusBadRequest},
		{"application/json", "gzip", canary, http.StatusBadRequest},
		{"application/x-protobuf", "gzip", oversized.String(), http.StatusRequestEntityTooLarge},
		{"application/x-protobuf", "br", canary, http.StatusUnsupportedMediaType},
		{"text/plain", "", canary, http.StatusUnsupportedMediaType},
	} {
		header := http.Header{"Content-Type": {refused.contentType}, "Content-Encoding": {refused.encoding}}
		code, reply, err := envoy.Post("/v1/traces", header, []byte(refused.body))
		require.NoError(t, err)
		require.Equal(t, refused.status, code, "%v: %s", header, reply)
		require.Contains(t, string(reply), "spansieve")
	}

	conn, err := rig.DialGRPC(envoy.GRPC)
	require.NoError(t, err)
	defer conn.Close()
	// Field 1 is resource_spans, and these bytes are no ResourceSpans.
	err = conn.Invoke(t.Context(), "/opentelemetry.proto.collector.trace.v1.TraceService/Export", wrapperspb.String("\x0a\x7f"), &wrapperspb.StringValue{})
	require.Equal(t, codes.InvalidArgument, status.Code(err), err)
	require.Empty(t, backend.Take())
	require.NoError(t, envoy.AwaitLog("refused an OTLP request"))

	chat := `{"gen_ai.prompt": "` + canary + `"}`
	code, echo, err := envoy.Post("/v1/chat/completions", http.Header{"Content-Type": {"application/json"}}, []byte(chat))
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, code)
	require.Equal(t, chat, string(echo))
	require.NoError(t, envoy.Send(rig.Transport{}, read(t, vllmTraces)[0]))
	require.Len(t, backend.Take(), 1)
}

func TestEnvoyWarnsOfAPolicyThatKeepsNothing(t *testing.T) {
	backend := startBackend(t)
	envoy := startEnvoy(t, backend, rig.WithConfig(zeroKeptConfig))
	require.NoError(t, envoy.Send(rig.Transport{GRPC: true}, read(t, vllmTraces)...))
	require.NoError(t, envoy.AwaitLog(`\[warning\].*zero_kept.*slow-start`))
	require.Zero(t, rig.CountSpans(backend.Take()...))
	require.NoError(t, rig.Until(func() error {
		stats, err := rig.Scrape(envoy.Telemetry, "/stats/prometheus")
		require.NoError(t, err)
		warnings, _ := stats.Sum("spansieve_warnings_total_zero_kept")
		sampledOut, _ := stats.Sum("spansieve_spans_sampled_out_total")
		if warnings == 0 || sampledOut != recordedSpans {
			return fmt.Errorf("the stats show %v warnings and %v spans sampled out", warnings, sampledOut)
		}
		return nil
	}))
}

func TestEnvoyRefusesARequestThatAProcessorFailsOn(t *testing.T) {
	backend := startBackend(t)
	envoy := startEnvoy(t, backend, rig.WithConfig(
		"processors: {transform: {error_mode: propagate, trace_statements: ['set(span.name, 1 / 0)']}}"))
	span := `{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "chat"}]}]}]}`
	for body, want := range map[string]int{span: http.StatusBadRequest, "{}": http.StatusOK} {
		code, reply, err := envoy.Post("/v1/traces", http.Header{"Content-Type": {"application/json"}}, []byte(body))
		require.NoError(t, err)
		require.Equal(t, want, code, "%s", reply)
	}
}

func TestEnvoyRefusesToHoldData(t *testing.T) {
	for _, config := range []string{readText(t, vllmConfig), "processors: {genai_metrics: }"} {
		_, err := rig.StartEnvoy(startBackend(t), rig.WithConfig(config))
		require.Error(t, err)
		require.Regexp(t, "bad config: .*Collector", err.Error())
	}
}
