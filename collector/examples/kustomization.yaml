# These examples as ConfigMaps, for deploy/kubernetes. A change to a file restarts the pods that read it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: balancer-config
    files: [load-balancer.yaml]
  - name: sampler-config
    files: [production.yaml, behind-load-balancer.yaml, spansieve.yaml]
