apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-server
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: berth-server}
  template:
    metadata:
      labels: {app: berth-server}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7878"}
    spec:
      automountServiceAccountToken: false
      # Service links would be variables named BERTH_*, as Berth's settings are.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7878
        runAsGroup: 7878
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: berth-server}
      containers:
        - name: server
          image: berth
          args: [server, --log-format, json, --workers, "2"]
          env:
            - name: BERTH_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: berth, key: admin-token}
            - name: BERTH_TOKEN # for `kubectl exec ... -- berth`
              value: $(BERTH_ADMIN_TOKEN)
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: berth, key: redis-password}
            - name: BERTH_REDIS
              value: redis://default:$(REDIS_PASSWORD)@berth-redis:6379
          ports:
            - {name: http, containerPort: 7878}
          # A replica without Redis is unready but alive: a restart would mend nothing.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # It serves on until the Service has stopped sending to it.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: berth
spec:
  selector: {app: berth-server}
  ports:
    - {name: http, port: 7878, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: berth-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: berth-server}
