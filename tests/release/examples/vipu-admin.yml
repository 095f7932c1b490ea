# IPU-Machines, from the controller itself: no list to edit, and no file to share.
global:
  scrape_interval: 10s

scrape_configs:
  - job_name: vipu-agents
    vipu_sd_configs:
      - api_host: vipu-server
        command: [vipu-admin] # or from another machine: [ssh, ctl, vipu-admin]
    relabel_configs:
      - source_labels: [__meta_vipu_host]
        target_label: host

file_sd_outputs:
  - path: out/vipu.json
