image:
  # Required. A service's image is PREFIX/contactfold-SERVICE, with -cuda on a GPU.
  prefix: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Where a Secret is not named, it is made at the first install and then kept. Argo CD and
# `helm template` cannot see what was made, so with them name both.
security:
  # Has the keys `callers` and `workers`, each with lines of NAME TOKEN.
  tokenSecret: ""
  # Has tls.crt, tls.key and ca.crt, for RELEASE-contactfold-SERVICE.NAMESPACE.svc of
  # every service. A service's own `tlsSecret` comes first.
  tlsSecret: ""
  # More names or addresses for the gateway's generated certificate.
  gatewayNames: []
  # An upgrade renews generated certificates in their last third, or when this changes.
  certificateGeneration: 1
  certificateDays: 1825

models:
  # What is loaded at the start. With small, large loads only if it is asked for.
  size: large
  # hub: download at each pod's start. image: built with BAKED_MODEL. volume: `claim`.
  source: hub
  # A PersistentVolumeClaim that holds a Hugging Face cache.
  claim: ""

# What callers may search: {name, claim, path} for a file on a volume, or {name, url}
# for an MSA server.
databases: []

jobs:
  # A Secret whose key `url` is postgresql://... Without one, there is a single gateway.
  postgresSecret: ""
  storage:
    size: 50Gi
    # null for the cluster's default.
    className: null
  # Each caller's jobs at once, in each gateway. About twice the workers' cores.
  concurrency: 16
  # null keeps results until they are deleted.
  retentionDays: null

gatewayService:
  type: ClusterIP
  port: 50051
  annotations: {}

networkPolicy:
  enabled: true
  # The peers that may call the gateway; any if empty.
  clients: []
  # The peers that may read metrics.
  monitoring:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# Needs the Prometheus operator. Without it, pods still carry prometheus.io/ annotations.
podMonitor:
  enabled: false
  labels: {}

# For every service. Each entry under `services` is merged over this.
defaults:
  # Used only where autoscaling.metric is none.
  replicas: 1
  # A pod computes on as many cores as it requests, rounded up.
  resources:
    requests: { cpu: "2", memory: 2Gi }
    limits: { memory: 4Gi }
  gpus: 0
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""
  podAnnotations: {}
  extraArgs: []
  extraEnv: []
  tlsSecret: ""
  # For open work, once a pod is told to stop.
  graceSeconds: 25
  maxUnavailable: 1
  autoscaling:
    # auto is calls on a GPU, and cpu elsewhere. backlog and keda are for decoys.
    metric: auto
    minReplicas: 1
    maxReplicas: 4
    cpuPercent: 70
    callsPerPod: 2
    # A shard is about a second's work for one core.
    shardsPerPod: 60
    # For keda: the URL of the Prometheus that scrapes the gateway.
    prometheus: ""
    behavior: {}

services:
  gateway:
    resources:
      requests: { cpu: "1", memory: 1Gi }
  alignment: {}
  coevolution:
    resources:
      limits: { memory: 12Gi }
  decoys:
    resources:
      requests: { memory: 512Mi }
      limits: { memory: 2Gi }
    autoscaling:
      maxReplicas: 50
  featurization: {}
  classification:
    resources:
      requests: { memory: 4Gi }
      limits: { memory: 12Gi }
  refinement: {}
