{{- if not .Values.externalDatabase.secretName }}
# The operator's init container fills this in. Like the volume, it outlives the release.
apiVersion: v1
kind: Secret
{{ include "dagpod.metadata" (list . "dagpod-postgres") }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false
---
apiVersion: v1
kind: ConfigMap
{{ include "dagpod.metadata" (list . "dagpod-postgres") }}
data:
  # A port-forward arrives on loopback, which the image would trust. The socket needs a shell in the Pod.
  pg_hba.conf: |
    local all all trust
    host all all all scram-sha-256
  # The image sets the password only on an empty volume. This makes it follow the Secret at every start.
  set-password.sql: |
    \getenv password POSTGRES_PASSWORD
    ALTER ROLE dagpod PASSWORD :'password';
---
apiVersion: v1
kind: Service
{{ include "dagpod.metadata" (list . "dagpod-postgres") }}
spec:
  selector: {{- include "dagpod.selector" "postgres" | nindent 4 }}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "dagpod.metadata" (list . "dagpod-postgres") }}
spec:
  serviceName: dagpod-postgres
  replicas: 1
  # With the default, a Pod that never became ready is not replaced when its values are corrected.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "dagpod.selector" "postgres" | nindent 6 }}
  template:
    metadata:
      # No version here: upgrading dagpod does not restart its database.
      labels: {{- include "dagpod.selector" "postgres" | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "dagpod.pod" (list . .Values.postgres 999) | nindent 6 }}
      containers:
        - name: postgres
          image: {{ quote .Values.postgres.image }}
          {{- include "dagpod.container" . | nindent 10 }}
          args: [-c, hba_file=/etc/dagpod/pg_hba.conf]
          env:
            - {name: PGDATA, value: /data/postgres}
            - {name: PGUSER, value: dagpod}
            - {name: POSTGRES_USER, value: dagpod}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: dagpod-postgres, key: password}}
          ports:
            - {name: postgres, containerPort: 5432}
          startupProbe:
            exec:
              command: [sh, -c, pg_isready -h 127.0.0.1 && psql -v ON_ERROR_STOP=1 -f /etc/dagpod/set-password.sql]
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 900
          readinessProbe:
            exec: {command: [pg_isready, -h, 127.0.0.1]}
            periodSeconds: 10
            timeoutSeconds: 10
          resources: {{ toJson .Values.postgres.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: settings, mountPath: /etc/dagpod, readOnly: true}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - {name: settings, configMap: {name: dagpod-postgres}}
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory}}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgres.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.postgres.storage.size }}}
{{- end }}
