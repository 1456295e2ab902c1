apiVersion: 1

providers:
  - name: verbsim
    folder: verbsim
    type: file
    options:
      path: /etc/grafana/dashboards
