# The pipeline of production.yaml. Processors run in this order, so metrics count every call, whether
# or not its trace is kept.
processors:
  genai:
  genai_cost:
  genai_redact:
  genai_metrics:
    interval: ${env:METRICS_INTERVAL:-15s}
  tail_sampling:
    decision_wait: ${env:DECISION_WAIT:-30s}
    policies:
      - name: errors
        type: status_code
        status_code: {status_codes: [ERROR]}
      - name: slow-first-token
        type: numeric_attribute
        numeric_attribute: {key: gen_ai.latency.time_to_first_token, min_value: 1}
      # If no agent sends its spans here, remove this one, or it is reported for keeping nothing.
      - name: tool-loops
        type: tool_loop
      - name: baseline
        type: probabilistic
        probabilistic: {sampling_percentage: 10}
