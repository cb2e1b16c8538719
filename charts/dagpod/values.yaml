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
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  env: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

tasks:
  # In place of dagpod-bash and dagpod-python, for tasks that name no image.
  images: {bash: "", python: ""}
  # Settings for every task Pod, in the form of a Workflow's spec.pod.
  pod: {}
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

networkPolicy:
  # Lets only the operator reach Postgres, and nothing reach the operator but on its HTTP port.
  enabled: true
