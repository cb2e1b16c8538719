{{/* What people may do. The REST API and the UI ask Kubernetes about these same rules. */}}
{{- define "dagpod.rules.view" }}
  - apiGroups: [dagpod.dev]
    resources: [workflows, dagruns, dagsources, pools, backfills]
    verbs: [get, list, watch]
{{- end }}

{{- define "dagpod.rules.edit" }}
  # A DAG's code and Variables may hold secrets, so `view` has neither. `variables` exists only in dagpod's API.
  - apiGroups: [dagpod.dev]
    resources: [workflows, dagruns, dagsources, pools, backfills, dagbundles, variables]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}

{{- define "dagpod.rules.dagpod-viewer" }}
  {{- include "dagpod.rules.view" . }}
  - apiGroups: [""]
    resources: [pods, pods/log, events]
    verbs: [get, list]
{{- end }}

{{- define "dagpod.rules.dagpod-editor" }}
  {{- include "dagpod.rules.edit" . }}
  - apiGroups: [""]
    resources: [pods, pods/log, events]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch, delete]
{{- end }}

{{- $labels := include "dagpod.labels" . | fromYaml }}
{{- range $role := list "view" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dagpod-{{ $role }}-{{ $.Release.Namespace }}
  labels: {{- merge (dict (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true") $labels | toYaml | nindent 4 }}
rules: {{- include (print "dagpod.rules." $role) $ }}
{{- end }}
---
# The way to the server for someone who has only a kubeconfig. It reaches no other Service, and the server
# still asks for a token.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "dagpod.metadata" (list . "dagpod-proxy") }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["dagpod:http"]
    verbs: [get, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "dagpod.metadata" (list . "dagpod-proxy") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dagpod-proxy}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}

{{- /*
A client certificate proves nothing to dagpod, so its user asks for a token of one of these accounts. The accounts
have no rights. Their Roles are bound to user names that only dagpod gives, and only to a token that someone asked
for directly: so creating a Pod or a Secret is no way to them.
*/}}
{{- range $namespace := .Values.watchNamespaces }}
{{- range $account := list "dagpod-editor" "dagpod-viewer" }}
{{- $metadata := dict "name" $account "namespace" $namespace "labels" $labels }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $metadata | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- include (print "dagpod.rules." $account) $ }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }}}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "dagpod.dev:{{ $namespace }}:{{ $account }}"}
{{- end }}
---
# For a read-only user with a client certificate. `edit` may already ask for any token, and `view` for none.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- dict "name" "dagpod-viewer-token" "namespace" $namespace "labels" $labels | toYaml | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [dagpod-viewer]
    verbs: [create]
{{- end }}
