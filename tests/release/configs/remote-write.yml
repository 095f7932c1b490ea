# Every key of remote_write in release 0.2.0. It is only ever checked, never run.
scrape_configs: [{job_name: a, static_configs: [{targets: ['127.0.0.1:9400']}]}]
remote_write:
  - url: https://127.0.0.1:9009/api/v1/push
    name: mimir
    remote_timeout: 30s
    headers: {X-Scope-OrgID: gpu-fleet}
    authorization: {credentials_file: secret}
    tls_config: {ca_file: ca.pem}
    http_headers: {X-Tenant: {values: [a]}}
    proxy_url: http://127.0.0.1:3128
    follow_redirects: true
    write_relabel_configs: [{source_labels: [__name__], regex: 'accel_.+|up', action: keep}]
    metadata_config: {send: true, send_interval: 1m, max_samples_per_send: 2000}
    queue_config:
      max_samples_per_send: 2000
      max_bytes_per_send: 1MB
      max_shards: 50
      batch_send_deadline: 1s
      min_backoff: 30ms
      max_backoff: 5s
      retry_on_http_429: false
      sample_age_limit: 1h
      max_disk_size: 2GB
      capacity: 10000
      min_shards: 1
    enable_http2: true
    failed_request_logging: true
    send_exemplars: false
    send_native_histograms: false
    round_robin_dns: false
  - {url: 'http://127.0.0.1:8428/api/v1/write', basic_auth: {username: federator, password_file: secret}}
kubernetes: {kubeconfig_file: kubeconfig}
actions: {max_hosts: 3, kubernetes: {}}
