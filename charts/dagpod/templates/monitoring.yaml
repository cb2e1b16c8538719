{{- if .Values.metrics.prometheusOperator }}
{{- $labels := merge (include "dagpod.labels" . | fromYaml) .Values.metrics.labels }}
{{- $metadata := dict "name" "dagpod" "namespace" .Release.Namespace "labels" $labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {{- include "dagpod.selector" "operator" | nindent 6 }}
  podMetricsEndpoints:
    # The label `namespace` is the DAG's, not the operator's.
    - {port: metrics, honorLabels: true}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- .Files.Get "files/alert-rules.yaml" | nindent 2 }}
{{- end }}
