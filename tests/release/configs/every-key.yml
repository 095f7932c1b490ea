# Every key of release 0.2.0, apart from those in remote-write.yml. It is only ever checked, never run.
global:
  external_labels: {site: dublin, price: $$5}
  <<: &inherited
    scrape_interval: 15s
    scrape_timeout: 5s
    scrape_protocols:
      [PrometheusProto, OpenMetricsText1.0.0, OpenMetricsText0.0.1, PrometheusText1.0.0, PrometheusText0.0.4]
    body_size_limit: 10MB
    sample_limit: 100000
    target_limit: 1000
    label_limit: 100
    label_name_length_limit: 200
    label_value_length_limit: 2000
    keep_dropped_targets: 10
    extra_scrape_metrics: true
    metric_name_validation_scheme: legacy
    metric_name_escaping_scheme: underscores
    scrape_native_histograms: false
    convert_classic_histograms_to_nhcb: false
    always_scrape_classic_histograms: false
    scrape_failure_log_file: failures.log
  evaluation_interval: 1m
  rule_query_offset: 1m
  query_log_file: queries.log

scrape_config_files: [included-*.yml]
profile_files: [relay.yaml]
check_files: [checks.yaml]

scrape_configs:
  - job_name: plain
    <<: *inherited
    profile: nvidia-dcgm
    strict: true
    expected_devices: 8
    scheme: https
    metrics_path: /gpu/metrics
    params: {collect: [gpu, link]}
    honor_labels: true
    enable_compression: false
    fallback_scrape_protocol: PrometheusText0.0.4
    honor_timestamps: true
    track_timestamps_staleness: true
    scrape_classic_histograms: true
    native_histogram_bucket_limit: 10
    native_histogram_min_bucket_factor: 1.1
    static_configs:
      - {targets: ['127.0.0.1:9400', '[::1]:9400', '127.0.0.1:2112/metrics'], labels: {rack: r7}}
    file_sd_configs:
      - {files: [targets/*.json, targets/*.yml, targets/*.yaml], refresh_interval: 5s}
    relabel_configs:
      - {source_labels: [rack, job], separator: /, regex: (.+), target_label: place, replacement: $1, action: replace}
      - {source_labels: [rack], regex: r.+, action: keep}
      - {source_labels: [rack], regex: r0, action: drop}
      - {source_labels: [rack], target_label: rack, action: keepequal}
      - {source_labels: [rack], target_label: job, action: dropequal}
      - {source_labels: [__address__], modulus: 4, target_label: __tmp_shard, action: hashmod}
      - {regex: __meta_(.+), action: labelmap}
      - {source_labels: [rack], target_label: low, action: lowercase}
      - {source_labels: [rack], target_label: high, action: uppercase}
    metric_relabel_configs:
      - {regex: Hostname, action: labeldrop}
      - {regex: .+, action: labelkeep}

  - job_name: inline-secrets
    profile: none
    static_configs: &one [{targets: ['127.0.0.1:9400']}]
    <<: &inline
      basic_auth: {username: federator, password: not-a-secret}
      tls_config:
        ca: not a certificate
        cert: not a certificate
        key: not a key
        server_name: localhost
        insecure_skip_verify: true
        min_version: TLS12
        max_version: TLS13
      http_headers: {X-Tenant: {values: [a], secrets: [b], files: [secret]}}
      proxy_url: http://127.0.0.1:3128
      no_proxy: localhost
      proxy_connect_header: {X-Proxy: [a]}
      follow_redirects: true
      enable_http2: true
  - job_name: secrets-in-files
    profile: auto
    static_configs: *one
    <<: &in-files
      basic_auth: {username_file: secret, password_file: secret}
      tls_config: {ca_file: ca.pem, cert_file: client.pem, key_file: client-key.pem}
      proxy_from_environment: true
  - {job_name: credentials, profile: amd, static_configs: *one, authorization: {type: Token, credentials: a}}
  - {job_name: credentials-file, profile: federator, static_configs: *one, authorization: {credentials_file: secret}}
  - {job_name: token, profile: my-relay, static_configs: *one, bearer_token: a}
  - {job_name: token-file, static_configs: *one, bearer_token_file: secret}
  - {job_name: aws-neuron, profile: aws-neuron, static_configs: *one}
  - {job_name: cambricon-mlu-exporter, profile: cambricon-mlu-exporter, static_configs: *one}
  - {job_name: cambricon-openi, profile: cambricon-openi, static_configs: *one}
  - {job_name: google-tpu, profile: google-tpu, static_configs: *one}
  - {job_name: graphcore-controller, profile: graphcore-controller, static_configs: *one}
  - {job_name: graphcore-exporter, profile: graphcore-exporter, static_configs: *one}
  - {job_name: huawei-ascend, profile: huawei-ascend, static_configs: *one}
  - {job_name: intel-habana-exporter, profile: intel-habana-exporter, static_configs: *one}
  - {job_name: moneo, profile: moneo, static_configs: *one}
  - {job_name: node-exporter, profile: node-exporter, static_configs: *one}
  - {job_name: nvidia-dcgm-telegraf, profile: nvidia-dcgm-telegraf, static_configs: *one}
  - {job_name: nvidia-gpu-exporter, profile: nvidia-gpu-exporter, static_configs: *one}
  - {job_name: nvidia-smi-telegraf, profile: nvidia-smi-telegraf, static_configs: *one}

  - job_name: discovered
    http_sd_configs:
      - {url: 'http://127.0.0.1:8000/a', refresh_interval: 1m, <<: *inline}
      - {url: 'http://127.0.0.1:8000/b', <<: *in-files}
      - {url: 'http://127.0.0.1:8000/c', authorization: {credentials_file: secret}}
    dns_sd_configs:
      - {names: [_dcgm._tcp.localhost], type: SRV, refresh_interval: 30s, nameservers: &dns ['127.0.0.1:8600']}
      - {names: [a.localhost], type: A, port: 9400, nameservers: *dns}
      - {names: [b.localhost], type: AAAA, port: 9400, nameservers: *dns}
      - {names: [c.localhost], type: MX, port: 9400, nameservers: *dns}
      - {names: [d.localhost], type: NS, port: 9400, nameservers: *dns}
    slurm_sd_configs:
      - {port: 9400, partitions: [train], command_prefix: [env], refresh_interval: 1m, timeout: 10s}
    vipu_sd_configs:
      - {api_host: localhost, command: [vipu-admin], refresh_interval: 30s, timeout: 10s}
    kubernetes_sd_configs:
      - role: pod
        api_server: https://127.0.0.1:6443
        <<: *inline
        namespaces: {names: [kube-system]}
        selectors: [{role: pod, label: app=dcgm-exporter, field: status.phase=Running}]
        attach_metadata: {node: true, namespace: true}
      - {role: endpointslice, namespaces: {own_namespace: true}}
      - {role: endpoints, kubeconfig_file: kubeconfig}
      - {role: service, api_server: 'https://127.0.0.1:6443', <<: *in-files}
      - {role: node, api_server: 'https://127.0.0.1:6443', bearer_token_file: secret}

file_sd_outputs:
  - {path: out/one.json, match: '{rack="r7"}'}
  - {path: out/two.json, match: ['{rack="r7"}', '{rack="r8"}']}

influx:
  job_name: gaudi
  ttl: 180s
  expected_devices: 8
  profile: intel-gaudi-mon
  metric_relabel_configs: [{regex: mac, action: labeldrop}]
  body_size_limit: 25MB
  sample_limit: 100000
  target_limit: 1000

slurm: {command_prefix: [env], refresh_interval: 30s, timeout: 20s}
kubernetes: {api_server: 'https://127.0.0.1:6443', <<: *in-files}
actions:
  dry_run: false
  for: 1m
  max_hosts: 10%
  match: '{pool!="dev"}'
  slurm: {drain: true}
  kubernetes: {condition: AcceleratorUnhealthy, cordon: true}

fleet:
  history: false
  error_codes:
    nvidia: {94: {meaning: a contained memory error, severity: critical, action: reset_device}}
  lost_after: 30s
  down_after: 2m
  retire_after: 15m
  hold: 5m
  idle: {utilization_below: 0.05, memory_below: 1GB}
  findings: &findings
    device_lost: &common {enabled: true, severity: warning, action: inspect}
    device_disabled: {enabled: false, severity: info}
    error_code: {enabled: true, severity: critical, until: hold}
    ecc_uncorrectable: *common
    power_over_limit: {<<: *common, factor: 1.5}
    overheating: {<<: *common, above: 80, memory_above: 90, for: 1m}
    link_down: *common
    link_errors: {<<: *common, corrected_per_minute: 60, bit_error_ratio: 1e-10}
    link_flapping: {<<: *common, times: 4, within: 10m}
    link_degraded: *common
    reset_required: *common
    memory_worn: {<<: *common, retired_pages_above: 50, remapped_rows_above: 400}
    health_warning: *common
    fabric_unhealthy: *common
    throttled: {<<: *common, seconds_per_minute: 20, for: 5m}
    straggler: {<<: *common, clock_below: 0.85, utilization_above: 0.9, hot_above: 80, for: 10m}
    config_drift: {<<: *common, for: 1h}
    repeat_offender: {<<: *common, faults: 4, host_faults: 6, within: 14d}
    cold: {<<: *common, under: 10}
    exporter_flaky: *common
    starved: {<<: *common, utilization_above: 0.9, sm_active_below: 0.1, for: 30m}
    exporter_down: *common
    exporter_empty: *common
    exporter_frozen: {<<: *common, for: 20m}
    exporter_ambiguous: *common
    host_gone: *common
  overrides:
    - {match: '{model="NVIDIA L4"}', findings: *findings}
    - {match: ['{rack="r7",vendor="nvidia"}', '{device="0",uuid="a",driver="b",bus_id="c",serial="d"}'], findings: {}}

# Prometheus's own sections are ignored, whatever they hold. So is remote_write without its flag.
rule_files: [rules.yml]
alerting: {alertmanagers: [{static_configs: [{targets: ['127.0.0.1:9093']}]}]}
remote_write: [{url: 'http://127.0.0.1:9009/api/v1/push', sigv4: {region: eu-west-1}}]
remote_read: [{url: 'http://127.0.0.1:9009/api/v1/read'}]
storage: {tsdb: {out_of_order_time_window: 1h}}
tracing: {endpoint: '127.0.0.1:4317'}
otlp: {promote_resource_attributes: [service.name]}
runtime: {gogc: 75}
