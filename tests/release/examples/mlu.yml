# Cambricon cards in Kubernetes, from a machine outside the cluster. Keep the job of the exporter that you run.
global:
  scrape_interval: 5s

scrape_configs:
  - job_name: mlu # OpenI's exporter. Each pod is scraped at its node's hostPort.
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

  - job_name: mlu-exporter # Cambricon's own. It has no hostPort, so this machine needs a route to the pods.
    kubernetes_sd_configs:
      - role: pod
        kubeconfig_file: kubeconfig
        selectors: [{role: pod, label: app=mlu-monitoring}]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_ip]
        replacement: $1:30108 # for IPv6, '[$1]:30108'
        target_label: __address__
