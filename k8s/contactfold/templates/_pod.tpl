{{/* These take (list ROOT SERVICE). */}}

{{- define "contactfold.pod" -}}
{{- $root := first . }}{{ $service := last . -}}
metadata:
  labels: {{- toYaml $service.labels | nindent 4 }}
  annotations:
    {{- toYaml (merge (dict) $service.podAnnotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9090")) | nindent 4 }}
spec:
  {{- include "contactfold.podSecurity" $root | nindent 2 }}
  automountServiceAccountToken: {{ $service.isGateway }}
  {{- if $service.isGateway }}
  serviceAccountName: {{ $service.fullName }}
  {{- end }}
  terminationGracePeriodSeconds: {{ add $service.graceSeconds 10 }}
  {{- range $key := list "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
  {{- with get $service $key }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ $service.name }}
      image: {{ quote $service.image }}
      {{- include "contactfold.containerSecurity" $root | nindent 6 }}
      args: {{- include "contactfold.arguments" . | nindent 8 }}
      env: {{- include "contactfold.environment" . | nindent 8 }}
      ports:
        - { name: grpc, containerPort: 50051 }
        - { name: metrics, containerPort: 9090 }
      {{- $gpus := empty $service.gpus | ternary (dict) (dict "limits" (dict "nvidia.com/gpu" $service.gpus)) }}
      resources: {{- toYaml (merge $gpus $service.resources) | nindent 8 }}
      startupProbe:
        grpc: { port: 8081, service: liveness }
        periodSeconds: 1
        failureThreshold: 300
      readinessProbe:
        grpc: { port: 8081 }
        periodSeconds: 2
        timeoutSeconds: 10
      livenessProbe:
        grpc: { port: 8081, service: liveness }
        timeoutSeconds: 10
        failureThreshold: 6
      {{- $claims := include "contactfold.claims" . | fromYaml }}
      volumeMounts:
        - { name: home, mountPath: /var/lib/contactfold }
        - { name: tmp, mountPath: /tmp }
        - { name: tls, mountPath: /etc/contactfold/tls, readOnly: true }
        - { name: tokens, mountPath: /etc/contactfold/tokens, readOnly: true }
        {{- range $number, $claim := keys $claims | sortAlpha }}
        - { name: data-{{ $number }}, mountPath: {{ get $claims $claim | quote }}, readOnly: true }
        {{- end }}
  volumes:
    {{- if not $service.hasVolume }}
    - { name: home, emptyDir: {} }
    {{- end }}
    - { name: tmp, emptyDir: {} }
    - name: tls
      secret: { secretName: {{ quote $service.tlsSecret }} }
    - name: tokens
      secret:
        secretName: {{ include "contactfold.tokenSecret" $root | quote }}
        items:
          - { key: workers, path: workers }
          {{- if $service.isGateway }}
          - { key: callers, path: callers }
          {{- end }}
    {{- range $number, $claim := keys $claims | sortAlpha }}
    - name: data-{{ $number }}
      persistentVolumeClaim: { claimName: {{ quote $claim }}, readOnly: true }
    {{- end }}
{{- end }}

{{- define "contactfold.arguments" -}}
{{- $root := first . }}{{ $service := last . -}}
- serve
- {{ $service.name }}
- --listen=0.0.0.0:50051
- --health-listen=0.0.0.0:8081
- --metrics-listen=[$(POD_IP)]:9090
- --tls-cert=/etc/contactfold/tls/tls.crt
- --tls-key=/etc/contactfold/tls/tls.key
- --tokens=/etc/contactfold/tokens/{{ $service.isGateway | ternary "callers" "workers" }}
- --threads=$(CORES)
- --grace-seconds={{ $service.graceSeconds }}
{{- if $service.gpus }}
- --device=cuda
{{- end }}
{{- if $service.isGateway }}
- --job-concurrency={{ $root.Values.jobs.concurrency }}
{{- with $root.Values.jobs.retentionDays }}
- --retention-days={{ . }}
{{- end }}
{{- range omit (include "contactfold.services" $root | fromJson) "gateway" }}
- --{{ .name }}=kubernetes://{{ .host }}:50051
{{- end }}
{{- else if eq $service.name "classification" }}
- --model={{ $root.Values.models.size }}
{{- else if eq $service.name "alignment" }}
{{- range $root.Values.databases }}
- {{ printf "--database=%s=%s" .name (.url | default (printf "/databases/%s/%s" .claim .path)) | quote }}
{{- end }}
{{- end }}
{{- range $service.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "contactfold.environment" -}}
{{- $root := first . }}{{ $service := last . -}}
- name: POD_IP
  valueFrom: { fieldRef: { fieldPath: status.podIP } }
- name: CORES
  valueFrom: { resourceFieldRef: { resource: requests.cpu } }
{{- if $service.isGateway }}
- { name: CONTACTFOLD_CA, value: /etc/contactfold/tls/ca.crt }
- { name: CONTACTFOLD_TOKEN_FILE, value: /etc/contactfold/tokens/workers }
{{- with $root.Values.jobs.postgresSecret }}
- name: CONTACTFOLD_JOBS_DATABASE
  valueFrom: { secretKeyRef: { name: {{ quote . }}, key: url } }
{{- end }}
{{- else if and (eq $service.name "classification") (ne $root.Values.models.source "hub") }}
- { name: HF_HUB_OFFLINE, value: "1" }
{{- if eq $root.Values.models.source "volume" }}
- { name: HF_HOME, value: /models }
{{- end }}
{{- end }}
{{- with $service.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Where each claim that the service reads is mounted, by the claim's name. */}}
{{- define "contactfold.claims" -}}
{{- $root := first . }}{{ $service := last . }}{{ $claims := dict }}
{{- if and (eq $service.name "classification") (eq $root.Values.models.source "volume") }}
{{- $_ := set $claims (required "models.claim: needed for the source volume" $root.Values.models.claim) "/models" }}
{{- else if eq $service.name "alignment" }}
{{- range $root.Values.databases }}
{{- with .claim }}{{ $_ := set $claims . (print "/databases/" .) }}{{ end }}
{{- end }}
{{- end }}
{{- toYaml $claims }}
{{- end }}
