# A gateway for LLM telemetry. `make run-collector` starts it; docs/collector.md explains it.
receivers:
  # For applications, and for vLLM's --otlp-traces-endpoint.
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-127.0.0.1:4317}
        max_recv_msg_size_mib: 20 # Prompts make batches larger than gRPC's usual 4 MiB.
      http:
        endpoint: ${env:OTLP_HTTP:-127.0.0.1:4318}
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: ${env:VLLM_SCRAPE_INTERVAL:-15s}
          static_configs:
            - targets: ["${env:VLLM:-127.0.0.1:8000}"]

processors:
  # Leave room for the waiting traces: the module's memory counts, and it never shrinks.
  memory_limiter:
    check_interval: 1s
    limit_mib: 2048
  spansieve:
    config_file: ${env:SPANSIEVE_CONFIG:-collector/examples/spansieve.yaml}

connectors:
  # Carries the metrics that the processor of the same name derives before it samples.
  spansieve:

exporters:
  otlp_http:
    endpoint: ${env:BACKEND:-http://127.0.0.1:14318}
    # An outage fills the queue and then slows the senders down, so that nothing is turned away.
    sending_queue:
      sizer: bytes
      queue_size: 268435456
      block_on_overflow: true
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
  prometheus:
    endpoint: ${env:METRICS:-127.0.0.1:8889}

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, spansieve]
      exporters: [otlp_http, spansieve]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, spansieve]
      exporters: [otlp_http]
    metrics:
      receivers: [otlp, prometheus]
      processors: [memory_limiter, spansieve]
      exporters: [prometheus]
    metrics/derived:
      receivers: [spansieve]
      exporters: [prometheus]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:TELEMETRY_HOST:-127.0.0.1}
                port: ${env:TELEMETRY_PORT:-8888}
                without_scope_info: true
