# Chance alone loses slow traces like any others.
processors:
  genai:
  genai_cost:
  genai_redact:
  tail_sampling:
    policies:
      - name: coin-toss
        type: probabilistic
        probabilistic:
          sampling_percentage: 10
