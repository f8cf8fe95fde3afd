# Applications send OTLP to otlp.spansieve:4317 (gRPC) or otlp.spansieve:4318 (HTTP).
apiVersion: v1
kind: Service
metadata:
  name: otlp
spec:
  selector: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: balancer}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: balancer
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: balancer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: balancer}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: balancer}
      containers:
        - name: collector
          image: spansieve
          args:
            - --config=/etc/spansieve/load-balancer.yaml
            - --config=/etc/spansieve/ring.yaml
          env:
            - {name: MEMORY_LIMIT_MIB, value: "1024"}
          resources:
            requests: {cpu: 500m, memory: 1536Mi}
            limits: {memory: 1536Mi}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: telemetry, containerPort: 8888}
            - {name: health, containerPort: 13133}
          readinessProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Until every node has stopped sending new connections here.
            preStop:
              sleep: {seconds: 5}
          # It sees prompts, so it has nowhere to write.
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/spansieve, readOnly: true}
      volumes:
        - name: config
          configMap: {name: balancer-config}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: balancer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: balancer}
