package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"spansieve/collector/e2e/rig"
)

var jsonHeader = http.Header{"Content-Type": {"application/json"}}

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

func TestEnvoyRefusesWhatItCannotProcess(t *testing.T) {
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
	require.NoError(t, envoy.AwaitLog("refused a request"))

	require.NoError(t, envoy.Send(rig.Transport{}, read(t, vllmTraces)[0]))
	require.Len(t, backend.Take(), 1)
}

func TestEnvoySendsNoByteOfARefusedBodyUpstream(t *testing.T) {
	bodies := make(chan []byte, 10)
	upstream := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			bodies <- body
		}
	}))
	envoy := startEnvoy(t, &rig.Backend{Address: upstream.Listener.Addr().String()}, rig.WithDefaultBuffer)
	// Long enough to come in many pieces, after the headers have gone ahead.
	for repeats, want := range map[int]int{500_000: http.StatusBadRequest, 1_100_000: http.StatusRequestEntityTooLarge} {
		code, reply, err := envoy.Post("/v1/traces", jsonHeader, bytes.Repeat([]byte("x"), repeats))
		require.NoError(t, err)
		require.Equal(t, want, code, "%s", reply)
	}
	upstream.Close()
	require.Empty(t, bodies)
}

func TestEnvoyNamesTheBufferThatIsTooSmall(t *testing.T) {
	envoy := startEnvoy(t, startBackend(t), rig.WithDefaultBuffer)
	require.Error(t, envoy.Send(rig.Transport{}, rig.Merge(read(t, vllmTraces, vllmTraces, vllmTraces))))
	require.NoError(t, envoy.AwaitLog("raise per_connection_buffer_limit_bytes"))
}

// The backend echoes a body that is not OTLP.
func TestEnvoyPassesOtherBodiesOnlyUnderListedPaths(t *testing.T) {
	const body = `{"gen_ai.prompt": "` + canary + `"}`
	for listed, passes := range map[string]map[string]bool{
		"":                   {"/": false, "/otlp": false, "/v1/chat/completions": false, "/api/v2/spans": false},
		"/v1/chat/, /health": {"/v1/chat/completions?n=1": true, "/health": true, "/v1/chats": false, "/v1/chat/../../otlp": false},
		"/":                  {"/": true, "/otlp": true},
	} {
		envoy := startEnvoy(t, startBackend(t), rig.WithVariable("SPANSIEVE_PASS_PATHS", listed))
		for path, passes := range passes {
			code, reply, err := envoy.Post(path, jsonHeader, []byte(body))
			require.NoError(t, err)
			if passes {
				require.Equal(t, body, string(reply), path)
			} else {
				require.Equal(t, http.StatusNotFound, code, path)
				require.Contains(t, string(reply), "SPANSIEVE_PASS_PATHS")
			}
		}
		code, _, err := envoy.Post("/no-body", nil, nil)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, code)
		// A listed path does not switch the checks off for OTLP.
		code, _, err = envoy.Post("/v1/chat/v1/traces", jsonHeader, []byte(body))
		require.NoError(t, err)
		require.Equal(t, http.StatusBadRequest, code)
		envoy.Kill()
	}
}

// A sender tries again when the backend has refused its request, and only the second copy is stored.
func TestEnvoyRewritesARetryAsItDidTheFirstTry(t *testing.T) {
	backend, requests := startBackend(t), read(t, agentTraces)
	envoy := startEnvoy(t, backend)
	for _, request := range requests {
		require.NoError(t, envoy.Send(rig.Transport{}, request, request))
		got := backend.Take()
		require.NoError(t, rig.Compare(got[1:], got[:1]))
	}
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
		code, reply, err := envoy.Post("/v1/traces", jsonHeader, []byte(body))
		require.NoError(t, err)
		require.Equal(t, want, code, "%s", reply)
	}
}

func TestEnvoyRefusesAConfigThatWouldGiveWrongResults(t *testing.T) {
	for config, want := range map[string]string{
		readText(t, vllmConfig):                           "Collector",
		"processors: {genai_metrics: }":                   "Collector",
		"processors: {cumulativetodelta: }":               "line 1.*wrong deltas.*Collector",
		`{"processors": {"genai": {}, "genai_cost": {}}}`: "order of its processors.*pipelines",
	} {
		_, err := rig.StartEnvoy(startBackend(t), rig.WithConfig(config))
		require.Error(t, err, config)
		require.Regexp(t, "bad config: .*"+want, err.Error())
	}
	_, err := rig.StartEnvoy(startBackend(t), rig.WithVariable("SPANSIEVE_PASS_PATHS", "*"))
	require.ErrorContains(t, err, `"/" for all`)
}
