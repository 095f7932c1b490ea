# federator for the dcgm-exporter and MLU DaemonSets of the guides. Set the image, then:
#   kubectl apply -f examples/kubernetes/
apiVersion: v1
kind: ConfigMap
metadata: {name: federator, namespace: monitoring}
data:
  federator.yml: |
    global:
      scrape_interval: 15s

    # Both jobs scrape each pod behind a Service. Its cluster IP or NodePort would answer from any one node.
    scrape_configs:
      - job_name: dcgm-exporter # by label
        kubernetes_sd_configs:
          - role: endpointslice
            selectors:
              - {role: endpointslice, label: app=dcgm-exporter}
              - {role: service, label: app=dcgm-exporter}
              - {role: pod, label: app=dcgm-exporter}
        relabel_configs:
          - source_labels: [__meta_kubernetes_endpointslice_port_name]
            regex: metrics
            action: keep

      - job_name: mlu # by annotation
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
