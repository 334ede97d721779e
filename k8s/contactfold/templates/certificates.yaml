{{- $services := list }}
{{- range include "contactfold.services" . | fromJson }}
{{- if .hasOwnTls }}{{ $services = append $services . }}{{ end }}
{{- end }}
{{- if $services }}
{{- $name := print (include "contactfold.name" .) "-authority" }}
{{- $authority := dict }}
{{- with (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- $authority = buildCustomCert (get . "tls.crt") (get . "tls.key") }}
{{- else }}
{{- $authority = genCAWithKey $name 3650 (genPrivateKey "ecdsa") }}
{{- end }}
# No pod mounts this one.
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
  labels: {{- include "contactfold.labels" . | nindent 4 }}
data:
  tls.crt: {{ b64enc $authority.Cert }}
  tls.key: {{ b64enc $authority.Key }}
{{- $security := .Values.security }}
{{- range $services }}
{{- $names := list .host }}
{{- if .isGateway }}
{{- /* The loopback names are for kubectl port-forward. */}}
{{- $names = concat $names (list .fullName (print .fullName "." $.Release.Namespace) (print .host ".cluster.local") "localhost" "127.0.0.1") $security.gatewayNames }}
{{- end }}
{{- $terms := list $names $security.certificateGeneration $security.certificateDays $authority.Cert | toJson | sha256sum }}
{{- $kept := lookup "v1" "Secret" $.Release.Namespace .tlsSecret }}
{{- $notes := dig "metadata" "annotations" (dict) $kept }}
{{- $data := $kept.data }}
{{- $renewAfter := get $notes "contactfold/renew-after" | int64 }}
{{- if or (ne (get $notes "contactfold/terms") $terms) (gt (now | unixEpoch | int64) $renewAfter) }}
{{- $addresses := list }}
{{- range $names }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ $names = without $names . }}{{ end }}
{{- end }}
{{- $signed := genSignedCertWithKey .fullName $addresses $names (int $security.certificateDays) $authority (genPrivateKey "ecdsa") }}
{{- $data = dict "tls.crt" (b64enc $signed.Cert) "tls.key" (b64enc $signed.Key) "ca.crt" (b64enc $authority.Cert) }}
{{- $renewAfter = add (now | unixEpoch) (div (mul $security.certificateDays 86400 2) 3) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ .tlsSecret }}
  labels: {{- toYaml .labels | nindent 4 }}
  annotations:
    contactfold/terms: {{ quote $terms }}
    contactfold/renew-after: {{ quote $renewAfter }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
{{- end }}
