# For docker-compose.yml. Metrics name their node themselves, in the label verbsim_node.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: verbsim
    static_configs:
      - targets:
          - fabric:7472
          - node-a:7482
          - node-b:7482
          - node-c:7482
          - node-d:7482
