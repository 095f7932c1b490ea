# The MLU guide's DaemonSet, from a machine outside the cluster: each pod is scraped at its node's hostPort.
global:
  scrape_interval: 5s

scrape_configs:
  - job_name: mlu
    metrics_path: /mlu/metrics
    kubernetes_sd_configs:
      - role: pod
        kubeconfig_file: kubeconfig
        namespaces: {names: [kube-system]}
        selectors: [{role: pod, label: app=pod-mlu-metrics-exporter}]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: mlu-metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_host_ip, __meta_kubernetes_pod_container_port_number]
        separator: ':'
        target_label: __address__
