# A Job that does not start on a node with a hardware fault, or under maintenance.
# A pod that the gate refuses fails, and the Job makes another. Unless the node is cordoned, that may land there too.
# Its namespace needs the nodes' token, which can only ask the gate:
#   kubectl create secret generic federator-gate --namespace default --from-file token=tokens/nodes
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: default}
spec:
  backoffLimit: 6
  template:
    spec:
      restartPolicy: Never # or the init container would be tried again on the same node
      initContainers:
        - name: gate
          image: federator:latest # your own build
          imagePullPolicy: IfNotPresent
          # Inside a pod the machine's name is the pod's, so the node must be named.
          command: [federator, gate, $(NODE_NAME), --unknown, pass]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: FEDERATOR_URL, value: 'http://federator.monitoring:9470'}
            # With a wrong token the pod starts unchecked. This container's log and `federator status` then say so.
            - {name: FEDERATOR_TOKEN, valueFrom: {secretKeyRef: {name: federator-gate, key: token}}}
          terminationMessagePolicy: FallbackToLogsOnError # so that `kubectl describe pod` gives the reason
      containers:
        - name: train
          image: train:latest # your workload
          resources:
            limits: {nvidia.com/gpu: 8}
