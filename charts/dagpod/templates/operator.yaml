{{- $external := .Values.externalDatabase }}
apiVersion: v1
kind: ConfigMap
{{ include "dagpod.metadata" (list . "dagpod") }}
data:
  config.yaml: | {{- include "dagpod.settings" . | nindent 4 }}
---
apiVersion: v1
kind: Service
{{ include "dagpod.metadata" (list . "dagpod") }}
spec:
  selector: {{- include "dagpod.selector" "operator" | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
    {{- if .Values.tls.secretName }}
    - {name: https, port: 8443}
    {{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "dagpod.metadata" (list . "dagpod") }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels: {{- include "dagpod.selector" "operator" | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "dagpod.selector" "operator" | nindent 8 }}
        {{- include "dagpod.labels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "dagpod.settings" . | sha256sum | quote }}
        {{- with .Values.operator.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: dagpod-operator
      {{- include "dagpod.pod" (list . .Values.operator 50000) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "dagpod.selector" "operator" | nindent 14 }}
      {{- if not $external.secretName }}
      initContainers:
        - name: make-password
          image: {{ include "dagpod.image" (list . "operator") | quote }}
          {{- include "dagpod.container" . | nindent 10 }}
          command:
            - python
            - -c
            - | {{- .Files.Get "files/make_password.py" | trim | nindent 14 }}
          resources: {{ toJson .Values.operator.resources }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "dagpod.image" (list . "operator") | quote }}
          {{- include "dagpod.container" . | nindent 10 }}
          command: [python, -m, dagpod.kube]
          env:
            - name: DAGPOD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            {{- if $external.secretName }}
            - name: DAGPOD_DATABASE_URL
              valueFrom: {secretKeyRef: {name: {{ quote $external.secretName }}, key: {{ quote $external.urlKey }}}}
            {{- with $external.passwordKey }}
            - name: DAGPOD_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ quote $external.secretName }}, key: {{ quote . }}}}
            {{- end }}
            {{- else }}
            - name: DAGPOD_DATABASE_URL
              value: postgresql://dagpod@dagpod-postgres.{{ .Release.Namespace }}.svc/dagpod
            - name: DAGPOD_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: dagpod-postgres, key: password}}
            {{- end }}
            {{- with .Values.alerts.smtp.secretName }}
            - name: DAGPOD_SMTP_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: password}}
            {{- end }}
            {{- range $number, $webhook := .Values.alerts.webhooks }}
            - name: DAGPOD_WEBHOOK_{{ $number }}
              valueFrom: {secretKeyRef: {name: {{ quote $webhook.secretName }}, key: url}}
            {{- end }}
            {{- with .Values.operator.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # Ten minutes, for a migration or a database that is slow to start.
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.operator.resources }}
          volumeMounts:
            - {name: settings, mountPath: /etc/dagpod, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /etc/dagpod-tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: dagpod}}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.tls.secretName }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
{{- if gt (int .Values.operator.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "dagpod.metadata" (list . "dagpod") }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "dagpod.selector" "operator" | nindent 6 }}
{{- end }}
