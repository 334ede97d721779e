{{- if not .Values.security.tokenSecret }}
{{- $name := include "contactfold.tokenSecret" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "contactfold.labels" . | nindent 4 }}
data:
  callers: {{ $kept.callers | default (printf "default %s\n" (randAlphaNum 48) | b64enc) }}
  workers: {{ $kept.workers | default (printf "gateway %s\n" (randAlphaNum 48) | b64enc) }}
{{- end }}
