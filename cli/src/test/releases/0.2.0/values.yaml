# Values that use every part of the chart.
image: {repository: example/verbsim, tag: "1.10", pullPolicy: Always}
imagePullSecrets: [{name: pull}]
fabric:
  file: |
    version: 1
    hosts: [mlx4-0, mlx4-1, mlx4-2, cxgb3-0, cxgb3-1, ib-0, ib-1]
  cpu: 1
  javaOpts: -Dnote="a:b#c"
  podAnnotations: {note: "yes: {{ no }}"}
  nodeSelector: {kubernetes.io/os: linux}
groups:
  mlx4: {replicas: 3, vlan: 7, memory: 2Gi, contextMemory: 1Gi}
  hns: null
  cxgb3: {strict: true}
  ib:
    device: mlx4
    replicas: 2
    link: ib
    cpu: 0.5
    programs: [{name: rping, image: "rping:1", command: [rping, -s, -P]}]
agent:
  extraEnv: [{name: VERBSIM_MIN_ACK_TIMEOUT, value: 1s}]
  podLabels: {team: "007"}
  tolerations: [{key: lab, operator: Exists}]
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: "007"}}}
workload: {enabled: true}
hunt:
  enabled: true
  image: example/hunt:1
  args: [--server, node-a, /app/server, --on, node-b, /app/client node-a]
  runs: 200
  shards: 2
  memory: 2Gi
tls: {enabled: true}
externalService: {enabled: true, type: NodePort, annotations: {note: outside}}
networkPolicy:
  enabled: true
  clients: [{ipBlock: {cidr: 192.0.2.0/24}}]
  scrapers: []
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}}
dashboards: {enabled: true, annotations: {grafana_folder: RDMA}}
