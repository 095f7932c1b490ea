# IPU-Machines, from the list that `vipu-server --prometheus-sd-config-file` keeps. Its entries are
# host:port/metrics with an agent_id, and need no relabel rules.
global:
  scrape_interval: 10s

scrape_configs:
  - job_name: vipu-agents
    file_sd_configs:
      - files: [targets/vipu-agents.json]
  - job_name: vipu-controller # needs `vipu-server --exporter-activate`
    static_configs:
      - targets: ['vipu-server:2113']

file_sd_outputs:
  - path: out/vipu.json
