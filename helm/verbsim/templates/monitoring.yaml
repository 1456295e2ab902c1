{{- $linked := and (contains "groups:" (.Files.Get "files/rules.yml")) (.Files.Glob "files/dashboards/*.json") }}
{{- if and (or .Values.prometheusRule.enabled .Values.dashboards.enabled) (not $linked) }}
{{- fail "The chart's files/ are symbolic links into monitoring/, and this checkout has plain files in their place. Replace them by copies of monitoring/rules.yml and monitoring/dashboards, or clone with git -c core.symlinks=true." }}
{{- end }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "metrics" "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "verbsim.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Dashboards and alerts tell clusters apart by their job.
      relabelings:
        - targetLabel: job
          replacement: {{ print .Release.Namespace "/" (include "verbsim.fullname" .) | quote }}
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
