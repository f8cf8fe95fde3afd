// Package e2e tests spansieve in its real hosts. `make collector-e2e` builds them and runs this.
package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

const (
	vllmConfig  = "examples/configs/vllm.yaml"
	vllmTraces  = "examples/recordings/vllm/traces.jsonl"
	agentTraces = "examples/recordings/sdks/pydantic-ai/traces.jsonl"

	// zeroKeptConfig asks for a first token after 1000 s, as if the attribute were in milliseconds.
	zeroKeptConfig = `processors:
  tail_sampling:
    decision_wait: 0s
    policies:
      - name: slow-start
        type: numeric_attribute
        numeric_attribute: {key: gen_ai.latency.time_to_first_token, min_value: 1000}
`
)

func read(t *testing.T, patterns ...string) (all []rig.Request) {
	for _, pattern := range patterns {
		paths, err := filepath.Glob(rig.Path(pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			requests, err := rig.ReadRequests(path)
			require.NoError(t, err)
			all = append(all, requests...)
		}
	}
	return all
}

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(rig.Path(path))
	require.NoError(t, err)
	return string(text)
}

func everyRecording(t *testing.T) []rig.Request {
	return read(t, vllmTraces, "examples/recordings/vllm/metrics.jsonl", "examples/recordings/sdks/*/*.jsonl")
}

func tempFile(t *testing.T, name, contents string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// processed is what `spansieve process` makes of the requests: the answer that every host must give.
func processed(t *testing.T, configFile string, requests []rig.Request) []rig.Request {
	var input, messages bytes.Buffer
	for _, request := range requests {
		line, err := request.MarshalJSON()
		require.NoError(t, err)
		input.Write(append(line, '\n'))
	}
	cmd := rig.Command("dist/spansieve", "process", "-c", configFile)
	cmd.Stdin, cmd.Stderr = &input, &messages
	output, err := cmd.Output()
	require.NoError(t, err, messages.String())
	result, err := rig.ParseLines(output)
	require.NoError(t, err)
	require.NotEmpty(t, result)
	return result
}

func startBackend(t *testing.T) *rig.Backend {
	backend := rig.NewBackend()
	require.NoError(t, backend.Start())
	t.Cleanup(func() { backend.Stop() })
	return backend
}

func traceIDs(requests []rig.Request) map[string]bool {
	ids := map[string]bool{}
	for span := range rig.Spans(requests) {
		ids[span.TraceID().String()] = true
	}
	return ids
}
