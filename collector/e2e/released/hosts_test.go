package released

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

func startBackend(t *testing.T) *rig.Backend {
	backend := rig.NewBackend()
	require.NoError(t, backend.Start())
	t.Cleanup(func() { backend.Stop() })
	return backend
}

func agentSpans(t *testing.T) []rig.Request {
	requests, err := rig.ReadRequests(released("examples/recordings/sdks/pydantic-ai/traces.jsonl"))
	require.NoError(t, err)
	return requests
}

func requirePricedAndScrubbed(t *testing.T, requests []rig.Request) {
	text, err := rig.Merge(requests).MarshalJSON()
	require.NoError(t, err)
	require.Contains(t, string(text), "gen_ai.usage.cost")
	require.NotContains(t, string(text), "CANARY-USER")
}

func TestItsGatewayIsRefusedUntilItTakesTheUpgradeStep(t *testing.T) {
	const step = "storage: none"
	require.Contains(t, readText(t, rig.Path("CHANGELOG.md")), step)

	backend := startBackend(t)
	environment := []string{
		"BACKEND=http://" + backend.Address, "VLLM=" + rig.FreeAddress(),
		"SPANSIEVE_CONFIG=" + released("collector/examples/spansieve.yaml"),
	}
	gateway := released("collector/examples/production.yaml")
	_, err := rig.StartCollector(environment, gateway, rig.Cached)
	require.ErrorContains(t, err, step)

	sampler, err := rig.StartCollector(environment, gateway, rig.Cached, "yaml:processors::spansieve::"+step)
	require.NoError(t, err)
	t.Cleanup(sampler.Kill)
	balancer, err := rig.StartCollector([]string{"INSTANCE_1=" + sampler.GRPC, "INSTANCE_2=" + sampler.GRPC},
		released("collector/examples/load-balancer.yaml"))
	require.NoError(t, err)
	t.Cleanup(balancer.Kill)

	require.NoError(t, balancer.Send(rig.Transport{}, agentSpans(t)...))
	require.NoError(t, balancer.Stop())
	require.NoError(t, sampler.Stop())
	requirePricedAndScrubbed(t, backend.Take())
}

func TestItsCollectorSnippetsAreValid(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "spansieve.yaml", "")
	configs := []string{released("collector/examples/production.yaml"), released("collector/examples/to-file.yaml"), rig.Cached}
	for _, snippet := range yamlBlocks(t, startingWith("# In the Collector's config")) {
		configs = append(configs, "yaml:"+strings.ReplaceAll(snippet, "/etc/otelcol", folder))
	}
	cmd := rig.Command("dist/otelcol-spansieve", "validate")
	for _, config := range configs {
		cmd.Args = append(cmd.Args, "--config", config)
	}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestItsEnvoyConfigRuns(t *testing.T) {
	backend := startBackend(t)
	envoy, err := rig.StartEnvoy(backend, rig.WithFile(readText(t, released("plugins/envoy/envoy.yaml"))))
	require.NoError(t, err)
	t.Cleanup(envoy.Kill)
	require.NoError(t, envoy.Send(rig.Transport{GRPC: true, Gzip: true}, agentSpans(t)...))
	requirePricedAndScrubbed(t, backend.Take())
}
