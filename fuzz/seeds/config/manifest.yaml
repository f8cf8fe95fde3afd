apiVersion: v1
kind: ConfigMap
data:
  own.yaml: "processors:\n  genai:\n  probabilistic_sampler:\n    sampling_percentage: ${env:SHARE}\n"
  collector.yaml: |
    processors:
      k8sattributes:
      spansieve: {config_file: /etc/own.yaml, storage: disk}
      spansieve/inline:
        config: |
          transform:
            log_statements: ['set(log.body, ParseKeyValue(log.body))', 'set(log.body, UUID())']
    exporters: {otlp: }
    service:
      pipelines:
        traces: {processors: [k8sattributes, spansieve], exporters: [otlp]}
        logs: {processors: [spansieve/inline]}
