# No image is published: build the Dockerfile, push it, and name it here.
image:
  repository: verbsim
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces <release>-verbsim at the start of every name.
fullnameOverride: ""

fabric:
  # The text of a fabric file, as in --set-file fabric.file=FILE. Empty for one ideal switch.
  file: ""
  # The memory limit is the heap, 512Mi of direct memory and 192Mi for the JVM.
  heap: 512Mi
  cpu: 250m
  javaOpts: ""
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# One StatefulSet for each group, whose nodes are <group>-0, <group>-1 and so on.
# A group may also set any key of `agent`. Set a group to null to remove it.
groups:
  mlx4:
    device: mlx4
    replicas: 1
  hns:
    device: hns
    replicas: 1
  cxgb3:
    device: cxgb3
    replicas: 2

# What a group has unless it says otherwise.
agent:
  # roce or ib.
  link: roce
  vlan: 0
  strict: false
  # The quota of a node's buffers and rings.
  # The memory limit is this and an eighth, the heap, 128Mi for sockets and 192Mi for the JVM.
  memory: 512Mi
  # The quota of each context. Empty for all of `memory`.
  contextMemory: ""
  # Containers of your own, which get the node's device. Each needs a name, an image and a command.
  programs: []
  heap: 256Mi
  cpu: 100m
  javaOpts: ""
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Light, checked traffic between all nodes.
workload:
  enabled: false
  heap: 128Mi
  cpu: 50m
  javaOpts: ""
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# A `verbsim hunt` as an indexed Job. Each of its pods has a cluster of its own.
hunt:
  enabled: false
  # Built from verbsim's image, with your programs and rdma-core added.
  image: ""
  # The arguments of `verbsim hunt`, such as [--server, node-a, ./server, --on, node-b, ./client node-a].
  args: []
  # How many seeds are tried, and by how many pods.
  runs: 1000
  shards: 4
  # For the programs and the nodes' buffers. The memory limit is this, the heap and 192Mi for the JVM.
  memory: 1Gi
  heap: 512Mi
  cpu: 1
  javaOpts: ""
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# With neither value, the first install makes a token and upgrades keep it.
auth:
  token: ""
  # A Secret with the key `token`.
  existingSecret: ""

tls:
  enabled: false
  # A Secret with tls.crt, tls.key and ca.crt. Without it, the chart makes one and upgrades keep it.
  existingSecret: ""
  # A name in that Secret's certificate. Empty for the name of the fabric's Service.
  serverName: ""

# A Service with only the fabric's gRPC port, for applications outside Kubernetes.
externalService:
  enabled: false
  type: LoadBalancer
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault

networkPolicy:
  enabled: false
  # Who may call gRPC, besides the release's own pods. By default, the namespace.
  clients:
    - podSelector: {}
  # Who may read metrics. By default, every namespace.
  scrapers:
    - namespaceSelector: {}

# These two need the Prometheus Operator. `labels` are those that your Prometheus selects.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
