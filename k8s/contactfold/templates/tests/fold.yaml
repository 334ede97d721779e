{{- with (include "contactfold.services" . | fromJson).gateway }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "contactfold.name" $ }}-test
  labels:
    {{- include "contactfold.labels" $ | nindent 4 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- include "contactfold.podSecurity" $ | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  nodeSelector: {{- toYaml .nodeSelector | nindent 4 }}
  tolerations: {{- toYaml .tolerations | nindent 4 }}
  containers:
    - name: client
      image: {{ quote .image }}
      {{- include "contactfold.containerSecurity" $ | nindent 6 }}
      # Ubiquitin.
      args:
        - fold
        - MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG
        - --server={{ .host }}:{{ $.Values.gatewayService.port }}
        - --model={{ $.Values.models.size }}
        - --format=csv
        - --output=/tmp/results
      env:
        - { name: CONTACTFOLD_CA, value: /etc/contactfold/ca.crt }
        - { name: CONTACTFOLD_TOKEN_FILE, value: /etc/contactfold/callers }
      resources:
        requests: { cpu: 10m, memory: 128Mi }
        limits: { memory: 512Mi }
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        - { name: credentials, mountPath: /etc/contactfold, readOnly: true }
  volumes:
    - { name: tmp, emptyDir: {} }
    - name: credentials
      projected:
        sources:
          - secret:
              name: {{ quote .tlsSecret }}
              items: [{ key: ca.crt, path: ca.crt }]
          - secret:
              name: {{ include "contactfold.tokenSecret" $ | quote }}
              items: [{ key: callers, path: callers }]
{{- end }}
