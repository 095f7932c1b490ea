# Three shards, in place of the Deployment and its claim in ../federator.yaml. The ConfigMap, the Secret, the
# Service, the RBAC and the ServiceMonitor stay: the ServiceMonitor scrapes each pod.
# Keep `replicas` and --shard in step.
apiVersion: v1
kind: Service
metadata: {name: federator-shards, namespace: monitoring}
spec:
  clusterIP: None # gives each shard a name, for `status --url` and for Telegraf
  publishNotReadyAddresses: true
  selector: {app: federator}
  ports: [{name: http, port: 9470, targetPort: http}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: federator, namespace: monitoring}
spec:
  replicas: 3
  serviceName: federator-shards
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: federator}}
  template:
    metadata: {labels: {app: federator}}
    spec:
      serviceAccountName: federator
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: federator
          image: federator:latest # your own build
          imagePullPolicy: IfNotPresent
          command: [federator]
          args:
            - run
            - --shard=auto/3
            - --config=/etc/federator/federator.yml
            - --web-config=/etc/federator/web.yml
            - --listen=:9470
            - --data-dir=/data
          ports: [{name: http, containerPort: 9470}]
          readinessProbe: {httpGet: {path: /-/ready, port: http}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: /-/healthy, port: http}, initialDelaySeconds: 15, timeoutSeconds: 5}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/federator, readOnly: true}
            - {name: tokens, mountPath: /etc/federator-tokens, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: federator}}
        - {name: tokens, secret: {secretName: federator-tokens, defaultMode: 288}} # 0440, for fsGroup alone
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
