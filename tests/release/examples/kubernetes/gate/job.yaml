# A Job that does not start on a node with a hardware fault, or under maintenance.
# A pod that the gate refuses fails, and the Job makes another. Unless the node is cordoned, that may land there too.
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
          terminationMessagePolicy: FallbackToLogsOnError # so that `kubectl describe pod` gives the reason
      containers:
        - name: train
          image: train:latest # your workload
          resources:
            limits: {nvidia.com/gpu: 8}
