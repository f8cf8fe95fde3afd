processors:
  probabilistic_sampler: {mode: proportional, sampling_percentage: 90}
  tail_sampling:
    decision_wait: 1s
    num_traces: 2
    decision_wait_after_idle: 500ms
    keep_together: gen_ai.conversation.id
    policies:
      - {name: slow, type: latency, latency: {threshold_ms: 5000}}
      - {name: first, type: numeric_attribute, numeric_attribute: {key: gen_ai.latency.time_to_first_token, min_value: 2}}
      - {name: coin, type: probabilistic, probabilistic: {sampling_percentage: 5}}
      - {name: fill, type: adaptive, adaptive: {spans_per_second: 2, group_by: [service.name]}}
      - {name: long, type: span_count, span_count: {min_spans: 3}}
      - {name: rate, type: rate_limiting, rate_limiting: {spans_per_second: 1}}
      - {name: rule, type: ottl_condition, ottl_condition: {error_mode: ignore, span: ['attributes["llm.token_count.prompt"] / 2 > 9']}}
      - name: both
        type: and
        and:
          and_sub_policy:
            - {name: failed, type: status_code, status_code: {status_codes: [ERROR]}}
            - {name: model, type: string_attribute, string_attribute: {key: gen_ai.request.model, values: [gpt-4o]}}
      - name: veto
        type: drop
        drop:
          drop_sub_policy:
            - {name: state, type: trace_state, trace_state: {key: ot, values: ["th:0"]}}
