{{- range include "contactfold.services" . | fromJson }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
  {{- if .isGateway }}
  annotations: {{- toYaml $.Values.gatewayService.annotations | nindent 4 }}
  {{- end }}
spec:
  {{- if .isGateway }}
  type: {{ $.Values.gatewayService.type }}
  {{- else }}
  # The gateway calls each pod itself.
  clusterIP: None
  {{- end }}
  selector: {{- toYaml .selector | nindent 4 }}
  ports:
    - name: grpc
      port: {{ .isGateway | ternary $.Values.gatewayService.port 50051 }}
      targetPort: grpc
{{- end }}
