package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

func TestAlertRules(t *testing.T) {
	output, err := rig.Command(".tools/bin/promtool", "test", "rules", "collector/monitoring/alerts_test.yaml").CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestDashboardAndAlertsFindTheirSeries(t *testing.T) {
	vllm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		http.ServeFile(w, r, rig.Path("examples/recordings/vllm/scrapes/11.prom"))
	}))
	defer vllm.Close()
	collector, err := rig.StartCollector([]string{
		"BACKEND=http://" + startBackend(t).Address, "VLLM=" + vllm.Listener.Addr().String(),
		"VLLM_SCRAPE_INTERVAL=2s", "METRICS_INTERVAL=1s", "DECISION_WAIT=1s",
	}, rig.Production, rig.Cached)
	require.NoError(t, err)
	t.Cleanup(collector.Kill)
	query := startPrometheus(t, collector)

	// The recording's facts: tokens with each call counted once, though most traces are sampled out.
	recordings := []rig.Request{rig.Merge(read(t, vllmTraces)), rig.Merge(read(t, agentTraces))}
	require.NoError(t, collector.Send(rig.Transport{GRPC: true}, recordings[0]))
	for _, fact := range []string{
		`sum(gen_ai_client_token_usage_sum{otel_scope_name="spansieve", gen_ai_token_type="input"}) == 36985`,
		`sum(gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve"}) == 391`,
		`sum(otelcol_spansieve_traces_decided_total) == 404`,
		`sum(otelcol_spansieve_policy_matched_total{policy="slow-first-token"}) == 117`,
	} {
		require.NoError(t, rig.Until(func() error { return query(fact) }))
	}

	// The panel of warnings needs one to show, such as that of a model with no price.
	unpriced, err := rig.ParseLines([]byte(strings.ReplaceAll(readText(t, agentTraces), "gpt-", "unheard-of-")))
	require.NoError(t, err)
	require.NoError(t, collector.Send(rig.Transport{}, rig.Fresh(unpriced, 0)...))

	// Rates need traffic that goes on.
	round := uint32(0)
	for _, expression := range append(dashboardQueries(t), alertMetrics(t)...) {
		require.NoError(t, rig.Until(func() error {
			err := query(expression)
			if err != nil {
				round++
				require.NoError(t, collector.Send(rig.Transport{}, rig.Fresh(recordings, round)...))
				time.Sleep(time.Second)
			}
			return err
		}))
	}
	require.NotContains(t, collector.Log(), "\terror\t")
}

// startPrometheus runs the shipped Prometheus config. The function that it returns fails unless a
// query gives a number.
func startPrometheus(t *testing.T, collector *rig.Host) func(expression string) error {
	config := strings.NewReplacer(
		"127.0.0.1:8889", collector.Metrics, "127.0.0.1:8888", collector.Telemetry,
		"scrape_interval: 15s", "scrape_interval: 1s", "- alerts.yaml", "- "+rig.Path("collector/monitoring/alerts.yaml"),
	).Replace(readText(t, "collector/monitoring/prometheus.yaml"))
	address := rig.FreeAddress()
	server, err := rig.Start(rig.Command(".tools/bin/prometheus", "--config.file", tempFile(t, "prometheus.yaml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", address), "Server is ready")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	require.NoError(t, err)
	return func(expression string) error {
		result, _, _, err := prometheus.NewAPI(client).Query(t.Context(), expression, time.Now())
		require.NoError(t, err, expression)
		for _, sample := range result.(model.Vector) {
			if sample.Value >= 0 { // NaN is not.
				return nil
			}
		}
		return fmt.Errorf("%s gives no number", expression)
	}
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(readText(t, "collector/monitoring/dashboard.json")), &dashboard))
	variables := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h", "$service", ".*")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

// alertMetrics lists the metrics that the rules read. promtool tests them on made-up series, which
// cannot show that the names are the real ones.
func alertMetrics(t *testing.T) []string {
	names := regexp.MustCompile(`\b\w+_(total|sum|count|drops)\b`).FindAllString(readText(t, "collector/monitoring/alerts.yaml"), -1)
	require.NotEmpty(t, names)
	return names
}
