# NVIDIA and Cambricon nodes behind one endpoint, with a file_sd list of all and of one rack.
global:
  scrape_interval: 15s
  external_labels: {site: dublin}

scrape_configs:
  - job_name: dcgm-exporter
    file_sd_configs:
      - files: [targets/gpu-*.yml]
    metric_relabel_configs:
      - source_labels: [__name__]
        regex: DCGM_FI_DEV_(ENC|DEC)_UTIL.*
        action: drop

  - job_name: mlu
    scrape_interval: 1s
    static_configs:
      - targets:
          - mlu-01:9410/mlu/metrics # OpenI's pod exporter
          - mlu-02:30108 # Cambricon's mlu-exporter
        labels: {rack: r7}

file_sd_outputs:
  - path: out/all.json
  - path: out/rack-7.json
    match: '{rack="r7"}'
