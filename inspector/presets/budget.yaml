# Keeps errors, and fills the rest of a budget fairly among services.
processors:
  genai:
  genai_cost:
  genai_redact:
  tail_sampling:
    policies:
      - name: errors
        type: status_code
        status_code:
          status_codes: [ERROR]
      - name: budget
        type: adaptive
        adaptive:
          spans_per_second: 1
          group_by: [service.name]
