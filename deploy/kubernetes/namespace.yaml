apiVersion: v1
kind: Namespace
metadata:
  name: spansieve
  labels:
    pod-security.kubernetes.io/enforce: restricted
