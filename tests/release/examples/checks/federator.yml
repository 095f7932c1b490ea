# Watch a field that federator has never heard of, with one profile and one check.
profile_files: [fan-profile.yaml]
check_files: [fan-check.yaml]
scrape_configs:
  - job_name: gpus
    static_configs:
      - targets: ['gpu-01:9400']
