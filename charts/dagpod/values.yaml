image:
  # Required: where `make images REGISTRY=...` put dagpod-operator, dagpod-python and dagpod-bash.
  registry: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # As [{name: ...}]. Task Pods use them too, so each watched namespace needs a Secret of that name.
  pullSecrets: []

# Where Workflows, their Pods and their Connections live. Each must exist. The release's own namespace is refused.
watchNamespaces: [default]

crds:
  # Turn this off in every release but the first on a cluster.
  install: true

operator:
  # One replica schedules; all of them serve the APIs.
  replicas: 1
  logLevel: INFO
  # json or text.
  logFormat: json
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  env: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

scheduling:
  # With false, the tasks that are running end, and no task or run starts.
  enabled: true

tasks:
  # In place of dagpod-bash and dagpod-python, for tasks that name no image.
  images: {bash: "", python: ""}
  # Settings for every task Pod, in the form of a Workflow's spec.pod.
  pod: {}
  # Gives each watched namespace the service account dagpod-pod-operator, which tasks may name, for KubernetesPodOperator.
  # It may start, delete and enter any Pod of its namespace, and so read every Secret there.
  kubernetesPodOperator: false
  # How many task instances may run at once, over all Workflows.
  maxActive: 128
  # How many Pods may be started ahead of their tasks, to wait for them. 0 turns lookahead off.
  lookaheadPods: 32
  # How long a Pod may take to be scheduled and started.
  startTimeoutSeconds: 600
  # How long its image, or a Secret or ConfigMap that it names, may be unavailable.
  startGraceSeconds: 30

# What a Workflow may ask for beyond a Pod that meets the `restricted` level and has no API token.
allow:
  # Service accounts that tasks may name. "*" stands for all.
  serviceAccounts: []
  # Leave it to each namespace's own Pod Security level to judge a task's Pod.
  unrestrictedPods: false

# How long and how many finished objects stay in Kubernetes. Their records stay in the database.
keep:
  podSeconds: 3600
  # Over all namespaces.
  pods: 200
  runSeconds: 604800
  # For each Workflow.
  runs: 20

# How long the database keeps things.
retention:
  runDays: 180
  xcomDays: 90
  logDays: 30
  # Past this the oldest logs go first. Keep it well under the size of the database's disk.
  logMebibytes: 4096
  codeDays: 30
  auditDays: 365

alerts:
  smtp:
    # With no host, no mail is sent.
    host: ""
    port: 587
    # STARTTLS, TLS or None.
    security: STARTTLS
    sender: dagpod@localhost
    user: ""
    # A Secret in the release's namespace, with the key `password`.
    secretName: ""
  # As [{name, secretName, events, namespaces}]. The Secret's key `url` says where to POST.
  webhooks: []
  # Where people reach the web UI, for links.
  uiUrl: ""

metrics:
  # Makes a PodMonitor and a PrometheusRule, which need the Prometheus Operator.
  prometheusOperator: false
  # Labels by which your Prometheus picks them.
  labels: {}

# A Postgres of your own. With no secretName, the chart runs the one under `postgres`.
externalDatabase:
  # A Secret in the release's namespace.
  secretName: ""
  # Its key that holds postgresql://USER:PASSWORD@HOST/DATABASE.
  urlKey: url
  # Its key that holds the password, if the URL does not.
  passwordKey: ""

postgres:
  # The data on the volume belongs to one major version: a new one needs a dump and a restore.
  image: docker.io/library/postgres:18
  storage:
    size: 10Gi
    # The default is the cluster's.
    className: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

tls:
  # A kubernetes.io/tls Secret for dagpod.NAMESPACE.svc, with ca.crt. Pods then reach the operator by HTTPS, on port 8443.
  secretName: ""

networkPolicy:
  # Lets only the operator reach Postgres, and nothing reach the operator but on its own ports.
  enabled: true
