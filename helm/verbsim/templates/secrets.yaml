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
