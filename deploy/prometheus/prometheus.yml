global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: berth
    static_configs:
      - targets: [server-1:7878, server-2:7878]
