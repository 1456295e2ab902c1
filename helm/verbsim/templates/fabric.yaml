{{- $fabric := .Values.fabric }}
{{- /* Go reads a byte that is not UTF-8 as U+FFFD. A NUL is the mark of UTF-16. */}}
{{- if regexMatch `[\x00\x{FFFD}]` $fabric.file }}
  {{- fail "fabric.file is not UTF-8 text, which is all that a ConfigMap can hold; save it as UTF-8." }}
{{- end }}
{{- $labels := dict "app.kubernetes.io/component" "fabric" }}
{{- $part := dict "root" . "name" "fabric" "labels" $labels "settings" $fabric "server" true "config" $fabric.file "directMiB" 512 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "verbsim.metadata" $part | nindent 2 }}
spec:
  replicas: 1
  # Two fabrics at once would split the nodes between them.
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
        - name: fabric
          args:
            - fabric
            - --bind=0.0.0.0
            {{- if $fabric.file }}
            - --config=/etc/verbsim/config/fabric.yaml
            {{- end }}
          ports:
            - {name: grpc, containerPort: 7470}
            - {name: link, containerPort: 7471}
            - {name: http, containerPort: 7472}
          {{- include "verbsim.container" $part | nindent 10 }}
{{- if $fabric.file }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "verbsim.metadata" $part | nindent 2 }}
data:
  fabric.yaml: {{ quote $fabric.file }}
{{- end }}
