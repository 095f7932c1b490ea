scrape_configs:
  - job_name: included
    static_configs: [{targets: ['127.0.0.1:9401']}]
