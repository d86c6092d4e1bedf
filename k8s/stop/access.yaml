apiVersion: v1
kind: ServiceAccount
metadata:
  name: scorer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scale-scorer
rules:
  - {apiGroups: [apps], resources: [statefulsets/scale], resourceNames: [scorer], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scale-scorer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scale-scorer}
subjects:
  - {kind: ServiceAccount, name: scorer}
---
# The API server, on either of its usual ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scale-scorer
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: scorer}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}, {port: 6443}]
