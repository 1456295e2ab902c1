{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "metrics" "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "verbsim.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "alerts" "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/rules.yml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "dashboards" "labels" .Values.dashboards.labels "annotations" .Values.dashboards.annotations) | nindent 2 }}
data:
  {{- /* Grafana's sidecar puts the files of all ConfigMaps in one folder, hence the prefix. */}}
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  verbsim-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
