# Meant to keep first tokens over 1000 ms.
processors:
  genai:
  genai_cost:
  genai_redact:
  tail_sampling:
    policies:
      - name: slow-first-token
        type: numeric_attribute
        numeric_attribute:
          key: gen_ai.latency.time_to_first_token
          min_value: 1000
