{{- if .Values.workload.enabled }}
{{- $labels := dict "app.kubernetes.io/component" "workload" }}
{{- $part := dict "root" . "name" "workload" "labels" $labels "settings" .Values.workload "directMiB" 128 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "verbsim.metadata" $part | nindent 2 }}
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "verbsim.selector" . | nindent 6 }}
      {{- toYaml $labels | nindent 6 }}
  template:
    metadata:
      {{- include "verbsim.podMetadata" $part | nindent 6 }}
    spec:
      {{- include "verbsim.pod" $part | nindent 6 }}
      containers:
        - name: workload
          args: [workload]
          {{- include "verbsim.container" $part | nindent 10 }}
{{- end }}
