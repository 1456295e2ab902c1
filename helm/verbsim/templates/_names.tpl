{{/* At most 31 characters: with a group's 20, that is the 52 which a StatefulSet's name can have. */}}
{{- define "verbsim.fullname" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-verbsim") (contains "verbsim" .Release.Name) -}}
{{- $name = .Values.fullnameOverride | default $name | replace "." "-" -}}
{{- if gt (len $name) 31 -}}
{{- $name = print (trunc 24 $name | trimSuffix "-") "-" (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "verbsim.fabric" -}}
{{ include "verbsim.fullname" . }}-fabric
{{- end }}

{{- define "verbsim.tokenSecret" -}}
{{ .Values.auth.existingSecret | default (print (include "verbsim.fullname" .) "-token") }}
{{- end }}

{{- define "verbsim.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (print (include "verbsim.fullname" .) "-tls") }}
{{- end }}

{{- define "verbsim.serverName" -}}
{{ .Values.tls.serverName | default (include "verbsim.fabric" .) }}
{{- end }}

{{- define "verbsim.selector" -}}
app.kubernetes.io/name: verbsim
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "verbsim.labels" -}}
{{ include "verbsim.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: verbsim-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* The metadata of an object. Takes root and name, and optionally labels and annotations. */}}
{{- define "verbsim.metadata" -}}
name: {{ include "verbsim.fullname" .root }}-{{ .name }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "verbsim.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* As JSON, the settings of each group, with those of `agent` where it has none of its own. */}}
{{- define "verbsim.groups" -}}
{{- $groups := dict -}}
{{- range $name, $own := .Values.groups -}}
  {{- if $own -}}
    {{- $group := deepCopy $.Values.agent -}}
    {{- range $key, $value := $own -}}
      {{- $_ := set $group $key $value -}}
    {{- end -}}
    {{- if and (eq $group.link "ib") (ne $group.device "mlx4") -}}
      {{- fail (printf "Group %s has link ib, but %s has no InfiniBand port; only mlx4 has." $name $group.device) -}}
    {{- end -}}
    {{- if and (eq $group.link "ib") $group.vlan -}}
      {{- fail (printf "Group %s has link ib and a vlan, but InfiniBand has no VLANs." $name) -}}
    {{- end -}}
    {{- if and $group.programs (eq $group.device "cxgb3") -}}
      {{- fail (printf "Group %s has programs, but stock programs run only on mlx4 and hns." $name) -}}
    {{- end -}}
    {{- $_ := set $groups $name $group -}}
  {{- end -}}
{{- end -}}
{{- toJson $groups -}}
{{- end }}
