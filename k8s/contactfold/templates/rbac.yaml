{{- with (include "contactfold.services" . | fromJson).gateway }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .fullName }}
  labels: {{- toYaml .labels | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .fullName }} }
subjects:
  - { kind: ServiceAccount, name: {{ .fullName }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
