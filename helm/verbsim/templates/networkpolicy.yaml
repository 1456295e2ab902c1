{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $own := dict "podSelector" (dict "matchLabels" (include "verbsim.selector" . | fromYaml)) }}
{{- $hasPrograms := false }}
{{- range include "verbsim.groups" . | fromJson }}
{{- $hasPrograms = or $hasPrograms (not (empty .programs)) }}
{{- end }}
{{- range $component := list "fabric" "agent" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "verbsim.metadata" (dict "root" $ "name" $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "verbsim.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  policyTypes: [Ingress]
  # Every rule has the release's own pods, as one with no peers would admit everyone.
  ingress:
    - ports: [{port: grpc}]
      from:
        {{- prepend $policy.clients $own | toYaml | nindent 8 }}
    - ports: [{port: http}]
      from:
        {{- prepend $policy.scrapers $own | toYaml | nindent 8 }}
    {{- if eq $component "fabric" }}
    - ports: [{port: link}]
      from:
        {{- list $own | toYaml | nindent 8 }}
    {{- else if $hasPrograms }}
    # Programs reach each other on ports of their own choice.
    - from:
        {{- list $own | toYaml | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
