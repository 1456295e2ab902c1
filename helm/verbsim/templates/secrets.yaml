{{- if and .Values.auth.token .Values.auth.existingSecret }}
  {{- fail "Set auth.token or auth.existingSecret, not both." }}
{{- else if and .Values.tls.existingSecret (not .Values.tls.enabled) }}
  {{- fail "tls.existingSecret needs tls.enabled." }}
{{- else if and .Values.tls.serverName (not .Values.tls.existingSecret) }}
  {{- fail "tls.serverName needs tls.existingSecret, as the chart chooses the names in its own certificate." }}
{{- end }}
{{- range $name, $data := include "verbsim.credentials" . | fromJson }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "verbsim.metadata" (dict "root" $ "name" $name) | nindent 2 }}
type: {{ ternary "kubernetes.io/tls" "Opaque" (eq $name "tls") }}
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
