# docs/runbook.md says what to do about each alert. The label `instance` names the replica.
groups:
  - name: spansieve
    rules:
      # Every counter of loss, under one name. Whether the Collector's own end in _total depends on its settings.
      # A load balancer's failure is no loss: it has no queue, so its sender gets the error.
      - record: spansieve:lost:total
        expr: |
          label_replace(
            {__name__=~"otelcol_spansieve_(.+_undelivered|(spans|data_points|log_records)_failed|spans_lost|traps|batches_refused|journal_records_damaged)_total"},
            "kind", "$1", "__name__", "otelcol_spansieve_(.+)_total")
          or
          label_replace(
            {__name__=~"otelcol_exporter_send_failed_.+", exporter!~"load_?balancing.*"},
            "kind", "$1", "__name__", "otelcol_exporter_(.+?)(_total)?")

      # A counter's first reading may be above 0 already, which increase() alone would miss.
      - alert: SpansieveLosesData
        expr: |
          sum by (instance, kind, component, exporter) (
            increase(spansieve:lost:total[10m]) > 0
            or (spansieve:lost:total > 0 unless last_over_time(spansieve:lost:total[5m] offset 10m))
          )
        labels: {severity: critical}
        annotations:
          summary: Replica {{ $labels.instance }} has lost data ({{ $labels.kind }}).
          description: The Collector's log names the cause.

      - alert: SpansieveCutsTraces
        expr: |
          sum by (instance, component) (
               increase(otelcol_spansieve_traces_decided_early_total[10m]) > 0
            or increase(otelcol_spansieve_traces_too_large_total[10m]) > 0
          )
        labels: {severity: warning}
        annotations:
          summary: Replica {{ $labels.instance }} decides traces before they are whole.
          description: Look for decided_early or trace_too_large in the Collector's log.

      # spansieve raises these warnings only for a policy that is not expected to match rarely.
      - alert: SpansievePolicyKeepsNothing
        expr: |
          max by (instance, component, policy) (
            label_replace(otelcol_spansieve_warning{code=~"zero_kept|went_quiet"} > 0, "policy", "$1", "subject", "(.*)")
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Policy {{ $labels.policy }} matches no trace on replica {{ $labels.instance }}.
          description: Look for zero_kept or went_quiet in the Collector's log, which gives the cause and the fix.

      - alert: SpansieveWarns
        expr: |
          max by (instance, component, code) (
            otelcol_spansieve_warning{code!~"zero_kept|went_quiet|decided_early|trace_too_large"} > 0
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The warning {{ $labels.code }} is active on replica {{ $labels.instance }}.
          description: The Collector's log gives the cause and the fix.

      # Nothing is lost yet, but senders give up sooner or later.
      - alert: SpansieveRefusesSenders
        expr: |
          group by (instance) (
               rate(otelcol_receiver_refused_spans[2m]) > 0
            or rate(otelcol_receiver_refused_log_records[2m]) > 0
            or rate(otelcol_receiver_refused_metric_points[2m]) > 0
            or rate(otelcol_spansieve_requests_deferred_total[2m]) > 0
          )
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Replica {{ $labels.instance }} keeps refusing requests.
          description: Senders drop their data when their retries run out.

      - alert: SpansieveCannotWriteJournal
        expr: sum by (instance, component) (increase(otelcol_spansieve_journal_write_errors_total[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Replica {{ $labels.instance }} cannot write its journal.
          description: Its disk may be full. It refuses senders meanwhile.

      - alert: SpansieveJournalFillsUp
        expr: |
          max by (instance, component) (otelcol_spansieve_journal_bytes / (otelcol_spansieve_journal_limit_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The journal of replica {{ $labels.instance }} is {{ $value | humanizePercentage }} full.
          description: When it is full, senders are refused.

      - alert: SpansieveQueueFillsUp
        expr: max by (instance, exporter) (otelcol_exporter_queue_size / otelcol_exporter_queue_capacity) > 0.25
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The queue of {{ $labels.exporter }} on replica {{ $labels.instance }} is {{ $value | humanizePercentage }} full.
          description: The backend is down or too slow. When the queue is full, senders are refused.

      - alert: SpansieveIsDown
        expr: up{job="spansieve-collector"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Replica {{ $labels.instance }} does not answer.
          description: While a sampler is down, the balancer holds its senders back.

  # otel_scope_name="spansieve" picks the metrics that are derived from spans. Their names get the prefix
  # spansieve_ where the service sends a metric of the same name itself.
  - name: llm
    rules:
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

      - record: service:first_token_seconds:rate5m
        expr: |
          sum by (service_name) (
               rate(spansieve_gen_ai_server_time_to_first_token_seconds_sum[5m])
            or rate(gen_ai_server_time_to_first_token_seconds_sum{otel_scope_name="spansieve"}[5m])
          )
      - record: service:first_tokens:rate5m
        expr: |
          sum by (service_name) (
               rate(spansieve_gen_ai_server_time_to_first_token_seconds_count[5m])
            or rate(gen_ai_server_time_to_first_token_seconds_count{otel_scope_name="spansieve"}[5m])
          )

      - alert: LLMRequestsQueue
        expr: |
          sum by (service_name) (rate(spansieve_gen_ai_time_in_queue_seconds_sum[5m])) / service:first_token_seconds:rate5m > 0.5
          and
          service:first_token_seconds:rate5m / service:first_tokens:rate5m > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The first token of {{ $labels.service_name }} is slow, and {{ $value | humanizePercentage }} of the wait is in the queue.
          description: Add replicas or raise concurrency. A faster GPU helps little.
