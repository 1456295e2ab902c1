{{- $fabric := dict "app.kubernetes.io/component" "fabric" }}
{{- $agent := dict "app.kubernetes.io/component" "agent" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "fabric" "labels" $fabric) | nindent 2 }}
spec:
  selector:
    {{- include "verbsim.selector" . | nindent 4 }}
    {{- toYaml $fabric | nindent 4 }}
  ports:
    - {name: grpc, port: 7470, targetPort: grpc}
    - {name: link, port: 7471, targetPort: link}
    - {name: http, port: 7472, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "agents" "labels" $agent) | nindent 2 }}
spec:
  clusterIP: None
  # An agent that has lost the fabric is not ready, and its metrics are wanted all the more.
  publishNotReadyAddresses: true
  selector:
    {{- include "verbsim.selector" . | nindent 4 }}
    {{- toYaml $agent | nindent 4 }}
  ports:
    - {name: grpc, port: 7480, targetPort: grpc}
    - {name: http, port: 7482, targetPort: http}
{{- if .Values.externalService.enabled }}
---
# Only gRPC, which the token guards: metrics are open, and stay inside.
apiVersion: v1
kind: Service
metadata:
  {{- include "verbsim.metadata" (dict "root" . "name" "external" "labels" $fabric "annotations" .Values.externalService.annotations) | nindent 2 }}
spec:
  type: {{ .Values.externalService.type }}
  selector:
    {{- include "verbsim.selector" . | nindent 4 }}
    {{- toYaml $fabric | nindent 4 }}
  ports:
    - {name: grpc, port: 7470, targetPort: grpc}
{{- end }}
