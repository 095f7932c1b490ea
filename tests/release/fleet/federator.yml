# PROXY stands for the test's own server, which answers for every target.
global:
  scrape_interval: 1s
  external_labels: {site: dublin}
profile_files: ['*.yaml']
check_files: [checks.yml]
scrape_configs:
  - job_name: accelerators
    proxy_url: http://PROXY
    extra_scrape_metrics: true
    file_sd_configs: [{files: [targets.json]}]
    relabel_configs:
      - {source_labels: [rack], regex: spare, action: drop}
file_sd_outputs:
  - {path: out/sick.json, match: '{rack="sick"}'}
influx: {job_name: pushed, ttl: 1h}
fleet:
  lost_after: 1s
  down_after: 1s
  hold: 1h # so that no finding goes while the tests run
  findings:
    exporter_down: {enabled: false} # on a loaded machine any scrape may time out
    exporter_flaky: {enabled: false}
    starved: {utilization_above: 0.8, sm_active_below: 0.1, for: 1s}
  overrides:
    - match: '{host="down"}'
      findings: {exporter_down: {enabled: true}}
    - match: '{host="frozen"}'
      findings: {exporter_frozen: {for: 1s}}
    - match: '{host="hot",device="0"}'
      findings: {overheating: {above: 70, for: 1s, severity: critical}}
    - match: '{host="spike",device="1"}'
      findings: {power_over_limit: {factor: 3}}
