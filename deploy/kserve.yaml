# Sardonyx as a KServe runtime. It has not been applied to a cluster by the project.
# Build deploy/Dockerfile, push the image to your registry, and name it below.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: sardonyx
spec:
  annotations:
    prometheus.kserve.io/port: "8080"
    prometheus.kserve.io/path: /metrics
  supportedModelFormats:
    - name: onnx
      version: "1"
  protocolVersions:
    - v2
  containers:
    - name: kserve-container
      image: registry.example.com/sardonyx:0.1.0
      # KServe downloads the model to /mnt/models, and fills in the InferenceService's name.
      args:
        - /mnt/models
        - --name={{.Name}}
        - --port=8080
        - --threads=2
        # Of the pod's 2 GiB, requests may hold 16 x 10 x 4 MiB and a run 512 MiB.
        # The rest is for weights and answers.
        - --max-queue=16
        - --max-body=4194304
        - --memory-limit=536870912
      ports:
        - containerPort: 8080
          protocol: TCP
      readinessProbe:
        httpGet: { path: /v2/health/ready, port: 8080 }
      # The port opens once the models are loaded.
      startupProbe:
        httpGet: { path: /v2/health/live, port: 8080 }
        periodSeconds: 2
        failureThreshold: 150
      livenessProbe:
        httpGet: { path: /v2/health/live, port: 8080 }
      resources:
        requests: { cpu: "2", memory: 2Gi }
        limits: { cpu: "2", memory: 2Gi }
      securityContext:
        allowPrivilegeEscalation: false
        runAsNonRoot: true
        capabilities:
          drop: [ALL]
