profile_files: ['*.yaml']
scrape_configs:
  - job_name: neuron
    static_configs:
      - targets: ['inf-01:8000']
