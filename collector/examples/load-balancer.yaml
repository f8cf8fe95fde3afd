# Stands before several copies of production.yaml, and sends all spans of a trace to the same one.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-127.0.0.1:4317}
        max_recv_msg_size_mib: 20
      http:
        endpoint: ${env:OTLP_HTTP:-127.0.0.1:4318}

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 1024

exporters:
  load_balancing:
    routing_key: traceID
    resolver:
      # On Kubernetes, use `k8s: {service: NAME.NAMESPACE}`, or `dns` on a headless service.
      static:
        hostnames:
          - ${env:INSTANCE_1:-127.0.0.1:5317}
          - ${env:INSTANCE_2:-127.0.0.1:6317}
    protocol:
      otlp:
        # Prompts are not yet redacted on this hop: set up TLS if it leaves a trusted network.
        tls:
          insecure: true
        sending_queue:
          block_on_overflow: true
        retry_on_failure:
          initial_interval: 1s
          max_interval: 10s

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [load_balancing]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:TELEMETRY_HOST:-127.0.0.1}
                port: ${env:TELEMETRY_PORT:-8888}
