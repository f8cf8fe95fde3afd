# A gateway for LLM telemetry. `make run-collector` starts it; docs/collector.md explains it.
receivers:
  # For applications, and for vLLM's --otlp-traces-endpoint.
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-127.0.0.1:4317}
        max_recv_msg_size_mib: 64 # Prompts make requests large. spansieve takes up to 64 MiB.
      http:
        endpoint: ${env:OTLP_HTTP:-127.0.0.1:4318}
        max_request_body_size: 67108864
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: ${env:VLLM_SCRAPE_INTERVAL:-15s}
          static_configs:
            - targets: ["${env:VLLM:-127.0.0.1:8000}"]

extensions:
  # Holds the journal and the exporter's queue. The folder must outlive the process.
  file_storage:
    directory: ${env:STORAGE_DIR:-dist/storage}
    create_directory: true
    fsync: ${env:STORAGE_FSYNC:-false} # Set it to survive a crash of the machine too.
    # Gives disk space back after a burst or an outage.
    compaction:
      directory: ${env:STORAGE_DIR:-dist/storage}
      on_rebound: true
      cleanup_on_start: true
  health_check:
    endpoint: ${env:HEALTH:-127.0.0.1:13133}

processors:
  # Leave room for the waiting traces: the module's memory counts.
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:MEMORY_LIMIT_MIB:-2048}
  spansieve:
    config_file: ${env:SPANSIEVE_CONFIG:-collector/examples/spansieve.yaml}
    storage: file_storage
    drain_on_shutdown: ${env:DRAIN_ON_SHUTDOWN:-false}
    max_batch_bytes: 750000 # With the exporter's min_size, a request stays under 1 MiB.

connectors:
  # Carries the metrics that the processor of the same name derives before it samples.
  spansieve:

exporters:
  otlp_http:
    endpoint: ${env:BACKEND:-http://127.0.0.1:14318}
    # The journal lets go of a span once this queue has it, so the queue must be on disk too. When it is
    # full, spansieve tells senders to retry.
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 268435456
      # Do not add max_size: the exporter drops any span that is larger.
      batch:
        flush_timeout: 200ms
        min_size: 250000
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
      max_elapsed_time: 0s # Never give up.
  prometheus:
    endpoint: ${env:METRICS:-127.0.0.1:8889}

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, spansieve]
      exporters: [otlp_http, spansieve]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, spansieve]
      exporters: [otlp_http, spansieve]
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
