# Scrubs OTLP in the sidecar of each pod labelled `spansieve: enabled`, before it leaves the pod.
# Apply it in those pods' namespace. docs/envoy.md explains it.
apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata:
  name: spansieve
spec:
  selector:
    matchLabels: {spansieve: enabled}
  # Where you serve dist/spansieve-envoy.wasm. Add its `sha256`.
  url: https://files.example.com/spansieve-envoy.wasm
  # Only on these ports, since the filter refuses any body that is not OTLP.
  match:
    - mode: CLIENT
      ports: [{number: 4317}, {number: 4318}]
  # A filter that has failed lets nothing through, and is started again.
  failStrategy: FAIL_RELOAD
  pluginConfig:
    processors:
      genai: {}
      genai_cost: {}
      genai_redact: {}
    # Istio loses the order of keys, so the order stands in lists.
    service:
      pipelines:
        traces:
          processors: [genai, genai_cost, genai_redact]
        logs:
          processors: [genai, genai_cost, genai_redact]
        metrics:
          processors: [genai, genai_redact]
---
# The filter needs a request whole, and Envoy's default buffer refuses one of over 1 MiB.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: spansieve-buffer
spec:
  workloadSelector:
    labels: {spansieve: enabled}
  configPatches:
    - applyTo: LISTENER
      match: {context: SIDECAR_OUTBOUND, listener: {portNumber: 4317}}
      patch: {operation: MERGE, value: {per_connection_buffer_limit_bytes: 67108864}}
    - applyTo: LISTENER
      match: {context: SIDECAR_OUTBOUND, listener: {portNumber: 4318}}
      patch: {operation: MERGE, value: {per_connection_buffer_limit_bytes: 67108864}}
