# Stands before several copies of production.yaml, and sends all spans and logs of a trace to the same one.
# Start those with behind-load-balancer.yaml. docs/guides/deploy.md explains both.
#
# It sees prompts, so it stores nothing. It has no queue either: a sender is answered only when the samplers
# have taken its data, so a balancer that dies loses nothing that it has acknowledged.
extensions:
  health_check:
    endpoint: ${env:HEALTH:-127.0.0.1:13133}

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-127.0.0.1:4317}
        max_recv_msg_size_mib: 64
      http:
        endpoint: ${env:OTLP_HTTP:-127.0.0.1:4318}
        max_request_body_size: 67108864

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:MEMORY_LIMIT_MIB:-1024}
  # `routing_key: traceID` would part a trace's logs from its spans: it hashes the id as bytes for a span, and
  # as text for a log record. An attribute is hashed in one way for both.
  transform/route:
    trace_statements:
      - set(span.attributes["spansieve.route"], span.trace_id.string)
    log_statements:
      - set(log.attributes["spansieve.route"], log.trace_id.string)
      - set(log.attributes["spansieve.route"], resource.attributes["service.name"])
        where log.trace_id == TraceID(0x00000000000000000000000000000000)

exporters:
  load_balancing:
    routing_key: attributes
    routing_attributes: [spansieve.route]
    # A fixed list keeps a restarting replica in the ring, so that the rest of a trace finds its journal.
    # The `dns` and `k8s` resolvers take it out, and other replicas then decide on parts of traces.
    resolver: &ring
      static:
        hostnames:
          - ${env:INSTANCE_1:-127.0.0.1:5317}
          - ${env:INSTANCE_2:-127.0.0.1:6317}
    # How long a sender may wait for a replica that is away. The default is 5 s.
    timeout: 2m
    sending_queue:
      enabled: false
    protocol: &hop
      otlp:
        # Prompts are not yet redacted on this hop: set up TLS if it leaves a trusted network.
        tls:
          insecure: true
        timeout: 30s
        sending_queue:
          enabled: false
        # While the sender waits, only the share of a missing replica is sent again.
        retry_on_failure:
          initial_interval: 250ms
          max_interval: 1s
  load_balancing/metrics:
    routing_key: service
    resolver: *ring
    timeout: 2m
    sending_queue:
      enabled: false
    protocol: *hop

service:
  extensions: [health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, transform/route]
      exporters: [load_balancing]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, transform/route]
      exporters: [load_balancing]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [load_balancing/metrics]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:TELEMETRY_HOST:-127.0.0.1}
                port: ${env:TELEMETRY_PORT:-8888}
                without_scope_info: true
