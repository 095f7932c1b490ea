# Drain a Slurm node that has a hardware fault, and undrain it after the repair.
global:
  scrape_interval: 15s

slurm:
  command_prefix: [ssh, -o, BatchMode=yes, login-1] # as a user who may update nodes

scrape_configs:
  - job_name: dcgm-exporter
    slurm_sd_configs:
      - port: 9400
        partitions: [train]

actions:
  dry_run: true # watch `federator status` for some days, then set this to false
  for: 1m
  max_hosts: 10%
  slurm: {drain: true}
