# One Redis that syncs every write. While it restarts, tasks run on and requests get 503.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: berth-redis
spec:
  serviceName: berth-redis
  selector:
    matchLabels: {app: berth-redis}
  template:
    metadata:
      labels: {app: berth-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.2
          args: [--appendonly, "yes", --appendfsync, always, --maxmemory, 1gb, --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: berth, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec: {command: [sh, -c, redis-cli ping | grep -q PONG]}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: 500m, memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: berth-redis
spec:
  selector: {app: berth-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: berth-redis
spec:
  podSelector:
    matchLabels: {app: berth-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: berth-server}
