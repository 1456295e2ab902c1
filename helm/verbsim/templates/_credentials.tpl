{{/*
The data of the Secrets that the chart owns, as JSON under `token` and `tls`. What is installed is kept. What is new is
random, and so is made once and remembered for the other templates.
*/}}
{{- define "verbsim.credentials" -}}
{{- if not (hasKey .Values "madeCredentials") -}}
  {{- $made := dict -}}
  {{- if .Values.auth.token -}}
    {{- $_ := set $made "token" (dict "token" (b64enc .Values.auth.token)) -}}
  {{- else if not .Values.auth.existingSecret -}}
    {{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "verbsim.tokenSecret" .)).data -}}
    {{- $_ := set $made "token" ($kept | default (dict "token" (randAlphaNum 40 | b64enc))) -}}
  {{- end -}}
  {{- if and .Values.tls.enabled (not .Values.tls.existingSecret) -}}
    {{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "verbsim.tlsSecret" .)).data -}}
    {{- $_ := set $made "tls" ($kept | default (include "verbsim.newCertificate" . | fromYaml)) -}}
  {{- end -}}
  {{- $_ := set .Values "madeCredentials" $made -}}
{{- end -}}
{{- toJson .Values.madeCredentials -}}
{{- end }}

{{/* It names localhost too, for kubectl port-forward. */}}
{{- define "verbsim.newCertificate" -}}
{{- $fabric := include "verbsim.fabric" . -}}
{{- $inNamespace := print $fabric "." .Release.Namespace -}}
{{- $names := list $fabric $inNamespace (print $inNamespace ".svc") (print $inNamespace ".svc.cluster.local") "localhost" -}}
{{- $ca := genCA (print $fabric "-ca") 3650 -}}
{{- $certificate := genSignedCert $fabric (list "127.0.0.1" "::1") $names 3650 $ca -}}
tls.crt: {{ b64enc $certificate.Cert }}
tls.key: {{ b64enc $certificate.Key }}
ca.crt: {{ b64enc $ca.Cert }}
{{- end }}
