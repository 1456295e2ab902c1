{{- if and .Values.hunt .Values.hunt.enabled }}
{{- $hunt := .Values.hunt }}
{{- if not (and $hunt.image $hunt.args) }}
{{- fail "A hunt needs hunt.image, with verbsim and your programs in it, and hunt.args, such as [--on, node-a, ./test]." }}
{{- end }}
{{- $labels := dict "app.kubernetes.io/component" "hunt" }}
{{- $index := dict "fieldRef" (dict "fieldPath" "metadata.labels['batch.kubernetes.io/job-completion-index']") }}
{{- /* The pods of a Job cannot be changed, so each revision of the release has a Job of its own. */}}
{{- $part := dict "root" . "name" (print "hunt-" .Release.Revision) "labels" $labels "settings" $hunt "image" $hunt.image }}
{{- $_ := set $part "directMiB" (include "verbsim.mib" $hunt.memory | atoi) }}
{{- $_ := set $part "env" (list (dict "name" "SHARD" "valueFrom" $index)) -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "verbsim.metadata" $part | nindent 2 }}
spec:
  completionMode: Indexed
  completions: {{ $hunt.shards }}
  parallelism: {{ $hunt.shards }}
  # The first shard that finds a failure ends the others.
  backoffLimit: 0
  template:
    metadata:
      {{- include "verbsim.podMetadata" $part | nindent 6 }}
    spec:
      restartPolicy: Never
      {{- include "verbsim.pod" $part | nindent 6 }}
      containers:
        - name: hunt
          args:
            - hunt
            - --runs={{ $hunt.runs | int }}
            - --shard=$(SHARD)/{{ $hunt.shards }}
            {{- range $hunt.args }}
            - {{ toString . | replace "$" "$$" | toJson }}
            {{- end }}
          {{- include "verbsim.container" $part | nindent 10 }}
{{- end }}
