# The config under which data/ was written, and is opened again. PROXY stands for the test's own server.
global: {scrape_interval: 1s}
profile_files: [aws-neuron.yaml]
scrape_configs:
  - job_name: accelerators
    proxy_url: http://PROXY
    http_sd_configs:
      - {url: 'http://127.0.0.10:8000/targets', refresh_interval: 1s, proxy_url: 'http://PROXY'}
    metric_relabel_configs: # a digest of these is stored, and a card hidden by other rules is never lost
      - {source_labels: [__name__], regex: go_.+, action: drop}
influx: {job_name: gaudi, ttl: 1h}
fleet:
  lost_after: 1s
  down_after: 3s
  hold: 100y # so that nothing stored ever grows too old
  retire_after: 100y
