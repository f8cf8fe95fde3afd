processors:
  resource:
    attributes: &actions
      - {key: service.name, action: upsert, value: "${env:NAME:-shop}"}
      - {key: copy, action: insert, from_attribute: list}
      - {key: gen_ai.request.model, action: hash}
      - {key: gen_ai.usage.prompt_tokens, action: convert, converted_type: string}
  attributes:
    actions: *actions
  transform:
    error_mode: propagate
    trace_statements:
      - set(span.attributes["n"], Len(span.name) * span.attributes["gen_ai.usage.completion_tokens"]) where span.kind == SPAN_KIND_SERVER
      - flatten(span.attributes)
      - truncate_all(span.attributes, 20)
    metric_statements:
      - set(datapoint.attributes["name"], metric.name)
    log_statements:
      - set(log.attributes["text"], String(log.body))
  filter:
    error_mode: ignore
    traces:
      spanevent: ['name == "exception"']
    metrics:
      datapoint: [value_double > 100]
    logs:
      log_record: [severity_number > 20]
  metrics_transform:
    transforms:
      - include: "vllm:time_to_first_token_seconds"
        action: insert
        new_name: first_token
        operations:
          - {action: update_label, label: model_name, new_label: model}
          - {action: experimental_scale_value, experimental_scale: 1000}
  cumulativetodelta: {initial_value: keep, max_staleness: 1m}
