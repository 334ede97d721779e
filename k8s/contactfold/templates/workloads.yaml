{{- range include "contactfold.services" . | fromJson }}
---
apiVersion: apps/v1
kind: {{ .hasVolume | ternary "StatefulSet" "Deployment" }}
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
spec:
  {{- /* Where an autoscaler owns the count, setting it would make upgrades conflict. */}}
  {{- if eq .autoscaling.metric "none" }}
  replicas: {{ .replicas }}
  {{- end }}
  selector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  {{- if .gpus }}
  # There may be no spare GPU for a new pod to start on.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  {{- end }}
  template: {{- include "contactfold.pod" (list $ .) | nindent 4 }}
  {{- if .hasVolume }}
  serviceName: {{ .fullName }}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        {{- if kindIs "string" $.Values.jobs.storage.className }}
        storageClassName: {{ quote $.Values.jobs.storage.className }}
        {{- end }}
        resources:
          requests: { storage: {{ quote $.Values.jobs.storage.size }} }
  {{- end }}
{{- end }}
