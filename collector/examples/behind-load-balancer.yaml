# Give this after production.yaml to each replica behind load-balancer.yaml.
processors:
  attributes/unroute:
    actions:
      - {key: spansieve.route, action: delete}

service:
  pipelines:
    traces:
      processors: [memory_limiter, attributes/unroute, spansieve]
    logs:
      processors: [memory_limiter, attributes/unroute, spansieve]
    metrics:
      # No scraping, since each replica would report the same vLLM server.
      receivers: [otlp]
