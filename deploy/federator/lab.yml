# federator in the lab. The simulator writes the lists in /fleet.
global:
  scrape_interval: 5s

scrape_configs:
  - job_name: vipu-agents
    file_sd_configs: [{files: [/fleet/vipu-agents.json]}]
  - job_name: vipu-controller
    file_sd_configs: [{files: [/fleet/vipu-controller.json]}]
  - job_name: dcgm-exporter
    file_sd_configs: [{files: [/fleet/dcgm-exporter.json]}]
  - job_name: mlu
    file_sd_configs: [{files: [/fleet/mlu.json]}]

influx: {job_name: telegraf}

# Prometheus scrapes these itself.
file_sd_outputs:
  - {path: /data/file_sd/direct.json, match: '{job="vipu-agents"}'}

# Far shorter than the defaults, so that a fault shows while you watch. On real hardware these would flap.
fleet:
  lost_after: 10s
  down_after: 15s
  hold: 1m
  findings:
    overheating: {for: 15s}
    starved: {for: 15s}
    exporter_frozen: {for: 1m} # a healthy dcgm-exporter repeats its page for 30 s
