{{/* The start of every name. It leaves room for a service's, and a pod's suffix. */}}
{{- define "contactfold.name" -}}
{{- $name := contains "contactfold" .Release.Name | ternary .Release.Name (print .Release.Name "-contactfold") }}
{{- if gt (len $name) 40 }}
{{- $name = printf "%s-%s" (trunc 33 $name) (sha256sum $name | trunc 6) }}
{{- end }}
{{- $name }}
{{- end }}

{{- define "contactfold.selector" -}}
app.kubernetes.io/name: contactfold
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "contactfold.labels" -}}
{{ include "contactfold.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "contactfold.tokenSecret" -}}
{{ .Values.security.tokenSecret | default (print (include "contactfold.name" .) "-tokens") }}
{{- end }}

{{/* Every service by its name, as JSON: its values over the defaults, and what follows from them. */}}
{{- define "contactfold.services" -}}
{{- $services := dict }}
{{- $prefix := required "image.prefix: name the registry and folder that hold the images" .Values.image.prefix }}
{{- range $name, $own := .Values.services }}
{{- $service := mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $own) }}
{{- $fullName := printf "%s-%s" (include "contactfold.name" $) $name }}
{{- $isGateway := eq $name "gateway" }}
{{- $hasVolume := and $isGateway (not $.Values.jobs.postgresSecret) }}
{{- $suppliedTls := $service.tlsSecret | default $.Values.security.tlsSecret }}
{{- $labels := dict "app.kubernetes.io/component" $name }}
{{- $service = merge (dict
  "name" $name
  "fullName" $fullName
  "host" (printf "%s.%s.svc" $fullName $.Release.Namespace)
  "image" (printf "%s/contactfold-%s%s:%s" $prefix $name (empty $service.gpus | ternary "" "-cuda") ($.Values.image.tag | default $.Chart.AppVersion))
  "isGateway" $isGateway
  "hasVolume" $hasVolume
  "hasOwnTls" (empty $suppliedTls)
  "tlsSecret" ($suppliedTls | default (print $fullName "-tls"))
  "selector" (merge (include "contactfold.selector" $ | fromYaml) $labels)
  "labels" (merge (include "contactfold.labels" $ | fromYaml) $labels)
) $service }}
{{- if eq $service.autoscaling.metric "auto" }}
{{- $_ := set $service.autoscaling "metric" ($hasVolume | ternary "none" (empty $service.gpus | ternary "cpu" "calls")) }}
{{- end }}
{{- include "contactfold.check" $service }}
{{- $_ := set $services $name $service }}
{{- end }}
{{- toJson $services }}
{{- end }}

{{- define "contactfold.check" -}}
{{- $followsBacklog := has .autoscaling.metric (list "backlog" "keda") }}
{{- if and .hasVolume (or (ne .autoscaling.metric "none") (gt (int .replicas) 1)) }}
{{- fail "services.gateway: several gateways need jobs.postgresSecret" }}
{{- else if and .gpus (not (has .name (list "coevolution" "classification"))) }}
{{- fail (printf "services.%s.gpus: only coevolution and classification use a GPU" .name) }}
{{- else if and $followsBacklog (ne .name "decoys") }}
{{- fail (printf "services.%s.autoscaling.metric: only decoys follow the backlog" .name) }}
{{- else if not (or $followsBacklog .autoscaling.minReplicas) }}
{{- fail (printf "services.%s.autoscaling.minReplicas: only backlog and keda come back from 0" .name) }}
{{- end }}
{{- end }}

{{- define "contactfold.podSecurity" -}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "contactfold.containerSecurity" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
{{- end }}
