package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"spansieve/collector/e2e/rig"
)

// Of the vLLM recording, the Collector's own processors keep this much under vllmConfig.
const (
	recordedSpans = 799
	keptTraces    = 152
	keptSpans     = 312
)

// startCollector runs the production example with another spansieve config. Metrics go to the backend
// too, and all has been delivered when the Collector exits.
func startCollector(t *testing.T, backend *rig.Backend, configFile string, overlays ...string) *rig.Host {
	own := []string{rig.Draining, "yaml:service::pipelines::metrics::exporters: [otlp_http]"}
	return startProduction(t, backend, configFile, append(own, overlays...)...)
}

// startProduction runs the production example with another spansieve config.
func startProduction(t *testing.T, backend *rig.Backend, configFile string, overlays ...string) *rig.Host {
	configs := []string{rig.Production, rig.Cached, rig.NoScraping}
	host, err := rig.StartCollector([]string{"BACKEND=http://" + backend.Address, "SPANSIEVE_CONFIG=" + configFile}, append(configs, overlays...)...)
	require.NoError(t, err)
	t.Cleanup(host.Kill)
	return host
}

// vllmConfigWaiting is vllmConfig with another decision_wait.
func vllmConfigWaiting(t *testing.T, wait string) string {
	text := readText(t, vllmConfig)
	require.Contains(t, text, "decision_wait: 30s")
	return tempFile(t, "vllm.yaml", strings.Replace(text, "decision_wait: 30s", "decision_wait: "+wait, 1))
}

func TestCollectorGivesWhatTheCommandLineGives(t *testing.T) {
	backend, config, recordings := startBackend(t), tempFile(t, "default.yaml", ""), everyRecording(t)
	collector := startCollector(t, backend, config)
	for i, request := range recordings {
		require.NoError(t, collector.Send(rig.Transports[i%len(rig.Transports)], request))
	}
	require.NoError(t, collector.Stop())
	require.NoError(t, rig.Compare(backend.Take(), processed(t, config, recordings)))
}

func TestCollectorRunsAWholeCollectorConfig(t *testing.T) {
	const config = "examples/configs/gateway.yaml"
	backend, recordings := startBackend(t), read(t, vllmTraces, "examples/recordings/vllm/metrics.jsonl")
	collector := startCollector(t, backend, config, "yaml:service::pipelines::logs::processors: [memory_limiter]")
	require.NoError(t, collector.Send(rig.Transport{GRPC: true}, recordings...))
	require.NoError(t, collector.Stop())
	require.NoError(t, rig.Compare(backend.Take(), processed(t, config, recordings)))
}

func TestCollectorScrubsLiveSpans(t *testing.T) {
	backend, config := startBackend(t), tempFile(t, "default.yaml", "")
	collector := startCollector(t, backend, config)
	sent := sendLive(t, collector)
	require.NoError(t, collector.Stop())
	got := backend.Take()
	requireScrubbed(t, got)
	require.NoError(t, rig.Compare(got, processed(t, config, sent)))
}

func TestCollectorReleasesLiveTracesOnItsTimer(t *testing.T) {
	backend, config := startBackend(t), vllmConfigWaiting(t, "2s")
	sent := sendLive(t, startCollector(t, backend, config))
	got, err := backend.TakeSpans(2 * liveTraces / 4)
	require.NoError(t, err)
	require.NoError(t, rig.Compare(got, processed(t, config, sent)))
}

func TestADrainingCollectorDecidesWaitingTracesAtSIGTERM(t *testing.T) {
	backend, recording := startBackend(t), read(t, vllmTraces)
	collector := startCollector(t, backend, vllmConfigWaiting(t, "1h"))
	require.NoError(t, collector.Send(rig.Transport{}, recording...))
	require.NoError(t, collector.AwaitCounter(recordedSpans, "spans_held"))
	require.Empty(t, backend.Take())

	require.NoError(t, collector.Stop())
	got := backend.Take()
	require.Len(t, traceIDs(got), keptTraces)
	require.NoError(t, rig.Compare(got, processed(t, vllmConfig, recording)))
}

// Neighbouring batches go to different senders, so the parts of a trace race each other.
func TestCollectorServesEightSenders(t *testing.T) {
	const senders, rounds = 8, 10
	backend, recording := startBackend(t), read(t, vllmTraces)
	kept := processed(t, vllmConfig, recording)
	var shares [senders][]rig.Request
	var want []rig.Request
	for round := range uint32(rounds) {
		for i, request := range rig.Renumber(recording, round) {
			shares[i%senders] = append(shares[i%senders], request)
		}
		want = append(want, rig.Renumber(kept, round)...)
	}
	collector := startCollector(t, backend, vllmConfigWaiting(t, "1h"))
	var group errgroup.Group
	for i, share := range shares {
		group.Go(func() error { return collector.Send(rig.Transports[i%len(rig.Transports)], share...) })
	}
	require.NoError(t, group.Wait())
	require.NoError(t, collector.Stop())
	require.Len(t, traceIDs(want), rounds*keptTraces)
	require.NoError(t, rig.Compare(backend.Take(), want))
}

func TestCollectorRidesOutAnOutage(t *testing.T) {
	backend, config := rig.NewBackend(), vllmConfigWaiting(t, "1s")
	collector := startProduction(t, backend, config)
	recording := []rig.Request{rig.Merge(read(t, vllmTraces))}
	require.NoError(t, collector.Send(rig.Transport{}, recording...))
	require.NoError(t, collector.AwaitLog("Exporting failed. Will retry"))
	time.Sleep(3 * time.Second)

	require.NoError(t, backend.Start())
	defer backend.Stop()
	got, err := backend.TakeSpans(keptSpans)
	require.NoError(t, err)
	require.NoError(t, rig.Compare(got, processed(t, config, recording)))
	require.NoError(t, collector.AwaitCounter(0, "spans_undelivered_total"))
}

func TestCollectorWarnsOfAPolicyThatKeepsNothing(t *testing.T) {
	collector := startCollector(t, startBackend(t), tempFile(t, "zero.yaml", zeroKeptConfig))
	require.NoError(t, collector.AwaitCounter(0, "policy_matched_total", "policy", "slow-start"))

	require.NoError(t, collector.Send(rig.Transport{GRPC: true}, read(t, vllmTraces)...))
	require.NoError(t, collector.AwaitLog(`\twarn\t.*zero_kept.*slow-start.*out_of_range`))
	require.NoError(t, collector.AwaitCounter(1, "warning", "code", "zero_kept", "subject", "slow-start"))
	require.NoError(t, collector.AwaitCounter(recordedSpans, "spans_sampled_out_total"))
	require.NoError(t, collector.AwaitCounter(0, "policy_matched_total", "policy", "slow-start"))
}

func TestTwoInstancesKeepWhatOneKeeps(t *testing.T) {
	backends := []*rig.Backend{startBackend(t), startBackend(t)}
	config, recording := vllmConfigWaiting(t, "1h"), read(t, vllmTraces)
	const behind = "collector/examples/behind-load-balancer.yaml"
	first, second := startCollector(t, backends[0], config, behind), startCollector(t, backends[1], config, behind)
	balancer, err := rig.StartCollector([]string{"INSTANCE_1=" + first.GRPC, "INSTANCE_2=" + second.GRPC}, "collector/examples/load-balancer.yaml")
	require.NoError(t, err)
	t.Cleanup(balancer.Kill)

	require.NoError(t, balancer.Send(rig.Transport{GRPC: true}, recording...))
	for _, host := range []*rig.Host{balancer, first, second} {
		require.NoError(t, host.Stop())
	}
	one, other := backends[0].Take(), backends[1].Take()
	require.NotEmpty(t, one)
	require.NotEmpty(t, other)
	require.Equal(t, keptTraces, len(traceIDs(one))+len(traceIDs(other)))
	require.NoError(t, rig.Compare(append(one, other...), processed(t, vllmConfig, recording)))
}
