# Keeps the requests that made a user wait.
processors:
  genai:
  genai_cost:
  genai_redact:
  tail_sampling:
    policies:
      - name: slow-first-token
        type: ottl_condition
        ottl_condition:
          span:
            # As an engine times it, and as an SDK does
            - span.attributes["gen_ai.latency.time_to_first_token"] > 1.0
            - span.attributes["gen_ai.response.time_to_first_chunk"] > 1.0
