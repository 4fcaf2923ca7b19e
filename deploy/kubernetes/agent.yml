# Each pod is a node as large as its limits. Tasks run inside it, and are lost with it.
# The agent is root, so that it can run tasks under the image's account `task`, which cannot read its token. It keeps
# only the rights for that, all of which the `baseline` pod security standard allows.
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
        runAsUser: 0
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
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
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
