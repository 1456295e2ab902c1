# A fabric, four nodes, a light workload, Prometheus and Grafana. See docs/deploy.md.
name: verbsim

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-verbsim: &verbsim
  <<: *service
  image: verbsim:0.2.0
  # The fabric's service builds the image for all.
  pull_policy: never
  read_only: true
  tmpfs: ["/tmp:exec,mode=1777,size=32m"]

x-token: &token
  VERBSIM_TOKEN: ${VERBSIM_TOKEN:-verbsim-local-token}

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 60s

# Each memory limit is the heap, the direct memory and 192 MiB for the JVM itself.
# An agent's direct memory is its quota, an eighth more for the allocator's rounding, and 128 MiB for sockets.
x-agent: &agent
  <<: *verbsim
  depends_on: [fabric]
  environment:
    <<: *token
    VERBSIM_BIND: 0.0.0.0
    VERBSIM_FABRIC: fabric:7470
    VERBSIM_MEMORY: 512MiB
    JAVA_OPTS: -Xmx256m -XX:MaxDirectMemorySize=704m
  mem_limit: 1152m
  healthcheck:
    <<: *health
    test: [CMD, verbsim-ready, "7482"]

services:
  fabric:
    <<: *verbsim
    build: .
    command: [fabric]
    environment:
      <<: *token
      VERBSIM_BIND: 0.0.0.0
      JAVA_OPTS: -Xmx512m -XX:MaxDirectMemorySize=512m
    mem_limit: 1216m
    ports: ["127.0.0.1:${FABRIC_PORT:-7470}:7470"]
    healthcheck:
      <<: *health
      test: [CMD, verbsim-ready, "7472"]

  node-a:
    <<: *agent
    command: [agent, --name, node-a, --device, mlx4]

  node-b:
    <<: *agent
    command: [agent, --name, node-b, --device, hns]

  node-c:
    <<: *agent
    command: [agent, --name, node-c, --device, cxgb3]

  node-d:
    <<: *agent
    command: [agent, --name, node-d, --device, cxgb3]

  workload:
    <<: *verbsim
    depends_on: [fabric]
    command: [workload]
    environment:
      <<: *token
      VERBSIM_FABRIC: fabric:7470
      JAVA_OPTS: -Xmx128m -XX:MaxDirectMemorySize=128m
    mem_limit: 448m

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=7d
      - --storage.tsdb.retention.size=1GB
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    mem_limit: 512m
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.1
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/fabric.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./monitoring/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    mem_limit: 512m
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  prometheus:
  grafana:
