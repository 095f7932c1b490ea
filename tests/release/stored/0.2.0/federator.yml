# The config under which data/ was written, and is opened again. The words in capitals stand for the test's own mocks.
global:
  scrape_interval: 1s
  external_labels: {site: oslo}
profile_files: [fan-profile.yaml]
check_files: [fan-check.yaml]
scrape_configs:
  - job_name: gpus
    proxy_url: http://PROXY
    http_sd_configs:
      - {url: 'http://127.0.0.10:8000/targets', refresh_interval: 1s, proxy_url: 'http://PROXY'}
influx: {job_name: gaudi, ttl: 1h}
slurm: {command_prefix: SLURM, refresh_interval: 1s}
actions: {dry_run: false, for: 1s, max_hosts: 4, slurm: {drain: true}}
fleet:
  lost_after: 1s
  findings:
    exporter_flaky: {enabled: false} # on a loaded machine any scrape may time out
remote_write:
  - url: http://RECEIVER/api/v1/push
    name: store
    metadata_config: {send: false}
    queue_config: {max_shards: 1, max_samples_per_send: 8, max_backoff: 200ms}
    write_relabel_configs: # so that the queue stays small
      - {source_labels: [__name__, host, device], regex: 'accel_(temperature_celsius|finding);gpu-0[12];[12]', action: keep}
      - {regex: '__name__|site|host|device|finding|code', action: labelkeep}
