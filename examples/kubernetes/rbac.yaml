apiVersion: v1
kind: ServiceAccount
metadata: {name: federator, namespace: monitoring}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: federator}
rules:
  # For the pod and endpointslice roles of kubernetes_sd_configs.
  - {apiGroups: [''], resources: [pods, services], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  # For the kubernetes section, which shows the nodes that are cordoned or NotReady.
  - {apiGroups: [''], resources: [nodes], verbs: [list, watch]}
  # For the same section, which follows pods to their owners. It also needs list and watch on pods.
  # Add any other kind that owns pods with accelerators, and remove those that you do not use.
  - {apiGroups: [''], resources: [pods, replicationcontrollers], verbs: [get]}
  - {apiGroups: [apps], resources: [replicasets, deployments, statefulsets, daemonsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs, tfjobs, mpijobs, jaxjobs, notebooks], verbs: [get]}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get]}
  - {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: [get]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: federator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: federator}
subjects: [{kind: ServiceAccount, name: federator, namespace: monitoring}]
