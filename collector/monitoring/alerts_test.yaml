# For `promtool test rules`. Each case has series that must fire beside series that must not.
rule_files:
  - alerts.yaml

tests:
  - name: each kind of loss, beside a healthy replica, a balancer and a loss of long ago
    input_series:
      - {series: 'otelcol_spansieve_spans_undelivered_total{instance="a",component="spansieve"}', values: 0x30 312x30}
      - {series: 'otelcol_spansieve_log_records_failed_total{instance="a",component="spansieve"}', values: 0x30 1x30}
      - {series: 'otelcol_spansieve_data_points_failed_total{instance="a",component="spansieve"}', values: 0x30 1x30}
      - {series: 'otelcol_spansieve_batches_refused_total{instance="a",component="spansieve"}', values: 0x30 1x30}
      - {series: 'otelcol_spansieve_journal_records_damaged_total{instance="b",component="spansieve"}', values: _x31 2x30}
      - {series: 'otelcol_exporter_send_failed_spans{instance="b",exporter="otlp_http"}', values: _x31 40x30}
      - {series: 'otelcol_exporter_send_failed_log_records_total{instance="b",exporter="otlp_http"}', values: 9x30 3x30}
      - {series: 'otelcol_spansieve_spans_undelivered_total{instance="healthy",component="spansieve"}', values: 0x60}
      - {series: 'otelcol_spansieve_traps_total{instance="long-ago",component="spansieve"}', values: 0 1x60}
      - {series: 'otelcol_exporter_send_failed_spans{instance="balancer",exporter="load_balancing"}', values: 0+5x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertname="SpansieveLosesData"}', eval_time: 29m, exp_samples: []}
      - expr: count by (instance, kind) (ALERTS{alertname="SpansieveLosesData", alertstate="firing"})
        eval_time: 33m
        exp_samples:
          - {labels: '{instance="a", kind="spans_undelivered"}', value: 1}
          - {labels: '{instance="a", kind="log_records_failed"}', value: 1}
          - {labels: '{instance="a", kind="data_points_failed"}', value: 1}
          - {labels: '{instance="a", kind="batches_refused"}', value: 1}
          - {labels: '{instance="b", kind="journal_records_damaged"}', value: 1}
          - {labels: '{instance="b", kind="send_failed_spans"}', value: 1}
          - {labels: '{instance="b", kind="send_failed_log_records"}', value: 1}
      - {expr: 'ALERTS{alertname="SpansieveLosesData"}', eval_time: 50m, exp_samples: []}

  - name: a policy that keeps nothing on one of two replicas, until it matches
    input_series:
      - {series: 'otelcol_spansieve_warning{instance="a",component="spansieve",code="zero_kept",subject="slow-start"}', values: 1x20 0x9}
      - {series: 'otelcol_spansieve_warning{instance="b",component="spansieve",code="zero_kept",subject="slow-start"}', values: 1 0x29}
    alert_rule_test:
      - alertname: SpansievePolicyKeepsNothing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, component: spansieve, policy: slow-start}
            exp_annotations:
              summary: Policy slow-start matches no trace on replica a.
              description: Look for zero_kept or went_quiet in the Collector's log, which gives the cause and the fix.
      - {alertname: SpansievePolicyKeepsNothing, eval_time: 25m, exp_alerts: []}
      - {alertname: SpansieveWarns, eval_time: 19m, exp_alerts: []}

  - name: each risk of loss, beside a replica that had a short one
    input_series:
      - {series: 'otelcol_spansieve_traces_decided_early_total{instance="early"}', values: 0x15 7x5}
      - {series: 'otelcol_spansieve_traces_too_large_total{instance="large"}', values: 0x15 1x5}
      - {series: 'otelcol_spansieve_warning{instance="warns",code="late_spans"}', values: 1x20}
      - {series: 'otelcol_receiver_refused_spans{instance="limiter"}', values: 0+10x20}
      - {series: 'otelcol_spansieve_requests_deferred_total{instance="deferred"}', values: 0+10x20}
      - {series: 'otelcol_spansieve_journal_write_errors_total{instance="disk"}', values: 0x18 1x2}
      - {series: 'otelcol_spansieve_journal_bytes{instance="journal"}', values: 90x20}
      - {series: 'otelcol_spansieve_journal_limit_bytes{instance="journal"}', values: 100x20}
      - {series: 'otelcol_exporter_queue_size{instance="queue"}', values: 0+5x20}
      - {series: 'otelcol_exporter_queue_capacity{instance="queue"}', values: 100x20}
      - {series: 'up{job="spansieve-collector",instance="down"}', values: 1x15 0x5}
      - {series: 'otelcol_spansieve_traces_decided_early_total{instance="short"}', values: 0x20}
      - {series: 'otelcol_spansieve_warning{instance="short",code="late_spans"}', values: 0x10 1x10}
      - {series: 'otelcol_receiver_refused_spans{instance="short"}', values: 0x18 10x2}
      - {series: 'otelcol_spansieve_journal_bytes{instance="short"}', values: 10x18 90x2}
      - {series: 'otelcol_spansieve_journal_limit_bytes{instance="short"}', values: 100x20}
      - {series: 'otelcol_exporter_queue_size{instance="short"}', values: 0x19 90}
      - {series: 'otelcol_exporter_queue_capacity{instance="short"}', values: 100x20}
      - {series: 'up{job="spansieve-collector",instance="short"}', values: 1x19 0}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SpansieveCutsTraces", instance="early"}', value: 1}
          - {labels: '{alertname="SpansieveCutsTraces", instance="large"}', value: 1}
          - {labels: '{alertname="SpansieveWarns", instance="warns"}', value: 1}
          - {labels: '{alertname="SpansieveRefusesSenders", instance="limiter"}', value: 1}
          - {labels: '{alertname="SpansieveRefusesSenders", instance="deferred"}', value: 1}
          - {labels: '{alertname="SpansieveCannotWriteJournal", instance="disk"}', value: 1}
          - {labels: '{alertname="SpansieveJournalFillsUp", instance="journal"}', value: 1}
          - {labels: '{alertname="SpansieveQueueFillsUp", instance="queue"}', value: 1}
          - {labels: '{alertname="SpansieveIsDown", instance="down"}', value: 1}

  - name: spending rises tenfold, beside a steady large spender and a rise that stays under a dollar
    input_series:
      - {series: 'spansieve_gen_ai_cost_total{service_name="agent"}', values: 0+0.1x120 13+1x30}
      - {series: 'spansieve_gen_ai_cost_total{service_name="search"}', values: 0+5x150}
      - {series: 'spansieve_gen_ai_cost_total{service_name="toy"}', values: 0+0.001x120 0.13+0.01x30}
    alert_rule_test:
      - {alertname: LLMCostSpike, eval_time: 20m, exp_alerts: []}
      - {alertname: LLMCostSpike, eval_time: 110m, exp_alerts: []}
      - alertname: LLMCostSpike
        eval_time: 135m
        exp_alerts:
          - exp_labels: {severity: warning, service_name: agent}
            exp_annotations:
              summary: Service agent spends over three times its usual amount on LLM calls.
              description: It now spends 60 USD an hour.

  - name: a tool's first loop, a quiet spell, and its second
    input_series:
      - {series: 'spansieve_gen_ai_tool_loops_total{service_name="agent",gen_ai_tool_name="search"}', values: _x20 1x29 2x10}
    alert_rule_test:
      - alertname: LLMToolLoop
        eval_time: 22m
        exp_alerts: &loop
          - exp_labels: {severity: warning, service_name: agent, gen_ai_tool_name: search}
            exp_annotations:
              summary: An agent in agent keeps calling search with the same arguments.
              description: A tool_loop policy keeps these traces.
      - {alertname: LLMToolLoop, eval_time: 45m, exp_alerts: []}
      - {alertname: LLMToolLoop, eval_time: 52m, exp_alerts: *loop}

  - name: a slow queue, beside a slow prefill and a quick server
    input_series:
      - {series: 'spansieve_gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve",service_name="queued"}', values: 0+60x20}
      - {series: 'spansieve_gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve",service_name="queued"}', values: 0+600x20}
      - {series: 'gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="scraped",service_name="queued"}', values: 0+600x20}
      - {series: 'spansieve_gen_ai_time_in_queue_seconds_sum{service_name="queued"}', values: 0+540x20}
      - {series: 'gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve",service_name="prefill"}', values: 0+60x20}
      - {series: 'gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve",service_name="prefill"}', values: 0+600x20}
      - {series: 'spansieve_gen_ai_time_in_queue_seconds_sum{service_name="prefill"}', values: 0+60x20}
      - {series: 'gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve",service_name="quick"}', values: 0+60x20}
      - {series: 'gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve",service_name="quick"}', values: 0+6x20}
      - {series: 'spansieve_gen_ai_time_in_queue_seconds_sum{service_name="quick"}', values: 0+5x20}
    alert_rule_test:
      - alertname: LLMRequestsQueue
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service_name: queued}
            exp_annotations:
              summary: The first token of queued is slow, and 90% of the wait is in the queue.
              description: Add replicas or raise concurrency. A faster GPU helps little.
