{{- /* The account of a task that runs KubernetesPodOperator. */}}
{{- if .Values.tasks.kubernetesPodOperator }}
{{- range .Values.watchNamespaces }}
{{- $metadata := dict "name" "dagpod-pod-operator" "namespace" . "labels" (include "dagpod.labels" $ | fromYaml) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # It reads a Pod's XCom from a sidecar.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dagpod-pod-operator}
subjects:
  - {kind: ServiceAccount, name: dagpod-pod-operator, namespace: {{ quote . }}}
{{- end }}
{{- end }}
