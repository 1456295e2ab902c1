{{- /* The first two nodes of a group stand for all of it. */}}
{{- $count := 0 }}
{{- $nodes := list }}
{{- range $name, $group := include "verbsim.groups" . | fromJson }}
  {{- $count = add $count $group.replicas }}
  {{- range until (min $group.replicas 2 | int) }}
    {{- $nodes = append $nodes (merge (dict "name" (print $name "-" .)) $group) }}
  {{- end }}
{{- end }}
{{- /* Of the pairs that can talk, atomics are better than a read, and then two nodes better than one with itself. */}}
{{- $best := dict "rank" -1 }}
{{- range $from := $nodes }}
  {{- range $to := $nodes }}
    {{- $atomics := and (ne $from.device "cxgb3") (ne $to.device "cxgb3") }}
    {{- $rank := add (ternary 2 0 $atomics) (ternary 1 0 (ne $from.name $to.name)) }}
    {{- $talk := and (eq $from.link $to.link) (eq $from.vlan $to.vlan) (or $atomics (eq $from.device $to.device) (not (or $from.strict $to.strict))) }}
    {{- if and $talk (gt $rank $best.rank) }}
      {{- $best = dict "rank" $rank "from" $from.name "to" $to.name "test" (ternary "atomic_lat" "read_lat" $atomics) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $labels := dict "app.kubernetes.io/component" "test" }}
{{- $settings := merge (dict "extraEnv" list) (omit .Values.workload "extraEnv") }}
{{- $part := dict "root" . "settings" $settings "directMiB" 128 }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{- if $nodes }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "test" "labels" (merge $labels $settings.podLabels) "annotations" (merge $hook $settings.podAnnotations)) | nindent 2 }}
spec:
  restartPolicy: Never
  {{- include "verbsim.pod" $part | nindent 2 }}
  initContainers:
    - name: nodes
      args: [nodes, --await={{ $count }}, --timeout=3m]
      {{- include "verbsim.container" $part | nindent 6 }}
  containers:
    - name: perf
      args: [perf, {{ $best.test }}, --from={{ $best.from }}, --to={{ $best.to }}, -n, "100", --warm-up=0]
      {{- include "verbsim.container" $part | nindent 6 }}
{{- end }}
