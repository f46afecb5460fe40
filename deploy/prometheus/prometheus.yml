global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  # One job for all the workers of a store: the rules and the dashboard add up by job.
  - job_name: urnstream
    dns_sd_configs:
      - {names: [query], type: A, port: 8470, refresh_interval: 5s}
      - {names: [consumer], type: A, port: 8471, refresh_interval: 5s}
