# All that the pod and endpointslice roles need.
apiVersion: v1
kind: ServiceAccount
metadata: {name: federator, namespace: monitoring}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: federator}
rules:
  - {apiGroups: [''], resources: [pods, services], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: federator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: federator}
subjects: [{kind: ServiceAccount, name: federator, namespace: monitoring}]
