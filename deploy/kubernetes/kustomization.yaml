# A load balancer and two samplers. docs/guides/deploy.md explains them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: spansieve

resources:
  - ../../collector/examples
  - namespace.yaml
  - balancer.yaml
  - samplers.yaml

images:
  - name: spansieve
    newName: registry.example.com/spansieve # Where you pushed the result of `make image`.
    newTag: 0.1.0

configMapGenerator:
  - name: sampler-environment
    literals:
      - BACKEND=https://otlp.example.com
  - name: balancer-config
    behavior: merge
    files: [ring.yaml]
