# Each pod is a node as large as its limits. Tasks run inside it, and are lost with it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: berth-node
spec:
  replicas: 2
  serviceName: berth-node
  podManagementPolicy: Parallel
  # A new image replaces no pod by itself: `berth drain` each node, then delete its pod.
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: berth-node}
  template:
    metadata:
      labels: {app: berth-node}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 7878
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: berth
          args: [agent, --log-format, json, --server, "http://berth:7878", --data-dir, /var/lib/berth/agent]
          env:
            - name: BERTH_TOKEN
              valueFrom:
                secretKeyRef: {name: berth-node, key: token}
            - name: BERTH_ADDRESS
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          resources:
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/berth}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: berth-node
spec:
  clusterIP: None
  selector: {app: berth-node}
