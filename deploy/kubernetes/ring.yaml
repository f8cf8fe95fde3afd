# The balancer's list of samplers, given after load-balancer.yaml. Each name is a Service in samplers.yaml.
exporters:
  load_balancing:
    resolver: &ring
      static:
        hostnames:
          - sampler-0:4317
          - sampler-1:4317
  load_balancing/metrics:
    resolver: *ring
