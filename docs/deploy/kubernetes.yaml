# Three nodes on a PostgreSQL of your own. Untried: see docs/cluster.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: signalbox
data:
  signalbox.yaml: |
    cluster: { lease: 15s }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: signalbox
spec:
  replicas: 3
  selector:
    matchLabels: { app: signalbox }
  template:
    metadata:
      labels: { app: signalbox }
    spec:
      # The pause below, then tasks.shutdownGrace.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: signalbox
          image: signalbox:0.1.0 # Build the Dockerfile, and name your registry's copy.
          ports: [{ name: http, containerPort: 20128 }]
          env:
            - { name: SIGNALBOX_CONFIG, value: /etc/signalbox/signalbox.yaml }
          envFrom: [{ secretRef: { name: signalbox } }]
          volumeMounts: [{ name: config, mountPath: /etc/signalbox, readOnly: true }]
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          lifecycle:
            # The Service stops sending calls a moment after the pod is told to stop.
            preStop: { exec: { command: [sleep, '5'] } }
          resources:
            requests: { cpu: '1', memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes: [{ name: config, configMap: { name: signalbox } }]
---
apiVersion: v1
kind: Service
metadata:
  name: signalbox
spec:
  selector: { app: signalbox }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: signalbox
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: signalbox }
