# federator for each vendor's own exporter. Set the image, delete the jobs of exporters that you do not run, then:
#   kubectl apply -f examples/kubernetes/
apiVersion: v1
kind: ConfigMap
metadata: {name: federator, namespace: monitoring}
data:
  federator.yml: |
    global:
      scrape_interval: 15s

    kubernetes: {} # follow each pod on an accelerator to its owner, such as a Job

    # Each job scrapes pods. A Service's cluster IP or NodePort would answer from any one node.
    scrape_configs:
      - job_name: dcgm-exporter # NVIDIA
        kubernetes_sd_configs:
          - role: pod # the GPU Operator
            selectors: [{role: pod, label: app=nvidia-dcgm-exporter}]
          - role: pod # the dcgm-exporter chart
            selectors: [{role: pod, label: app.kubernetes.io/name=dcgm-exporter}]
          - role: pod # a DaemonSet of your own
            selectors: [{role: pod, label: app=dcgm-exporter}]
        relabel_configs:
          - source_labels: [__meta_kubernetes_pod_container_port_name]
            regex: metrics
            action: keep

      - job_name: amd-exporter # AMD's device-metrics-exporter chart
        kubernetes_sd_configs:
          # The label's value starts with your Helm release's name. In a large cluster, save memory by writing
          # it out: app=RELEASE-amdgpu-metrics-exporter.
          - role: pod
            selectors: [{role: pod, label: app}]
        relabel_configs:
          - source_labels: [__meta_kubernetes_pod_label_app, __meta_kubernetes_pod_container_port_number]
            regex: .+-amdgpu-metrics-exporter;\d+
            action: keep

      - job_name: habana-exporter # Intel Gaudi
        kubernetes_sd_configs:
          - role: pod
            selectors: [{role: pod, label: app.kubernetes.io/name=metric-exporter-ds}]
        relabel_configs:
          - source_labels: [__meta_kubernetes_pod_container_port_name]
            regex: habana-metrics
            action: keep

      - job_name: mlu-exporter # Cambricon's own, from its manifests or its chart
        kubernetes_sd_configs:
          - role: pod
            selectors: [{role: pod, label: app=mlu-monitoring}]
        relabel_configs:
          # The container declares no port, so its address has none.
          - source_labels: [__meta_kubernetes_pod_ip]
            regex: ([^:]+)
            replacement: $1:30108
            target_label: __address__
          - source_labels: [__meta_kubernetes_pod_ip]
            regex: (.*:.*)
            replacement: '[$1]:30108'
            target_label: __address__

      - job_name: mlu # OpenI's exporter for Cambricon cards, by its Service's annotations
        kubernetes_sd_configs:
          - role: endpointslice
            namespaces: {names: [kube-system]}
        relabel_configs:
          - source_labels: [__meta_kubernetes_service_annotation_prometheus_io_scrape]
            regex: 'true'
            action: keep
          # The cluster's DNS has the same annotations. Without this rule it is scraped too.
          - source_labels: [__meta_kubernetes_service_name]
            regex: .*mlu.*
            action: keep
          - source_labels: [__meta_kubernetes_service_annotation_prometheus_io_path]
            regex: (.+)
            target_label: __metrics_path__
          - source_labels: [__address__, __meta_kubernetes_service_annotation_prometheus_io_port]
            regex: (.+):\d+;(\d+)
            replacement: $1:$2
            target_label: __address__
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: federator, namespace: monitoring}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: federator, namespace: monitoring}
spec:
  replicas: 1
  strategy: {type: Recreate} # one process to a data directory
  selector: {matchLabels: {app: federator}}
  template:
    metadata: {labels: {app: federator}}
    spec:
      serviceAccountName: federator
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: federator
          image: federator:latest # your own build
          imagePullPolicy: IfNotPresent
          command: [federator]
          args: [run, --config, /etc/federator/federator.yml, --listen, ':9470', --data-dir, /data]
          ports: [{name: http, containerPort: 9470}]
          readinessProbe: {httpGet: {path: /-/ready, port: http}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: /-/healthy, port: http}, initialDelaySeconds: 15, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/federator, readOnly: true} # no subPath, which is never updated
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: federator}}
        - {name: data, persistentVolumeClaim: {claimName: federator}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: federator
  namespace: monitoring
  labels: {app: federator}
spec:
  selector: {app: federator}
  ports: [{name: http, port: 9470, targetPort: http}]
