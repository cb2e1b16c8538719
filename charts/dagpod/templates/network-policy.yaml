{{- if .Values.networkPolicy.enabled }}
# The HTTP port takes any source: the CLI comes through the API server, whose address a policy cannot name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "dagpod.metadata" (list . "dagpod") }}
spec:
  podSelector:
    matchLabels: {{- include "dagpod.selector" "operator" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}, {port: 8443}, {port: 9090}]
{{- if not .Values.externalDatabase.secretName }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "dagpod.metadata" (list . "dagpod-postgres") }}
spec:
  podSelector:
    matchLabels: {{- include "dagpod.selector" "postgres" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "dagpod.selector" "operator" | nindent 14 }}
      ports: [{port: 5432}]
{{- end }}
{{- end }}
