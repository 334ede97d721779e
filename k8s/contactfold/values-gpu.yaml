# Puts the two services that can use a GPU on a pool that NVIDIA's device plugin has
# labelled, and that is tainted nvidia.com/gpu so that nothing else goes there.
services:
  coevolution: &gpu
    gpus: 1
    nodeSelector:
      nvidia.com/gpu.present: "true"
    tolerations:
      - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
  classification: *gpu
