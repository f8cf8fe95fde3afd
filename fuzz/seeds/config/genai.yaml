processors:
  genai: {model: gpt-4o, keep_originals: true}
  genai_cost:
  genai_metrics:
  genai_redact: {mode: mask}
