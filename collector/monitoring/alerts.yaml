# otel_scope_name="spansieve" picks the metrics derived from spans. vLLM and some SDKs send metrics of
# the same names, which would count each call twice.
groups:
  - name: spansieve
    rules:
      # Leave out policies that should rarely match, such as one for errors, with policy!~"...".
      - alert: SpansievePolicyKeepsNothing
        expr: |
          sum by (component, processor, policy) (increase(otelcol_spansieve_policy_matched_total[1h])) == 0
          and
          sum by (component, processor, policy) (increase(otelcol_spansieve_policy_evaluated_total[1h])) >= 100
          unless on (component, processor, policy) otelcol_spansieve_policy_drops > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Policy {{ $labels.policy }} has matched no trace in the last hour.
          description: Look for zero_kept in the Collector's log, which gives the cause and the fix.

      - alert: SpansieveLosesData
        expr: |
          sum by (component) (
               increase(otelcol_spansieve_spans_undelivered_total[10m]) > 0
            or increase(otelcol_spansieve_log_records_undelivered_total[10m]) > 0
            or increase(otelcol_spansieve_data_points_undelivered_total[10m]) > 0
            or increase(otelcol_spansieve_spans_failed_total[10m]) > 0
            or increase(otelcol_spansieve_traps_total[10m]) > 0
          )
        labels: {severity: critical}
        annotations:
          summary: Processor {{ $labels.component }} has lost data that it should have passed on.
          description: The Collector's log names the cause.

      - record: service:spansieve_gen_ai_cost:usd_per_hour
        expr: 3600 * sum by (service_name) (rate(spansieve_gen_ai_cost_total[10m]))

      - alert: LLMCostSpike
        expr: |
          service:spansieve_gen_ai_cost:usd_per_hour > 1
          and
          service:spansieve_gen_ai_cost:usd_per_hour > 3 * avg_over_time(service:spansieve_gen_ai_cost:usd_per_hour[6h] offset 15m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Service {{ $labels.service_name }} spends over three times its usual amount on LLM calls.
          description: It now spends {{ printf "%.0f" $value }} USD an hour.

      # A tool's series begins with its first loop, which increase() alone would miss.
      - alert: LLMToolLoop
        expr: |
          group by (service_name, gen_ai_tool_name) (
            increase(spansieve_gen_ai_tool_loops_total[10m]) > 0
            or (spansieve_gen_ai_tool_loops_total > 0 unless spansieve_gen_ai_tool_loops_total offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: An agent in {{ $labels.service_name }} keeps calling {{ $labels.gen_ai_tool_name }} with the same arguments.
          description: A tool_loop policy keeps these traces.

      - alert: LLMRequestsQueue
        expr: |
          sum by (service_name) (rate(spansieve_gen_ai_time_in_queue_seconds_sum[5m]))
            / sum by (service_name) (rate(gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve"}[5m])) > 0.5
          and
          sum by (service_name) (rate(gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve"}[5m]))
            / sum by (service_name) (rate(gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The first token of {{ $labels.service_name }} is slow, and {{ $value | humanizePercentage }} of the wait is in the queue.
          description: Add replicas or raise concurrency. A faster GPU helps little.
