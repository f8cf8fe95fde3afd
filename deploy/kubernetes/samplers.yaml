# One Service for each replica, so that its address outlives its pod. With the pod's own name, the balancer
# would keep dialling the old address until the caches of DNS and gRPC had expired.
apiVersion: v1
kind: Service
metadata:
  name: sampler-0
spec:
  selector: {statefulset.kubernetes.io/pod-name: sampler-0}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: sampler-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: sampler-1}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: samplers
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: sampler}
  ports:
    - {name: telemetry, port: 8888, targetPort: telemetry}
    - {name: metrics, port: 8889, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sampler
spec:
  replicas: 2
  serviceName: samplers
  podManagementPolicy: Parallel
  # The next replica restarts only when the senders have caught up with this one.
  minReadySeconds: 30
  selector:
    matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: sampler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: sampler}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: sampler}
      containers:
        - name: collector
          image: spansieve
          args:
            - --config=/etc/spansieve/production.yaml
            - --config=/etc/spansieve/behind-load-balancer.yaml
            # A restart is shorter with the compiled module at hand.
            - "--config=yaml:processors::spansieve::cache_dir: /var/lib/spansieve/compiled"
          envFrom:
            - configMapRef: {name: sampler-environment}
          env:
            - {name: MEMORY_LIMIT_MIB, value: "2048"}
          resources:
            requests: {cpu: "1", memory: 3Gi}
            limits: {memory: 3Gi}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: telemetry, containerPort: 8888}
            - {name: metrics, containerPort: 8889}
            - {name: health, containerPort: 13133}
          # A start compiles the module and reads the journal back.
          startupProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 1
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/spansieve, readOnly: true}
            - {name: storage, mountPath: /var/lib/spansieve}
      volumes:
        - name: config
          configMap: {name: sampler-config}
  # The journal and the exporter's queue.
  volumeClaimTemplates:
    - metadata:
        name: storage
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sampler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: sampler}
---
# Only the balancer may send to a sampler, since a span that goes around it may miss its trace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sampler
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: sampler}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: spansieve, app.kubernetes.io/component: balancer}
      ports:
        - port: otlp-grpc
    - ports:
        - port: telemetry
        - port: metrics
