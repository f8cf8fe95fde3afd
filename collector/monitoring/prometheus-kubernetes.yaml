# Scrapes the pods of deploy/kubernetes, and loads the alerts. Prometheus must be allowed to list and watch them.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: spansieve-pipelines
    honor_labels: true # The Collector has set job and instance to those of each source.
    kubernetes_sd_configs:
      - {role: pod, namespaces: {names: [spansieve]}}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: collector}
  - job_name: spansieve-collector
    kubernetes_sd_configs:
      - {role: pod, namespaces: {names: [spansieve]}}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: telemetry, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
