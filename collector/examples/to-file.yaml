# Give this after production.yaml to write spans and logs to a file, in place of a backend.
exporters:
  file:
    path: ${env:OUTPUT:-dist/telemetry.jsonl}
    append: true

service:
  pipelines:
    traces:
      exporters: [file, spansieve]
    logs:
      exporters: [file]
