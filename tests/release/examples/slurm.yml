# dcgm-exporter on each GPU node of a Slurm cluster.
global:
  scrape_interval: 15s

slurm:
  command_prefix: [ssh, -o, BatchMode=yes, login-1] # leave it out where Slurm's commands are installed

scrape_configs:
  - job_name: dcgm-exporter
    slurm_sd_configs:
      - port: 9400
    relabel_configs:
      - source_labels: [__meta_slurm_gpus] # nodes with no GPUs run no exporter
        regex: '0'
        action: drop
