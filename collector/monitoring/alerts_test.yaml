# For `promtool test rules`. Each case has series that must fire beside series that must not.
rule_files:
  - alerts.yaml

tests:
  - name: a policy that keeps nothing, beside one that keeps some, one with little traffic and a drop policy
    input_series:
      - {series: 'otelcol_spansieve_policy_evaluated_total{component="spansieve",processor="tail_sampling",policy="slow-start"}', values: 0+60x30}
      - {series: 'otelcol_spansieve_policy_matched_total{component="spansieve",processor="tail_sampling",policy="slow-start"}', values: 0x20 1x9}
      - {series: 'otelcol_spansieve_policy_evaluated_total{component="spansieve",processor="tail_sampling",policy="baseline"}', values: 0+60x30}
      - {series: 'otelcol_spansieve_policy_matched_total{component="spansieve",processor="tail_sampling",policy="baseline"}', values: 0+1x30}
      - {series: 'otelcol_spansieve_policy_evaluated_total{component="spansieve/quiet",processor="tail_sampling",policy="rare"}', values: 0+1x30}
      - {series: 'otelcol_spansieve_policy_matched_total{component="spansieve/quiet",processor="tail_sampling",policy="rare"}', values: 0x30}
      - {series: 'otelcol_spansieve_policy_evaluated_total{component="spansieve",processor="tail_sampling",policy="health"}', values: 0+60x30}
      - {series: 'otelcol_spansieve_policy_matched_total{component="spansieve",processor="tail_sampling",policy="health"}', values: 0x30}
      - {series: 'otelcol_spansieve_policy_drops{component="spansieve",processor="tail_sampling",policy="health"}', values: 1x30}
    alert_rule_test:
      - alertname: SpansievePolicyKeepsNothing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, component: spansieve, processor: tail_sampling, policy: slow-start}
            exp_annotations:
              summary: Policy slow-start has matched no trace in the last hour.
              description: Look for zero_kept in the Collector's log, which gives the cause and the fix.
      - {alertname: SpansievePolicyKeepsNothing, eval_time: 25m, exp_alerts: []}

  - name: an exporter refuses spans once
    input_series:
      - {series: 'otelcol_spansieve_spans_undelivered_total{component="spansieve",signal="traces"}', values: 0x10 312x30}
      - {series: 'otelcol_spansieve_traps_total{component="spansieve/other",signal="traces"}', values: 0x40}
    alert_rule_test:
      - {alertname: SpansieveLosesData, eval_time: 9m, exp_alerts: []}
      - alertname: SpansieveLosesData
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, component: spansieve}
            exp_annotations:
              summary: Processor spansieve has lost data that it should have passed on.
              description: The Collector's log names the cause.
      - {alertname: SpansieveLosesData, eval_time: 30m, exp_alerts: []}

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
      - {series: 'gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve",service_name="queued"}', values: 0+60x20}
      - {series: 'gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve",service_name="queued"}', values: 0+600x20}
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
