# Edit this, or drop your Collector config here.
processors:
  genai:
  genai_cost:
  genai_redact:
  tail_sampling:
    policies:
      - name: slowest
        type: slowest
        slowest:
          percent: 10 # of those seen so far
      - name: errors
        type: status_code
        status_code:
          status_codes: [ERROR]
      - name: baseline
        type: probabilistic
        probabilistic:
          sampling_percentage: 5
