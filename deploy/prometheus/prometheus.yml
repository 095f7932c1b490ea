global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs: [{targets: ['alertmanager:9093']}]

scrape_configs:
  # The whole fleet in one scrape, less the raw series that the next job fetches.
  - job_name: federator
    honor_labels: true
    metrics_path: /federate
    params:
      match[]:
        - '{__name__=~"accel_.+"}'
        - '{job=~".+",job!="vipu-agents"}'
    authorization: {credentials_file: /fleet/tokens/prometheus}
    static_configs: [{targets: ['federator:9470']}]

  # Straight from the exporters. The file carries each target's job, host and agent_id.
  - job_name: direct
    file_sd_configs:
      - files: [/federator/file_sd/direct.json]
        refresh_interval: 10s # file events do not cross every kind of volume

  - job_name: federator-self
    authorization: {credentials_file: /fleet/tokens/prometheus}
    static_configs: [{targets: ['federator:9470']}]
