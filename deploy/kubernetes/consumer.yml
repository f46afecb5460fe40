apiVersion: apps/v1
kind: Deployment
metadata:
  name: urnstream-consumer
spec:
  # scaling.yml sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: urnstream, app.kubernetes.io/component: consumer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: urnstream, app.kubernetes.io/component: consumer}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8471"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named urnstream would set URNSTREAM_PORT
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: consumer
          image: urnstream
          args: [urnstream, consume, --host, 0.0.0.0]
          envFrom:
            - configMapRef: {name: urnstream}
            - secretRef: {name: urnstream}
          ports:
            - {name: http, containerPort: 8471}
          # On a processor unlike the one that built the image, the kernels compile again.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi} # --max-memory follows this limit
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
