{{- range include "contactfold.services" . | fromJson }}
{{- $scaling := .autoscaling }}
{{- if eq $scaling.metric "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
spec:
  scaleTargetRef: { name: {{ .fullName }} }
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  pollingInterval: 5
  {{- with $scaling.behavior }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{- toYaml . | nindent 8 }}
  {{- end }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling.prometheus: keda needs its URL" $scaling.prometheus | quote }}
        query: sum(contactfold_backlog{stage="decoys",namespace="{{ $.Release.Namespace }}",pod=~"{{ include "contactfold.name" $ }}-gateway-.*"})
        threshold: {{ quote $scaling.shardsPerPod }}
{{- else if ne $scaling.metric "none" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ .fullName }} }
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  {{- with $scaling.behavior }}
  behavior: {{- toYaml . | nindent 4 }}
  {{- end }}
  metrics:
    {{- if eq $scaling.metric "cpu" }}
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $scaling.cpuPercent }} }
    {{- else if eq $scaling.metric "calls" }}
    - type: Pods
      pods:
        metric: { name: contactfold_calls_in_flight }
        target: { type: AverageValue, averageValue: {{ quote $scaling.callsPerPod }} }
    {{- else }}
    - type: External
      external:
        metric:
          name: contactfold_backlog
          selector:
            matchLabels: { stage: decoys, app_kubernetes_io_instance: {{ quote $.Release.Name }} }
        target: { type: AverageValue, averageValue: {{ quote $scaling.shardsPerPod }} }
    {{- end }}
{{- end }}
{{- end }}
