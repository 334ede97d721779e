# Small enough for two cores.
image: { prefix: localhost, tag: test, pullPolicy: Never }
security: { gatewayNames: [10.244.0.1] }
gatewayService: { type: NodePort }
models: { size: small, source: image }
databases: [{ name: proteins, claim: sequences, path: proteins.fasta }]
jobs: { storage: { size: 1Gi, className: local } }
defaults:
  resources: &small
    requests: { cpu: 100m, memory: 200Mi }
services:
  gateway: { resources: *small, graceSeconds: 2 }
  classification: { resources: *small }
  decoys:
    autoscaling:
      metric: backlog
      minReplicas: 0
      maxReplicas: 3
      shardsPerPod: 5
      behavior:
        scaleUp: { policies: [{ type: Pods, value: 1, periodSeconds: 6 }] }
        scaleDown: { stabilizationWindowSeconds: 5 }
    resources: *small
