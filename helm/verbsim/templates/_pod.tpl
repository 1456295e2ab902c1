{{/* A size such as 512Mi or 2Gi, as a number of MiB. */}}
{{- define "verbsim.mib" -}}
{{ mul (regexFind "^[0-9]+" . | atoi) (ternary 1024 1 (hasSuffix "Gi" .)) }}
{{- end }}

{{/*
The metadata of a pod. Takes root, settings and labels, and optionally config. Servers read their files once, so a
checksum replaces the pod when those change.
*/}}
{{- define "verbsim.podMetadata" -}}
labels:
  {{- merge (include "verbsim.labels" .root | fromYaml) .labels .settings.podLabels | toYaml | nindent 2 }}
annotations:
  checksum/files: {{ print (include "verbsim.credentials" .root) (.config | default "") | sha256sum | quote }}
  {{- with .settings.podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* A pod's spec but for its containers. Takes root and settings, and optionally server and config. */}}
{{- define "verbsim.pod" -}}
automountServiceAccountToken: false
# Kubernetes would turn a Service named verbsim into VERBSIM_PORT, which is the variable of --port.
enableServiceLinks: false
{{- if .settings.programs }}
# The agent reads and writes the memory of the programs beside it.
shareProcessNamespace: true
{{- end }}
securityContext:
  {{- toYaml .root.Values.podSecurityContext | nindent 2 }}
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key, $value := pick .settings "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $key }}:
  {{- toYaml $value | nindent 2 }}
{{- end }}
{{- end }}
volumes:
  # In memory a full volume fails the write. On disk it would get the pod evicted.
  - name: tmp
    emptyDir:
      medium: Memory
      sizeLimit: 32Mi
  {{- if .settings.programs }}
  - name: shared
    emptyDir:
      medium: Memory
      sizeLimit: 16Mi
  {{- end }}
  - name: token
    secret:
      secretName: {{ include "verbsim.tokenSecret" .root | quote }}
      items:
        - {key: token, path: token}
  {{- if .root.Values.tls.enabled }}
  - name: tls
    secret:
      secretName: {{ include "verbsim.tlsSecret" .root | quote }}
      items:
        - {key: ca.crt, path: ca.crt}
        {{- if .server }}
        - {key: tls.crt, path: tls.crt}
        - {key: tls.key, path: tls.key}
        {{- end }}
  {{- end }}
  {{- if .config }}
  - name: config
    configMap:
      name: {{ include "verbsim.fabric" .root }}
  {{- end }}
{{- end }}

{{/* A container but for its name and arguments. Takes what verbsim.pod does, directMiB, and optionally image and env. */}}
{{- define "verbsim.container" -}}
{{- $values := .root.Values -}}
{{- $heapMiB := include "verbsim.mib" .settings.heap -}}
{{- $limit := printf "%dMi" (add $heapMiB .directMiB 192) -}}
image: {{ .image | default (print $values.image.repository ":" ($values.image.tag | default .root.Chart.AppVersion)) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
# No CPU limit, since a throttled node looks to its peers like a lossy one.
resources:
  requests:
    cpu: {{ .settings.cpu | quote }}
    memory: {{ $limit }}
  limits:
    memory: {{ $limit }}
env:
  - name: JAVA_OPTS
    value: {{ printf "-Xmx%sm -XX:MaxDirectMemorySize=%dm %s" $heapMiB .directMiB .settings.javaOpts | trim | quote }}
  - name: VERBSIM_FABRIC
    value: {{ include "verbsim.fabric" .root }}:7470
  - name: VERBSIM_TOKEN_FILE
    value: /etc/verbsim/token/token
  {{- if $values.tls.enabled }}
  - name: VERBSIM_TLS_CA
    value: /etc/verbsim/tls/ca.crt
  - name: VERBSIM_TLS_SERVER_NAME
    value: {{ include "verbsim.serverName" .root | quote }}
  {{- if .server }}
  - name: VERBSIM_TLS_CERT
    value: /etc/verbsim/tls/tls.crt
  - name: VERBSIM_TLS_KEY
    value: /etc/verbsim/tls/tls.key
  {{- end }}
  {{- end }}
  {{- with concat (.env | default list) .settings.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if .settings.programs }}
  - {name: shared, mountPath: /verbsim}
  {{- end }}
  - {name: token, mountPath: /etc/verbsim/token, readOnly: true}
  {{- if $values.tls.enabled }}
  - {name: tls, mountPath: /etc/verbsim/tls, readOnly: true}
  {{- end }}
  {{- if .config }}
  - {name: config, mountPath: /etc/verbsim/config, readOnly: true}
  {{- end }}
{{- if .server }}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}
{{- end }}

{{/* A container of the user's, which waits for the variables that the agent beside it writes. */}}
{{- define "verbsim.program" -}}
{{- $wait := list "sh" "-c" "until [ -f /verbsim/env ]; do sleep 0.1; done; . /verbsim/env; exec \"$@\"" "sh" -}}
{{- $shared := dict "name" "shared" "mountPath" "/verbsim" "readOnly" true -}}
{{- $restricted := dict "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL")) -}}
{{- $own := dict "command" (concat $wait .command) "volumeMounts" (append (.volumeMounts | default list) $shared) -}}
{{- merge $own (deepCopy .) (dict "securityContext" $restricted) | toYaml }}
{{- end }}
