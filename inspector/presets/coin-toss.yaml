# Chance alone loses slow traces like any others.
processors:
  genai:
  genai_cost:
  genai_redact:
  tail_sampling:
    decision_wait: 90s
    policies:
      - name: coin-toss
        type: probabilistic
        probabilistic:
          sampling_percentage: 10
