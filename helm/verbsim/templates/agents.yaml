{{- $index := dict "name" "POD_INDEX" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.labels['apps.kubernetes.io/pod-index']")) }}
{{- range $name, $group := include "verbsim.groups" . | fromJson }}
{{- $labels := dict "app.kubernetes.io/component" "agent" "verbsim.io/group" $name }}
{{- /* The allocator rounds a buffer up by at most an eighth, and sockets need room too. */}}
{{- $quotaMiB := include "verbsim.mib" $group.memory }}
{{- $directMiB := add $quotaMiB (div $quotaMiB 8) 128 }}
{{- $part := dict "root" $ "name" $name "labels" $labels "settings" $group "server" true "env" (list $index) "directMiB" $directMiB }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "verbsim.metadata" $part | nindent 2 }}
spec:
  replicas: {{ int $group.replicas }}
  serviceName: {{ include "verbsim.fullname" $ }}-agents
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "verbsim.selector" $ | nindent 6 }}
      {{- toYaml $labels | nindent 6 }}
  template:
    metadata:
      {{- include "verbsim.podMetadata" $part | nindent 6 }}
    spec:
      {{- include "verbsim.pod" $part | nindent 6 }}
      containers:
        - name: agent
          args:
            - agent
            - --name={{ $name }}-$(POD_INDEX)
            - --device={{ $group.device }}
            - --link={{ $group.link }}
            - --vlan={{ int $group.vlan }}
            {{- if $group.strict }}
            - --strict
            {{- end }}
            - --memory={{ $group.memory }}
            - --context-memory={{ $group.contextMemory | default $group.memory }}
            - --bind=0.0.0.0
            {{- if $group.programs }}
            - --share=/verbsim
            {{- end }}
          ports:
            - {name: grpc, containerPort: 7480}
            - {name: http, containerPort: 7482}
          {{- include "verbsim.container" $part | nindent 10 }}
        {{- range $group.programs }}
        - {{ include "verbsim.program" . | indent 10 | trim }}
        {{- end }}
{{- end }}
