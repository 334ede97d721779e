{{- if .Values.networkPolicy.enabled }}
{{- $services := include "contactfold.services" . | fromJson }}
{{- $asksMsaServer := false }}
{{- range .Values.databases }}{{ if .url }}{{ $asksMsaServer = true }}{{ end }}{{ end }}
{{- $callsOut := dict "gateway" true "classification" (eq .Values.models.source "hub") "alignment" $asksMsaServer }}
{{- range $services }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  {{- /* With Egress named and no rule for it, a pod can call no one. */}}
  policyTypes: [Ingress{{ if not (get $callsOut .name) }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: 50051 }]
      {{- if not .isGateway }}
      from:
        - podSelector:
            matchLabels: {{- toYaml $services.gateway.selector | nindent 14 }}
      {{- else if $.Values.networkPolicy.clients }}
      from:
        - podSelector:
            matchLabels:
              {{- include "contactfold.selector" $ | nindent 14 }}
              app.kubernetes.io/component: test
        {{- toYaml $.Values.networkPolicy.clients | nindent 8 }}
      {{- end }}
    {{- with $.Values.networkPolicy.monitoring }}
    - ports: [{ port: 9090 }]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
