# For kube-prometheus-stack installed as the release kube-prom. It replaces dcgm-exporter's own ServiceMonitor:
# with both, every GPU is counted twice.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: federator
  namespace: monitoring
  labels: {release: kube-prom}
spec:
  selector: {matchLabels: {app: federator}}
  endpoints:
    - port: http
      path: /federate
      interval: 15s
      authorization: {credentials: {name: federator-tokens, key: prometheus}}
      honorLabels: true
      relabelings:
        # The operator adds federator's own pod, which would land on every idle device.
        - {action: labeldrop, regex: pod|namespace|container|service|endpoint}
    - port: http
      path: /metrics
      interval: 15s
      authorization: {credentials: {name: federator-tokens, key: prometheus}}
      relabelings:
        # The rules take the job federator to be the one above.
        - {targetLabel: job, replacement: federator-self}
