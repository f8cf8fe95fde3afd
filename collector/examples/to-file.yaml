# Give this after production.yaml to write spans and logs to files, in place of a backend.
exporters:
  # One exporter for each signal. A shared one is closed by the first pipeline that stops, which may be
  # before the waiting traces have been written.
  file/traces:
    path: ${env:OUTPUT_DIR:-dist}/traces.jsonl
    append: true
  file/logs:
    path: ${env:OUTPUT_DIR:-dist}/logs.jsonl
    append: true

service:
  pipelines:
    traces:
      exporters: [file/traces, spansieve]
    logs:
      exporters: [file/logs, spansieve]
