# Envoy in front of an OTLP backend, with spansieve rewriting what passes. From the repository's root:
#
#   make dist/spansieve-envoy.wasm
#   envoy -c plugins/envoy/envoy.yaml --concurrency 1
#
# Senders use port 4318 for both OTLP/HTTP and gRPC. The backend is expected on 14318 and 14317.
admin:
  address:
    socket_address: {address: 127.0.0.1, port_value: 9901}

static_resources:
  listeners:
    - name: otlp
      address:
        socket_address: {address: 127.0.0.1, port_value: 4318}
      # The filter needs a request whole, and Envoy's default refuses one of over 1 MiB.
      per_connection_buffer_limit_bytes: 67108864
      filter_chains:
        - filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: otlp
                # So that the filter sees the path that the backend will act on.
                normalize_path: true
                merge_slashes: true
                route_config:
                  virtual_hosts:
                    - name: otlp
                      domains: ["*"]
                      routes:
                        - match: {prefix: /, grpc: {}}
                          route: {cluster: backend_grpc}
                        - match: {prefix: /}
                          route: {cluster: backend_http}
                http_filters:
                  - name: spansieve
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: spansieve
                        failure_policy: FAIL_RELOAD
                        vm_config:
                          runtime: envoy.wasm.runtime.v8
                          code:
                            local: {filename: dist/spansieve-envoy.wasm}
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          value: |
                            processors:
                              genai:
                              genai_cost:
                              genai_redact:
                  - name: router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: backend_http
      load_assignment:
        cluster_name: backend_http
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 14318}
    - name: backend_grpc
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http2_protocol_options: {}
      load_assignment:
        cluster_name: backend_grpc
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 14317}
