{{/* Templates, so that upgrades reach them. Kept, because deleting a CRD deletes every object of its kind. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false" }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $_ := merge $definition.metadata (dict "annotations" $keep) }}
---
{{ toYaml $definition }}
{{- else }}
{{- fail "the chart's definitions/ is empty: it must be a link to the repository's crds/" }}
{{- end }}
{{- end }}
