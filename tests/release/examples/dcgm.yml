# dcgm-exporter on bare metal, from one SRV record for each node. See also slurm.yml and kubernetes/.
global:
  scrape_interval: 15s

scrape_configs:
  - job_name: dcgm-exporter
    dns_sd_configs:
      - names: [_dcgm._tcp.cluster.example]
