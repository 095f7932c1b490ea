profile_files: ['*.yaml']
scrape_configs:
  - job_name: xpum
    static_configs:
      - targets: ['xpu-01:29999']
