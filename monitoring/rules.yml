groups:
  - name: verbsim
    rules:
      # A node that has been gone for an hour is taken as retired.
      - alert: VerbsimNodeGone
        expr: |
          max by (job, verbsim_node) (max_over_time(verbsim_node_info[1h]))
            unless max by (job, verbsim_node) (verbsim_node_info)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The agent of {{ $labels.verbsim_node }} no longer answers.

      - alert: VerbsimPortDown
        expr: verbsim_port_up == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.verbsim_node }} cannot reach the fabric, or a fault holds its link down."

      # Drops that a fault was asked to make are not news.
      - alert: VerbsimFabricCongested
        expr: |
          sum by (job, instance, code) (
            rate(verbsim_incidents_total{kind="drop", code=~"BUFFER_OVERFLOW|TOO_MUCH_IN_FLIGHT"}[2m])
          ) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The fabric keeps dropping frames with {{ $labels.code }}.

      - alert: VerbsimPauseStorm
        expr: rate(verbsim_link_paused_seconds_total[2m]) > 0.9 and rate(verbsim_link_packets_total[2m]) < 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.to }} keeps {{ $labels.from }} paused; verbsim explain names the source."

      - alert: VerbsimRetriesExhausted
        expr: rate(verbsim_completions_total{status="RETRY_EXC_ERR"}[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Requests of {{ $labels.verbsim_node }} keep going unanswered; verbsim explain says why.

      - alert: VerbsimMemoryNearlyFull
        expr: verbsim_memory_used_bytes / verbsim_memory_limit_bytes > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.verbsim_node }} has allocated {{ $value | humanizePercentage }} of its memory quota."

      - alert: VerbsimFaultLeftOn
        expr: verbsim_faults_active > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A {{ $labels.action }} fault has been in force for an hour; verbsim fault list names it.
