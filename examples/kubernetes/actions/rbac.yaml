# What `actions.kubernetes` needs beyond ../rbac.yaml, which only reads. A dry run needs none of it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: federator-actions}
rules:
  - {apiGroups: [''], resources: [nodes/status], verbs: [patch]} # the condition
  - {apiGroups: [''], resources: [nodes], verbs: [patch]} # only for `cordon: true`; remove it otherwise
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: federator-actions}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: federator-actions}
subjects: [{kind: ServiceAccount, name: federator, namespace: monitoring}]
---
# Events about nodes are kept in the namespace `default`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: federator-actions, namespace: default}
rules:
  - {apiGroups: [''], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: federator-actions, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: federator-actions}
subjects: [{kind: ServiceAccount, name: federator, namespace: monitoring}]
