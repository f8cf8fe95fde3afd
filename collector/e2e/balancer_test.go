//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	core "k8s.io/api/core/v1"

	"spansieve/collector/e2e/rig"
)

// newPod gives the image what the kubelet would: the pod's arguments, variables and ConfigMaps.
// The replacer edits the ConfigMaps' files.
func newPod(t *testing.T, all manifests, name string, edits *strings.Replacer) *container {
	pod, c := all.pods(t)[name].Spec, newContainer(t)
	spec := pod.Containers[0]
	c.args = spec.Args
	for _, source := range spec.EnvFrom {
		maps.Copy(c.env, objectNamed[*core.ConfigMap](t, all, source.ConfigMapRef.Name).Data)
	}
	for _, variable := range spec.Env {
		c.env[variable.Name] = variable.Value
	}
	mountPaths := map[string]string{}
	for _, mount := range spec.VolumeMounts {
		mountPaths[mount.Name] = mount.MountPath
	}
	for _, volume := range pod.Volumes {
		files := map[string]string{}
		for name, text := range objectNamed[*core.ConfigMap](t, all, volume.ConfigMap.Name).Data {
			files[name] = edits.Replace(text)
		}
		c.mount(t, mountPaths[volume.Name], files)
	}

	// The test moves the ports to loopback, so here they are compared with those that the image would open.
	opened := map[string]string{
		"otlp-grpc": c.env["OTLP_GRPC"], "otlp-http": c.env["OTLP_HTTP"], "metrics": c.env["METRICS"],
		"health": c.env["HEALTH"], "telemetry": c.env["TELEMETRY_HOST"] + ":" + c.env["TELEMETRY_PORT"],
	}
	for _, port := range spec.Ports {
		require.Equal(t, fmt.Sprint("0.0.0.0:", port.ContainerPort), opened[port.Name], port.Name)
	}
	return c
}

// errorsOnly keeps a trace only if its failed span meets the others at one replica.
const errorsOnly = `processors:
  tail_sampling:
    decision_wait: ${env:DECISION_WAIT}
    policies:
      - {name: errors, type: status_code, status_code: {status_codes: [ERROR]}}
`

func TestTheManifestsKeepTracesWholeWhileASamplerRestarts(t *testing.T) {
	all := buildManifests(t)
	backends := []*rig.Backend{startBackend(t), startBackend(t)}
	var samplers []*container
	for i, backend := range backends {
		example := readText(t, "collector/examples/spansieve.yaml")
		sampler := newPod(t, all, fmt.Sprint("sampler-", i), strings.NewReplacer(example, errorsOnly))
		sampler.env["BACKEND"], sampler.env["DECISION_WAIT"] = "http://"+backend.Address, "1h"
		sampler.start(t)
		samplers = append(samplers, sampler)
	}
	balancer := newPod(t, all, "balancer", strings.NewReplacer("sampler-0:4317", samplers[0].GRPC, "sampler-1:4317", samplers[1].GRPC))
	balancer.start(t)

	ids := randomTraceIDs(200)
	grpc := rig.Transport{GRPC: true}
	require.NoError(t, balancer.Send(grpc, spanForEach(ids, 1, ptrace.StatusCodeError), logForEach(ids), oneGauge()))
	logsByBackend := awaitLogs(t, backends, len(ids))
	var scraped rig.Samples
	for _, sampler := range samplers {
		samples, err := rig.Scrape(sampler.Metrics, "/metrics")
		require.NoError(t, err)
		scraped = append(scraped, samples...)
	}
	gauge, err := scraped.Sum("through_the_balancer")
	require.NoError(t, err)
	require.Equal(t, 1.0, gauge)

	samplers[0].Kill()
	answered := make(chan error, 1)
	go func() { answered <- balancer.Send(grpc, spanForEach(ids, 2, ptrace.StatusCodeUnset)) }()
	require.NoError(t, balancer.AwaitLog("Will retry"))
	require.Empty(t, answered, "the balancer must not acknowledge what only its memory holds")
	samplers[0].start(t)
	require.NoError(t, <-answered)

	// As in a rollout of a new config, whose short wait ends the test.
	for _, sampler := range samplers {
		require.NoError(t, sampler.Stop())
		require.NotContains(t, sampler.stored(t), canary)
		sampler.env["DECISION_WAIT"] = "1s"
		sampler.start(t)
	}
	for i, backend := range backends {
		logged := logsByBackend[i]
		require.NotEmpty(t, logged, "both replicas have a share")
		got, err := backend.TakeSpans(2 * len(logged))
		require.NoError(t, err)
		spans := map[pcommon.TraceID]int{}
		for span := range rig.Spans(got) {
			spans[span.TraceID()]++
			require.NotContains(t, span.Attributes().AsRaw(), "spansieve.route")
		}
		require.Len(t, spans, len(logged))
		for id := range logged {
			require.Equal(t, 2, spans[id], "the trace is whole, at the replica that has its log record")
		}
	}
	require.Empty(t, balancer.stored(t))
	require.NotContains(t, balancer.Log(), canary)
}

// awaitLogs returns the trace ids of each backend's log records, once it has count of them in all.
func awaitLogs(t *testing.T, backends []*rig.Backend, count int) []map[pcommon.TraceID]bool {
	logged := []map[pcommon.TraceID]bool{{}, {}}
	require.NoError(t, rig.Until(func() error {
		for i, backend := range backends {
			for _, request := range backend.Take() {
				for _, resource := range request.(plogotlp.ExportRequest).Logs().ResourceLogs().All() {
					for _, scope := range resource.ScopeLogs().All() {
						for _, record := range scope.LogRecords().All() {
							require.Zero(t, record.Attributes().Len())
							if !record.TraceID().IsEmpty() {
								logged[i][record.TraceID()] = true
							}
						}
					}
				}
			}
		}
		if arrived := len(logged[0]) + len(logged[1]); arrived != count {
			return fmt.Errorf("%d of %d log records have arrived", arrived, count)
		}
		return nil
	}))
	return logged
}

func randomTraceIDs(count int) []pcommon.TraceID {
	random, ids := rand.NewChaCha8([32]byte{1}), make([]pcommon.TraceID, count)
	for i := range ids {
		random.Read(ids[i][:])
	}
	return ids
}

func spanForEach(ids []pcommon.TraceID, number byte, status ptrace.StatusCode) rig.Request {
	request := ptraceotlp.NewExportRequest()
	spans := request.Traces().ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, id := range ids {
		span := spans.AppendEmpty()
		span.SetTraceID(id)
		span.SetSpanID(pcommon.SpanID{number})
		span.Status().SetCode(status)
		span.Attributes().PutStr("gen_ai.prompt", canary)
	}
	return request
}

// logForEach also has a record of no trace.
func logForEach(ids []pcommon.TraceID) rig.Request {
	request := plogotlp.NewExportRequest()
	records := request.Logs().ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	records.AppendEmpty()
	for _, id := range ids {
		records.AppendEmpty().SetTraceID(id)
	}
	return request
}

func oneGauge() rig.Request {
	request := pmetricotlp.NewExportRequest()
	metric := request.Metrics().ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName("through_the_balancer")
	metric.SetEmptyGauge().DataPoints().AppendEmpty().SetIntValue(1)
	return request
}

func TestTheGuideMakesTheBalancerRequireAToken(t *testing.T) {
	_, overlay, _ := strings.Cut(readText(t, "docs/guides/deploy.md"), "# In the balancer's config\n")
	overlay, _, _ = strings.Cut(overlay, "```")
	backend := startBackend(t)
	balancer, err := rig.StartCollector([]string{"OTLP_TOKEN=secret", "INSTANCE_1=" + backend.Address, "INSTANCE_2=" + backend.Address},
		"collector/examples/load-balancer.yaml", "yaml:"+overlay)
	require.NoError(t, err)
	t.Cleanup(balancer.Kill)

	request := spanForEach(randomTraceIDs(1), 1, ptrace.StatusCodeUnset)
	require.ErrorContains(t, balancer.Send(rig.Transport{}, request), "status 401")
	require.ErrorContains(t, balancer.Send(rig.Transport{GRPC: true}, request), "Unauthenticated")
	body, err := request.MarshalJSON()
	require.NoError(t, err)
	_, _, err = balancer.Post("/v1/traces", http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer secret"}}, body)
	require.NoError(t, err)
	require.Equal(t, 1, rig.CountSpans(backend.Take()...))
}
