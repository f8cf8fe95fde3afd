# Scrapes collector/examples/production.yaml, and loads the alerts.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: spansieve-pipelines
    honor_labels: true # The Collector has set job and instance to those of each source.
    static_configs:
      - targets: [127.0.0.1:8889]
        # With several Collectors, this keeps their series apart.
        labels: {collector: gateway-1}
  - job_name: spansieve-collector
    static_configs:
      - targets: [127.0.0.1:8888]
