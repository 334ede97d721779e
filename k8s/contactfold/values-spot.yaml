# Puts the decoy workers on spot machines, by the labels of GKE, EKS, Karpenter or AKS.
# A worker that is taken away loses a few seconds of work.
services:
  decoys:
    graceSeconds: 10
    maxUnavailable: 50%
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions:
                - { key: cloud.google.com/gke-spot, operator: In, values: ["true"] }
            - matchExpressions:
                - { key: eks.amazonaws.com/capacityType, operator: In, values: [SPOT] }
            - matchExpressions:
                - { key: karpenter.sh/capacity-type, operator: In, values: [spot] }
            - matchExpressions:
                - { key: kubernetes.azure.com/scalesetpriority, operator: In, values: [spot] }
    tolerations:
      - { key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule }
      - { key: kubernetes.azure.com/scalesetpriority, operator: Exists, effect: NoSchedule }
