# The pipeline of production.yaml. Processors run in this order, so metrics count every call, whether
# or not its trace is kept.
processors:
  genai:
  genai_cost:
  genai_redact:
  genai_metrics:
    interval: ${env:METRICS_INTERVAL:-15s}
    # Cost by tenant. If your spans have no such key, remove it, or it is reported as missing.
    dimensions: [tenant.id]
  tail_sampling:
    # A trace is decided when the first of these three waits is over.
    decision_wait: ${env:DECISION_WAIT:-30m}
    decision_wait_after_root_received: 30s
    decision_wait_after_idle: 3m
    keep_together: gen_ai.conversation.id
    policies:
      - name: errors
        type: status_code
        status_code: {status_codes: [ERROR]}
      - name: slow-first-token
        type: ottl_condition
        ottl_condition:
          span: # In seconds, as an engine and as a client measure it.
            - span.attributes["gen_ai.latency.time_to_first_token"] >= 1
            - span.attributes["gen_ai.response.time_to_first_chunk"] >= 5
      # If no agent sends its spans here, remove this one, or it is reported for keeping nothing.
      - name: tool-loops
        type: tool_loop
      - name: baseline
        type: probabilistic
        probabilistic: {sampling_percentage: 10}
