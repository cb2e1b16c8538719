{{/* Names are fixed, since the CLI finds the Service by name: a namespace holds one release. */}}

{{/* Takes the component's name. */}}
{{- define "dagpod.selector" -}}
app.kubernetes.io/name: dagpod
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "dagpod.labels" -}}
app.kubernetes.io/part-of: dagpod
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* For an object in the release's namespace. Takes (list $ NAME). */}}
{{- define "dagpod.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ last . }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{- include "dagpod.labels" $root | nindent 4 }}
{{- end }}

{{/* Takes (list $ TARGET). */}}
{{- define "dagpod.image" -}}
{{- $root := first . -}}
{{- $registry := required "set image.registry to where `make images REGISTRY=...` put the images" $root.Values.image.registry -}}
{{ trimSuffix "/" $registry }}/dagpod-{{ last . }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
{{- end }}

{{/* What the two Pods' specs share. Takes (list $ VALUES USER_ID). */}}
{{- define "dagpod.pod" -}}
{{- $user := last . -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ $user }}
  runAsGroup: {{ $user }}
  fsGroup: {{ $user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $field, $value := pick (index . 1) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "dagpod.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The operator's settings, as dagpod.kube.settings reads them. */}}
{{- define "dagpod.settings" -}}
{{- if has .Release.Namespace .Values.watchNamespaces }}
{{- fail (printf "watchNamespaces holds the release's own namespace %q, where a task could mount the database's password: install with --namespace dagpod-system" .Release.Namespace) }}
{{- end -}}
{{- $pull := dict "imagePullPolicy" .Values.image.pullPolicy -}}
{{- with .Values.image.pullSecrets }}{{ $_ := set $pull "imagePullSecrets" . }}{{ end -}}
{{ if .Values.tls.secretName -}}
url: https://dagpod.{{ .Release.Namespace }}.svc:8443
tlsFolder: /etc/dagpod-tls
{{- else -}}
url: http://dagpod.{{ .Release.Namespace }}.svc:8080
{{- end }}
watchNamespaces: {{ toJson .Values.watchNamespaces }}
logLevel: {{ .Values.operator.logLevel }}
logFormat: {{ .Values.operator.logFormat }}
images:
{{- range $kind := list "bash" "python" }}
  {{ $kind }}: {{ get $.Values.tasks.images $kind | default (include "dagpod.image" (list $ $kind)) | quote }}
{{- end }}
pod: {{ merge (deepCopy .Values.tasks.pod) $pull | toJson }}
maxActiveTasks: {{ ternary .Values.tasks.maxActive 0 .Values.scheduling.enabled | toJson }}
lookaheadPods: {{ toJson .Values.tasks.lookaheadPods }}
startTimeoutSeconds: {{ toJson .Values.tasks.startTimeoutSeconds }}
startGraceSeconds: {{ toJson .Values.tasks.startGraceSeconds }}
{{- $allow := deepCopy .Values.allow }}
{{- if .Values.tasks.kubernetesPodOperator }}{{ $_ := set $allow "serviceAccounts" (append $allow.serviceAccounts "dagpod-pod-operator") }}{{ end }}
allow: {{ toJson $allow }}
keep: {{ toJson .Values.keep }}
retention: {{ toJson .Values.retention }}
{{- $webhooks := list }}
{{- range .Values.alerts.webhooks }}{{ $webhooks = append $webhooks (omit . "secretName") }}{{ end }}
alerts: {{ dict "smtp" (omit .Values.alerts.smtp "secretName") "webhooks" $webhooks "uiUrl" .Values.alerts.uiUrl | toJson }}
{{- end }}
