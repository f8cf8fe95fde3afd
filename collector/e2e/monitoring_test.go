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

const agentLogs = "examples/recordings/sdks/otel-openai-v2/logs.jsonl"

func TestAlertRules(t *testing.T) {
	promtool(t, "test", "rules", "collector/monitoring/alerts_test.yaml")
	promtool(t, "check", "config", "collector/monitoring/prometheus-kubernetes.yaml")
}

func promtool(t *testing.T, args ...string) {
	output, err := rig.Command(".tools/bin/promtool", args...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestTheRunbookHasEveryAlert(t *testing.T) {
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(readText(t, "collector/monitoring/alerts.yaml"), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		require.Contains(t, readText(t, "docs/runbook.md"), "`"+alert[1]+"`")
	}
}

// The range is the last hour of two. Each tenant's name tells its story.
func TestTheDashboardCountsEveryDollarOnce(t *testing.T) {
	var series, byTenant []map[string]any
	total := 0
	for tenant, cost := range map[string]struct {
		readings string
		inRange  int
	}{
		"first-burst":     {"_x90 69x29", 69},
		"two-bursts":      {"_x90 9x9 69x19", 69},
		"steady":          {"0+1x120", 60},
		"spent-before":    {"_x10 50x109", 0},
		"restarted":       {"100x79 107x9 3x30", 10},
		"expired-then-up": {"5x9 _x80 7x30", 7},
		"missed-scrapes":  {"100x79 stale _x9 102x30", 2},
		"gone":            {"_x70 4x9 stale", 4},
	} {
		labels := fmt.Sprintf(`{otel_scope_name="spansieve", tenant_id=%q}`, tenant)
		series = append(series, map[string]any{"series": "spansieve_gen_ai_cost_total" + labels, "values": cost.readings})
		byTenant = append(byTenant, map[string]any{"labels": fmt.Sprintf(`{tenant_id=%q}`, tenant), "value": cost.inRange})
		total += cost.inRange
	}
	// A derived metric gets a prefix once its service is seen to send the same, and goes on counting.
	const tokens = `gen_ai_client_token_usage_sum{otel_scope_name="spansieve", gen_ai_token_type="input"}`
	series = append(series, map[string]any{"series": tokens, "values": "0+1x90 stale"},
		map[string]any{"series": "spansieve_" + tokens, "values": "_x91 91+1x29"})

	queries := dashboardQueries(t, "2m")
	test, err := json.Marshal(map[string]any{"tests": []any{map[string]any{
		"input_series": series,
		"promql_expr_test": []any{
			map[string]any{"expr": queries["Cost by tenant"][0], "eval_time": "2h", "exp_samples": byTenant},
			map[string]any{"expr": queries["Cost"][0], "eval_time": "2h", "exp_samples": []any{map[string]any{"value": total}}},
			map[string]any{"expr": queries["Input tokens"][0], "eval_time": "2h", "exp_samples": []any{map[string]any{"value": 60}}},
		},
	}}})
	require.NoError(t, err)
	promtool(t, "test", "rules", tempFile(t, "dashboard_test.yaml", string(test)))
}

func TestABackendThatAnswers404RaisesTheAlertOfLoss(t *testing.T) {
	backend := httptest.NewServer(http.NotFoundHandler())
	defer backend.Close()
	collector, err := rig.StartCollector([]string{"BACKEND=" + backend.URL, "DECISION_WAIT=1s"}, rig.Production, rig.Cached, rig.NoScraping)
	require.NoError(t, err)
	t.Cleanup(collector.Kill)
	require.NoError(t, collector.Send(rig.Transport{}, append(read(t, agentLogs), rig.Merge(read(t, vllmTraces)))...))
	query := startPrometheus(t, collector)
	for _, kind := range []string{"send_failed_spans", "send_failed_log_records"} {
		alert := fmt.Sprintf(`ALERTS{alertname="SpansieveLosesData", alertstate="firing", instance=%q, kind=%q}`, collector.Telemetry, kind)
		require.NoError(t, rig.Until(func() error { return query(alert) }))
	}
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
		dashboardQueries(t, "4s")["Input tokens"][0] + " == 36985",
		// The scrape has a metric of this name too, so the derived one has a prefix.
		`sum(spansieve_gen_ai_server_time_to_first_token_seconds_count) == 391`,
		`sum(otelcol_spansieve_traces_decided_total) == 404`,
		`sum(otelcol_spansieve_policy_matched_total{policy="slow-first-token"}) == 117`,
	} {
		require.NoError(t, rig.Until(func() error { return query(fact) }))
	}

	// The panel of warnings needs one to show, such as that of a model with no price.
	unpriced, err := rig.ParseLines([]byte(strings.ReplaceAll(readText(t, agentTraces), "gpt-", "unheard-of-")))
	require.NoError(t, err)
	require.NoError(t, collector.Send(rig.Transport{}, rig.Fresh(unpriced, 0)...))

	require.NoError(t, collector.Send(rig.Transport{}, read(t, agentLogs)...))

	for span := range rig.Spans(recordings) {
		span.Attributes().PutStr("tenant.id", "acme")
	}
	queries := dashboardQueries(t, "4s")
	expressions := append(alertMetrics(t), queries["Cost by tenant"][0]+` and on (tenant_id) label_replace(vector(1), "tenant_id", "acme", "", "")`)
	for _, panel := range queries {
		expressions = append(expressions, panel...)
	}
	// Rates need traffic that goes on.
	round := uint32(0)
	for _, expression := range expressions {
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
		"scrape_interval: 15s", "scrape_interval: 1s\n  evaluation_interval: 1s", "- alerts.yaml", "- "+rig.Path("collector/monitoring/alerts.yaml"),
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

// dashboardQueries gives each panel's queries by its title, as Grafana fills them in for the last hour.
func dashboardQueries(t *testing.T, rateInterval string) map[string][]string {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(readText(t, "collector/monitoring/dashboard.json")), &dashboard))
	variables := strings.NewReplacer("$__rate_interval", rateInterval, "$__range", "1h", "$service", ".*")
	queries := map[string][]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = append(queries[panel.Title], variables.Replace(target.Expr))
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

// alertMetrics lists the series that the rules read. promtool tests them on made-up series, which
// cannot show that the names are the real ones.
func alertMetrics(t *testing.T) (names []string) {
	selector := regexp.MustCompile(`[ (]((?:otelcol|spansieve)_\w+)`)
	for _, match := range selector.FindAllStringSubmatch(readText(t, "collector/monitoring/alerts.yaml"), -1) {
		names = append(names, match[1])
	}
	require.NotEmpty(t, names)
	kinds := []string{"spans_lost", "traps", "batches_refused", "journal_records_damaged"}
	for _, items := range []string{"spans", "data_points", "log_records"} {
		kinds = append(kinds, items+"_undelivered", items+"_failed")
	}
	for _, kind := range kinds {
		names = append(names, fmt.Sprintf(`spansieve:lost:total{kind=%q}`, kind))
	}
	return names
}
