# What `make run` replays the vLLM recording through. One policy has a mistake in it, on purpose.
processors:
  genai:
    model: HuggingFaceTB/SmolLM2-135M-Instruct # vLLM's spans do not name it.
  tail_sampling:
    policies:
      - name: errors
        type: status_code
        status_code: {status_codes: [ERROR]}
      - name: slow
        type: latency
        latency: {threshold_ms: 10000}
      - name: long-prompts
        type: numeric_attribute
        numeric_attribute: {key: gen_ai.usage.input_tokens, min_value: 400}
      # Meant as "a second or more", but vLLM writes seconds, not milliseconds.
      - name: slow-start
        type: numeric_attribute
        numeric_attribute: {key: gen_ai.latency.time_to_first_token, min_value: 1000}
      - name: baseline
        type: probabilistic
        probabilistic: {sampling_percentage: 5}
