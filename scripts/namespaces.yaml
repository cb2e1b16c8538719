# The local cluster's namespaces. The API server refuses any Pod in them that is not `restricted`.
# The tests use team-a and team-b, which leaves `default` to you.
---
apiVersion: v1
kind: Namespace
metadata:
  name: dagpod-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-b
  labels: {pod-security.kubernetes.io/enforce: restricted}
