apiVersion: 1
providers:
  - name: urnstream
    type: file
    options:
      path: /etc/grafana/dashboards
