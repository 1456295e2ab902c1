# For `promtool test rules`. In each case one series should alert and the other should not.
rule_files:
  - ../../../../monitoring/rules.yml

tests:
  - interval: 1m
    input_series:
      - { series: 'verbsim_node_info{job="j", instance="1", verbsim_node="gone"}', values: 1 1 stale }
      - { series: 'verbsim_node_info{job="j", instance="2", verbsim_node="moved"}', values: 1 1 stale }
      - { series: 'verbsim_node_info{job="j", instance="3", verbsim_node="moved"}', values: _ _ _ 1x70 }
    alert_rule_test:
      - eval_time: 5m
        alertname: VerbsimNodeGone
        exp_alerts:
          - exp_labels: { severity: warning, job: j, verbsim_node: gone }
            exp_annotations: { summary: The agent of gone no longer answers. }
      - { eval_time: 65m, alertname: VerbsimNodeGone }

  - interval: 1m
    input_series:
      - { series: 'verbsim_port_up{verbsim_node="a"}', values: 1 0x10 }
      - { series: 'verbsim_port_up{verbsim_node="b"}', values: 1x8 0 0 }
      - { series: 'verbsim_incidents_total{kind="drop", code="BUFFER_OVERFLOW"}', values: 0+5x10 }
      - { series: 'verbsim_incidents_total{kind="drop", code="FAULT_DROP"}', values: 0+5x10 }
      - { series: 'verbsim_completions_total{verbsim_node="a", status="RETRY_EXC_ERR"}', values: 0+1x10 }
      - { series: 'verbsim_completions_total{verbsim_node="b", status="RETRY_EXC_ERR"}', values: 0x7 1 1 1 }
      - { series: 'verbsim_memory_used_bytes{verbsim_node="a"}', values: 95x10 }
      - { series: 'verbsim_memory_used_bytes{verbsim_node="b"}', values: 85x10 }
      - { series: 'verbsim_memory_limit_bytes{verbsim_node="a"}', values: 100x10 }
      - { series: 'verbsim_memory_limit_bytes{verbsim_node="b"}', values: 100x10 }
      - { series: 'verbsim_faults_active{action="drop"}', values: 1x70 }
      - { series: 'verbsim_faults_active{action="delay"}', values: 0x30 1x40 }
    alert_rule_test:
      - eval_time: 10m
        alertname: VerbsimPortDown
        exp_alerts:
          - exp_labels: { severity: warning, verbsim_node: a }
            exp_annotations: { summary: "a cannot reach the fabric, or a fault holds its link down." }
      - eval_time: 10m
        alertname: VerbsimFabricCongested
        exp_alerts:
          - exp_labels: { severity: warning, code: BUFFER_OVERFLOW }
            exp_annotations: { summary: The fabric keeps dropping frames with BUFFER_OVERFLOW. }
      - eval_time: 10m
        alertname: VerbsimRetriesExhausted
        exp_alerts:
          - exp_labels: { severity: warning, verbsim_node: a, status: RETRY_EXC_ERR }
            exp_annotations: { summary: Requests of a keep going unanswered; verbsim explain says why. }
      - eval_time: 10m
        alertname: VerbsimMemoryNearlyFull
        exp_alerts:
          - exp_labels: { severity: warning, verbsim_node: a }
            exp_annotations: { summary: a has allocated 95% of its memory quota. }
      - eval_time: 65m
        alertname: VerbsimFaultLeftOn
        exp_alerts:
          - exp_labels: { severity: info, action: drop }
            exp_annotations: { summary: A drop fault has been in force for an hour; verbsim fault list names it. }

  - interval: 1m
    input_series:
      - { series: 'verbsim_link_paused_seconds_total{from="s", to="a"}', values: 0+60x10 }
      - { series: 'verbsim_link_packets_total{from="s", to="a"}', values: 5x10 }
      - { series: 'verbsim_link_paused_seconds_total{from="b", to="s"}', values: 0+58x10 }
      - { series: 'verbsim_link_packets_total{from="b", to="s"}', values: 0+9000x10 }
    alert_rule_test:
      - eval_time: 10m
        alertname: VerbsimPauseStorm
        exp_alerts:
          - exp_labels: { severity: warning, from: s, to: a }
            exp_annotations: { summary: a keeps s paused; verbsim explain names the source. }
