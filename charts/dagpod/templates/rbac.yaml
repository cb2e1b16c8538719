{{/* A role and its binding to the operator. Takes a dict of root, kind, name, rules and, for a Role, namespace. */}}
{{- define "dagpod.grant" }}
{{- $metadata := merge (pick . "name" "namespace") (dict "labels" (include "dagpod.labels" .root | fromYaml)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- include .rules .root }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: dagpod-operator, namespace: {{ quote .root.Release.Namespace }}}
{{- end }}

{{- define "dagpod.rules.watched" }}
  - apiGroups: [dagpod.dev]
    resources: [workflows, dagbundles, pools, backfills]
    verbs: [get, list, watch]
  - apiGroups: [dagpod.dev]
    resources: [dagruns]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [dagpod.dev]
    resources: [workflows/status, dagbundles/status, dagruns/status, pools/status, backfills/status]
    verbs: [patch]
  # DagSources, and the Workflows that come of them.
  - apiGroups: [dagpod.dev]
    resources: [dagsources]
    verbs: [get, list, watch]
  - apiGroups: [dagpod.dev]
    resources: [dagsources/status]
    verbs: [patch]
  - apiGroups: [dagpod.dev]
    resources: [workflows]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  # The logs of container tasks, which have no runner.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # To read why a Pod's volume does not mount, and to say what has failed.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  # A run's workspace.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, create, delete]
  # Connections and Variables, found by label.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, create, patch, delete]
  # For people who may do the same themselves.
  - apiGroups: [dagpod.dev]
    resources: [pools]
    verbs: [create, patch, delete]
  - apiGroups: [dagpod.dev]
    resources: [backfills]
    verbs: [create]
{{- end }}

{{- define "dagpod.rules.cluster" }}
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
{{- end }}

{{- define "dagpod.rules.password" }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [dagpod-postgres]
    verbs: [get, patch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
{{ include "dagpod.metadata" (list . "dagpod-operator") }}
{{- include "dagpod.grant" (dict "root" . "kind" "ClusterRole" "name" (print "dagpod-operator-" .Release.Namespace) "rules" "dagpod.rules.cluster") }}
{{- range .Values.watchNamespaces }}
{{- /* The name is the same for every release, so that Helm refuses a second one for a namespace. */}}
{{- include "dagpod.grant" (dict "root" $ "kind" "Role" "name" "dagpod-operator" "namespace" . "rules" "dagpod.rules.watched") }}
{{- end }}
{{- if not .Values.externalDatabase.secretName }}
{{- include "dagpod.grant" (dict "root" . "kind" "Role" "name" "dagpod-password" "namespace" .Release.Namespace "rules" "dagpod.rules.password") }}
{{- end }}
