# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workflows.dagpod.dev
spec:
  group: dagpod.dev
  scope: Namespaced
  names:
    kind: Workflow
    plural: workflows
    shortNames:
    - dag
    categories:
    - dagpod
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Dag
      type: string
      jsonPath: .status.dagId
    - name: Schedule
      type: string
      jsonPath: .status.schedule
    - name: Scheduling
      type: string
      jsonPath: .status.conditions[?(@.type=="Scheduling")].reason
    - name: Last
      type: string
      jsonPath: .status.lastRunState
    - name: Next
      type: string
      jsonPath: .status.nextRunTime
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: 'One DAG: its schedule, its tasks and the settings of their Pods.'
        required:
        - spec
        properties:
          spec:
            type: object
            properties:
              dagId:
                type: string
                minLength: 1
                maxLength: 250
                nullable: true
                description: The DAG's id. The default is the Workflow's name.
              displayName:
                type: string
                nullable: true
                description: Shown in place of its id.
              description:
                type: string
                nullable: true
                description: One line about it.
              doc:
                type: string
                nullable: true
                description: Its documentation, in Markdown.
              tags:
                type: array
                items:
                  type: string
                description: Words to find it by.
              schedule:
                type: object
                properties:
                  cron:
                    type: string
                    nullable: true
                    description: A cron line, or a preset such as @daily.
                  moreCrons:
                    type: array
                    items:
                      type: string
                    description: Further cron lines whose ticks also start a run.
                  every:
                    type: object
                    properties:
                      months:
                        type: integer
                        minimum: 0
                        maximum: 1000000
                        description: Calendar months.
                      days:
                        type: integer
                        minimum: 0
                        maximum: 1000000
                        description: Days.
                      seconds:
                        type: number
                        minimum: 0
                        maximum: 10000000000
                        description: Seconds.
                    description: The time between runs.
                    nullable: true
                  once:
                    type: boolean
                    description: Run once, for the start date.
                  continuous:
                    type: boolean
                    description: Start a run whenever the last one has ended.
                  events:
                    type: array
                    items:
                      type: string
                      format: date-time
                    nullable: true
                    description: The times to run at.
                  restrictToEvents:
                    type: boolean
                    description: Give a manual run the interval of the latest event.
                  assets:
                    type: object
                    properties:
                      name:
                        type: string
                        nullable: true
                        description: The name of an asset or an alias.
                      uri:
                        type: string
                        nullable: true
                        description: The URI of an asset.
                      all:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        description: Conditions that must all be met.
                      any:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        description: Conditions of which one must be met.
                    description: Also run when assets are updated.
                    nullable: true
                  assetRunType:
                    type: string
                    enum:
                    - asset_triggered
                    - dataset_triggered
                    description: 'The type, and the prefix of the id, of a run that assets start. Default: "asset_triggered".'
                  timeZone:
                    type: string
                    description: 'The zone that cron lines are read in: an IANA name, or an offset such as +09:00. Default:
                      "UTC".'
                  startDate:
                    type: string
                    format: date-time
                    nullable: true
                    description: No run has an earlier logical date.
                  startDaysAgo:
                    type: integer
                    minimum: -100000
                    maximum: 100000
                    nullable: true
                    description: 'In place of startDate: midnight this many days before the operator first saw the Workflow.'
                  startOffsetSeconds:
                    type: number
                    minimum: 0
                    maximum: 10000000000
                    description: Added to that midnight.
                  startMoves:
                    type: boolean
                    description: The start date differs at each compile, so the first one seen is kept, and it never holds
                      the schedule.
                  endDate:
                    type: string
                    format: date-time
                    nullable: true
                    description: No run has a later logical date.
                  catchup:
                    type: boolean
                    description: Run every missed interval, not only the latest.
                  intervals:
                    type: string
                    enum:
                    - Instant
                    - Elapsed
                    description: 'Instant: a run is for its tick. Elapsed: a run is for the time since the tick before, its
                      logical date. Default: "Instant".'
                  lookback:
                    type: object
                    properties:
                      months:
                        type: integer
                        minimum: 0
                        maximum: 1000000
                        description: Calendar months.
                      days:
                        type: integer
                        minimum: 0
                        maximum: 1000000
                        description: Days.
                      seconds:
                        type: number
                        minimum: 0
                        maximum: 10000000000
                        description: Seconds.
                    description: 'With Instant: the data interval starts this long before the tick.'
                    nullable: true
                  runImmediatelySeconds:
                    type: number
                    minimum: 0
                    maximum: 10000000000
                    nullable: true
                    description: 'With Instant and no start date: the first run is for a past tick only if that is at most
                      this old.'
                  runIdFrom:
                    type: string
                    enum:
                    - RunAfter
                    - LogicalDate
                    description: 'Which time a scheduled run''s id holds. Default: "RunAfter".'
                description: When it runs.
                x-kubernetes-validations:
                - rule: '[has(self.cron), has(self.every), has(self.events), has(self.once) && self.once, has(self.continuous)
                    && self.continuous].filter(given, given).size() <= 1'
                  message: give only one of cron, every, once, continuous and events
              suspend:
                type: boolean
                description: 'Start no scheduled runs: a pause that git owns.'
              startPaused:
                type: boolean
                description: Pause it when the operator first sees it.
              maxActiveRuns:
                type: integer
                minimum: 1
                maximum: 1000000
                description: 'How many runs may run at once. Default: 16.'
              maxActiveTasks:
                type: integer
                minimum: 1
                maximum: 1000000
                description: 'How many task instances may run at once. Default: 16.'
              maxActiveTasksScope:
                type: string
                enum:
                - Dag
                - Run
                description: 'Whether maxActiveTasks counts over all runs, or in each. Default: "Dag".'
              maxConsecutiveFailures:
                type: integer
                minimum: 0
                maximum: 1000000
                description: Pause it after this many failed runs in a row. 0 never does.
              runTimeoutSeconds:
                type: number
                minimum: 0
                maximum: 10000000000
                nullable: true
                description: How long a run may take.
              deadlineSeconds:
                type: number
                minimum: 0
                maximum: 10000000000
                nullable: true
                description: Send an alert when a run has not ended this long after deadlineFrom.
              deadlineFrom:
                type: string
                enum:
                - Queued
                - LogicalDate
                description: 'When deadlineSeconds starts to count. Default: "Queued".'
              failFast:
                type: boolean
                description: Stop a run's other tasks, teardowns apart, when one fails.
              params:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    default:
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                      description: The value when conf gives none.
                    required:
                      type: boolean
                      description: It has no default, so conf must give it.
                    description:
                      type: string
                      nullable: true
                      description: What it is for.
                    rules:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: A JSON Schema that the value must meet.
                  description: A value that a run's conf can replace.
                description: Values that a run's conf can replace.
              callbacks:
                type: array
                items:
                  type: string
                  enum:
                  - success
                  - failure
                  - deadline
                  - sla_miss
                description: Callbacks in the DAG file to run in a Pod when a run ends or is late.
              airflowVersion:
                type: integer
                enum:
                - 2
                - 3
                description: 'Whose meaning templates and XCom calls have inside tasks. Default: 2.'
              defaultTimeZone:
                type: string
                description: 'The zone of a time that is given to a command without an offset. Default: "UTC".'
              code:
                type: object
                required:
                - bundle
                - file
                properties:
                  bundle:
                    type: string
                    pattern: ^[0-9a-f]{64}$
                    description: The digest of the DagBundle that holds the DAG folder.
                  file:
                    type: string
                    description: The DAG file's path in that folder.
                description: The DAG file, which python tasks import.
                nullable: true
              pod:
                type: object
                properties:
                  image:
                    type: string
                    nullable: true
                    description: The image of the task's container.
                  imagePullPolicy:
                    type: string
                    nullable: true
                    description: Always, IfNotPresent or Never.
                  imagePullSecrets:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Secrets to pull the image with.
                  resources:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Requests and limits of the task's container.
                  env:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Environment variables of the task's container, merged by name.
                  envFrom:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Secrets and ConfigMaps to take environment variables from.
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    description: Labels to add to the Pod.
                  annotations:
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    description: Annotations to add to the Pod.
                  nodeSelector:
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    description: Labels that the Pod's node must have.
                  tolerations:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Taints that the Pod tolerates.
                  affinity:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: The Pod's affinity rules.
                  priorityClassName:
                    type: string
                    nullable: true
                    description: The Pod's priority class.
                  serviceAccountName:
                    type: string
                    nullable: true
                    description: A service account whose token the Pod gets. The chart must allow it.
                  volumes:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Volumes of the Pod, merged by name.
                  volumeMounts:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Where the task's container mounts them.
                  securityContext:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: The Pod's security context.
                  containerSecurityContext:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: The security context of the task's container.
                  initContainers:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Containers that run before the task.
                  sidecars:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Containers that run beside the task, and end with it.
                description: Settings for all its Pods, over the chart's.
                nullable: true
              folderPod:
                type: object
                properties:
                  image:
                    type: string
                    nullable: true
                    description: The image of the task's container.
                  imagePullPolicy:
                    type: string
                    nullable: true
                    description: Always, IfNotPresent or Never.
                  imagePullSecrets:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Secrets to pull the image with.
                  resources:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Requests and limits of the task's container.
                  env:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Environment variables of the task's container, merged by name.
                  envFrom:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Secrets and ConfigMaps to take environment variables from.
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    description: Labels to add to the Pod.
                  annotations:
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    description: Annotations to add to the Pod.
                  nodeSelector:
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    description: Labels that the Pod's node must have.
                  tolerations:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Taints that the Pod tolerates.
                  affinity:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: The Pod's affinity rules.
                  priorityClassName:
                    type: string
                    nullable: true
                    description: The Pod's priority class.
                  serviceAccountName:
                    type: string
                    nullable: true
                    description: A service account whose token the Pod gets. The chart must allow it.
                  volumes:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Volumes of the Pod, merged by name.
                  volumeMounts:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Where the task's container mounts them.
                  securityContext:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: The Pod's security context.
                  containerSecurityContext:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: The security context of the task's container.
                  initContainers:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Containers that run before the task.
                  sidecars:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    description: Containers that run beside the task, and end with it.
                description: 'Settings between the chart''s and those in pod: the folder''s, when the DAG has its own as well.'
                nullable: true
              workspace:
                type: object
                properties:
                  size:
                    type: string
                    description: 'How much to ask for. Default: "1Gi".'
                  path:
                    type: string
                    description: 'Where each task finds it. Default: "/workspace".'
                  storageClassName:
                    type: string
                    nullable: true
                    description: The default is the cluster's.
                  accessMode:
                    type: string
                    enum:
                    - ReadWriteOnce
                    - ReadWriteMany
                    description: 'With ReadWriteOnce, the tasks that run at one time must share a node. Default: "ReadWriteOnce".'
                description: Gives each run a volume that its tasks share.
                nullable: true
              taskDefaults:
                type: object
                properties:
                  kind:
                    type: string
                    enum:
                    - bash
                    - python
                    - container
                    - empty
                    nullable: true
                    description: bash and container follow from those fields. python imports the DAG file in the Pod. empty
                      needs no Pod.
                  operator:
                    type: string
                    nullable: true
                    description: The name of the operator's class, for display.
                  owner:
                    type: string
                    description: 'Who looks after the task. Default: "airflow".'
                  triggerRule:
                    type: string
                    enum:
                    - all_success
                    - all_failed
                    - all_done
                    - all_done_min_one_success
                    - all_done_setup_success
                    - all_skipped
                    - one_success
                    - one_failed
                    - one_done
                    - none_failed
                    - none_failed_min_one_success
                    - none_skipped
                    - always
                    description: 'How its upstream tasks must end for it to run. Default: "all_success".'
                  retries:
                    type: integer
                    minimum: 0
                    maximum: 1000000
                    description: How many more tries a failure gets.
                  retryDelaySeconds:
                    type: number
                    minimum: 0
                    maximum: 10000000000
                    description: 'The wait before a retry. Default: 300.'
                  retryBackoff:
                    type: number
                    minimum: 1
                    maximum: 1000
                    description: 'Multiplies the wait at each further retry. Above 1 it also adds jitter. Default: 1.'
                  maxRetryDelaySeconds:
                    type: number
                    minimum: 0
                    maximum: 10000000000
                    description: 'The longest wait that back-off leads to. Default: 86400.'
                  timeoutSeconds:
                    type: number
                    minimum: 0
                    maximum: 10000000000
                    nullable: true
                    description: How long one try may run.
                  dependsOnPast:
                    type: boolean
                    description: Wait until this task has succeeded or been skipped in the previous run.
                  ignoreFirstDependsOnPast:
                    type: boolean
                    description: 'Do not wait if no earlier run had this task. Default: true.'
                  waitForDownstream:
                    type: boolean
                    description: Also wait for its direct downstream tasks in the previous run.
                  waitForPastBeforeSkipping:
                    type: boolean
                    description: Wait for the previous run even to be skipped.
                  pool:
                    type: string
                    minLength: 1
                    maxLength: 250
                    description: 'The Pool that it takes slots from. Default: "default_pool".'
                  poolSlots:
                    type: integer
                    minimum: 1
                    maximum: 1000000
                    description: 'How many slots it takes. Default: 1.'
                  priority:
                    type: integer
                    minimum: -2147483648
                    description: 'Of tasks that wait for the same slot, the highest goes first. Default: 1.'
                  maxActivePerDag:
                    type: integer
                    minimum: 1
                    maximum: 1000000
                    nullable: true
                    description: How many of its instances may run at once, over all runs.
                  maxActivePerRun:
                    type: integer
                    minimum: 1
                    maximum: 1000000
                    nullable: true
                    description: How many of its instances may run at once in one run.
                  startDate:
                    type: string
                    format: date-time
                    nullable: true
                    description: Runs with an earlier logical date leave this task out.
                  endDate:
                    type: string
                    format: date-time
                    nullable: true
                    description: Runs with a later logical date leave this task out.
                  params:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Values of params for this task, over the Workflow's and under a run's conf.
                  callbacks:
                    type: array
                    items:
                      type: string
                      enum:
                      - failure
                      - retry
                    description: Callbacks in the DAG file that get a Pod of their own when the task's Pod could not run them.
                  alerts:
                    type: object
                    properties:
                      email:
                        type: array
                        items:
                          type: string
                        description: Who gets it.
                      onFailure:
                        type: boolean
                        description: 'Send it when the task has failed for good. Default: true.'
                      onRetry:
                        type: boolean
                        description: 'Send it when a try has failed and another will follow. Default: true.'
                      slaSeconds:
                        type: number
                        minimum: 0
                        maximum: 10000000000
                        nullable: true
                        description: Send it when the task has not ended this long after its scheduled run became due.
                    description: Mail about this task.
                    nullable: true
                  pod:
                    type: object
                    properties:
                      image:
                        type: string
                        nullable: true
                        description: The image of the task's container.
                      imagePullPolicy:
                        type: string
                        nullable: true
                        description: Always, IfNotPresent or Never.
                      imagePullSecrets:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Secrets to pull the image with.
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Requests and limits of the task's container.
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Environment variables of the task's container, merged by name.
                      envFrom:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Secrets and ConfigMaps to take environment variables from.
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                        nullable: true
                        description: Labels to add to the Pod.
                      annotations:
                        type: object
                        additionalProperties:
                          type: string
                        nullable: true
                        description: Annotations to add to the Pod.
                      nodeSelector:
                        type: object
                        additionalProperties:
                          type: string
                        nullable: true
                        description: Labels that the Pod's node must have.
                      tolerations:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Taints that the Pod tolerates.
                      affinity:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: The Pod's affinity rules.
                      priorityClassName:
                        type: string
                        nullable: true
                        description: The Pod's priority class.
                      serviceAccountName:
                        type: string
                        nullable: true
                        description: A service account whose token the Pod gets. The chart must allow it.
                      volumes:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Volumes of the Pod, merged by name.
                      volumeMounts:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Where the task's container mounts them.
                      securityContext:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: The Pod's security context.
                      containerSecurityContext:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: The security context of the task's container.
                      initContainers:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Containers that run before the task.
                      sidecars:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Containers that run beside the task, and end with it.
                    description: Settings for this task's Pods, over the Workflow's.
                    nullable: true
                description: Settings for each task that does not give its own.
                nullable: true
              tasks:
                type: array
                maxItems: 5000
                items:
                  type: object
                  required:
                  - id
                  properties:
                    kind:
                      type: string
                      enum:
                      - bash
                      - python
                      - container
                      - empty
                      nullable: true
                      description: bash and container follow from those fields. python imports the DAG file in the Pod. empty
                        needs no Pod.
                    operator:
                      type: string
                      nullable: true
                      description: The name of the operator's class, for display.
                    owner:
                      type: string
                      description: 'Who looks after the task. Default: "airflow".'
                    triggerRule:
                      type: string
                      enum:
                      - all_success
                      - all_failed
                      - all_done
                      - all_done_min_one_success
                      - all_done_setup_success
                      - all_skipped
                      - one_success
                      - one_failed
                      - one_done
                      - none_failed
                      - none_failed_min_one_success
                      - none_skipped
                      - always
                      description: 'How its upstream tasks must end for it to run. Default: "all_success".'
                    retries:
                      type: integer
                      minimum: 0
                      maximum: 1000000
                      description: How many more tries a failure gets.
                    retryDelaySeconds:
                      type: number
                      minimum: 0
                      maximum: 10000000000
                      description: 'The wait before a retry. Default: 300.'
                    retryBackoff:
                      type: number
                      minimum: 1
                      maximum: 1000
                      description: 'Multiplies the wait at each further retry. Above 1 it also adds jitter. Default: 1.'
                    maxRetryDelaySeconds:
                      type: number
                      minimum: 0
                      maximum: 10000000000
                      description: 'The longest wait that back-off leads to. Default: 86400.'
                    timeoutSeconds:
                      type: number
                      minimum: 0
                      maximum: 10000000000
                      nullable: true
                      description: How long one try may run.
                    dependsOnPast:
                      type: boolean
                      description: Wait until this task has succeeded or been skipped in the previous run.
                    ignoreFirstDependsOnPast:
                      type: boolean
                      description: 'Do not wait if no earlier run had this task. Default: true.'
                    waitForDownstream:
                      type: boolean
                      description: Also wait for its direct downstream tasks in the previous run.
                    waitForPastBeforeSkipping:
                      type: boolean
                      description: Wait for the previous run even to be skipped.
                    pool:
                      type: string
                      minLength: 1
                      maxLength: 250
                      description: 'The Pool that it takes slots from. Default: "default_pool".'
                    poolSlots:
                      type: integer
                      minimum: 1
                      maximum: 1000000
                      description: 'How many slots it takes. Default: 1.'
                    priority:
                      type: integer
                      minimum: -2147483648
                      description: 'Of tasks that wait for the same slot, the highest goes first. Default: 1.'
                    maxActivePerDag:
                      type: integer
                      minimum: 1
                      maximum: 1000000
                      nullable: true
                      description: How many of its instances may run at once, over all runs.
                    maxActivePerRun:
                      type: integer
                      minimum: 1
                      maximum: 1000000
                      nullable: true
                      description: How many of its instances may run at once in one run.
                    startDate:
                      type: string
                      format: date-time
                      nullable: true
                      description: Runs with an earlier logical date leave this task out.
                    endDate:
                      type: string
                      format: date-time
                      nullable: true
                      description: Runs with a later logical date leave this task out.
                    params:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: Values of params for this task, over the Workflow's and under a run's conf.
                    callbacks:
                      type: array
                      items:
                        type: string
                        enum:
                        - failure
                        - retry
                      description: Callbacks in the DAG file that get a Pod of their own when the task's Pod could not run
                        them.
                    alerts:
                      type: object
                      properties:
                        email:
                          type: array
                          items:
                            type: string
                          description: Who gets it.
                        onFailure:
                          type: boolean
                          description: 'Send it when the task has failed for good. Default: true.'
                        onRetry:
                          type: boolean
                          description: 'Send it when a try has failed and another will follow. Default: true.'
                        slaSeconds:
                          type: number
                          minimum: 0
                          maximum: 10000000000
                          nullable: true
                          description: Send it when the task has not ended this long after its scheduled run became due.
                      description: Mail about this task.
                      nullable: true
                    pod:
                      type: object
                      properties:
                        image:
                          type: string
                          nullable: true
                          description: The image of the task's container.
                        imagePullPolicy:
                          type: string
                          nullable: true
                          description: Always, IfNotPresent or Never.
                        imagePullSecrets:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Secrets to pull the image with.
                        resources:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Requests and limits of the task's container.
                        env:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Environment variables of the task's container, merged by name.
                        envFrom:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Secrets and ConfigMaps to take environment variables from.
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          nullable: true
                          description: Labels to add to the Pod.
                        annotations:
                          type: object
                          additionalProperties:
                            type: string
                          nullable: true
                          description: Annotations to add to the Pod.
                        nodeSelector:
                          type: object
                          additionalProperties:
                            type: string
                          nullable: true
                          description: Labels that the Pod's node must have.
                        tolerations:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Taints that the Pod tolerates.
                        affinity:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: The Pod's affinity rules.
                        priorityClassName:
                          type: string
                          nullable: true
                          description: The Pod's priority class.
                        serviceAccountName:
                          type: string
                          nullable: true
                          description: A service account whose token the Pod gets. The chart must allow it.
                        volumes:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Volumes of the Pod, merged by name.
                        volumeMounts:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Where the task's container mounts them.
                        securityContext:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: The Pod's security context.
                        containerSecurityContext:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: The security context of the task's container.
                        initContainers:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Containers that run before the task.
                        sidecars:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Containers that run beside the task, and end with it.
                      description: Settings for this task's Pods, over the Workflow's.
                      nullable: true
                    id:
                      type: string
                      minLength: 1
                      maxLength: 250
                      description: The task id, unique in the Workflow.
                    after:
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 250
                      description: The ids of its upstream tasks.
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                      description: Text for the edge from each of those tasks.
                    bash:
                      type: object
                      required:
                      - command
                      properties:
                        command:
                          type: string
                          description: The script to run. Its last line of output is the task's XCom.
                        env:
                          type: object
                          additionalProperties:
                            type: string
                          nullable: true
                          description: Replaces the Pod's environment, or adds to it with appendEnv.
                        appendEnv:
                          type: boolean
                          description: Keep the Pod's environment beside env.
                        cwd:
                          type: string
                          nullable: true
                          description: The folder to run in. The default is a new, empty one.
                        skipExitCodes:
                          type: array
                          items:
                            type: integer
                          description: 'Exit codes that skip the task instead of failing it. Default: [99].'
                        pushOutput:
                          type: boolean
                          description: 'Keep the last line of output as an XCom. Default: true.'
                      description: What a bash task runs.
                      nullable: true
                    container:
                      type: object
                      required:
                      - image
                      properties:
                        image:
                          type: string
                          description: The image to run.
                        command:
                          type: array
                          items:
                            type: string
                          nullable: true
                          description: Replaces the image's entry point.
                        args:
                          type: array
                          items:
                            type: string
                          nullable: true
                          description: Arguments to the entry point.
                        env:
                          type: object
                          additionalProperties:
                            type: string
                          description: Environment variables.
                        skipExitCodes:
                          type: array
                          items:
                            type: integer
                          description: Exit codes that skip the task instead of failing it.
                      description: What a container task runs.
                      nullable: true
                    group:
                      type: string
                      minLength: 1
                      maxLength: 250
                      nullable: true
                      description: The innermost group that holds it.
                    expand:
                      type: object
                      properties:
                        count:
                          type: integer
                          minimum: 0
                          maximum: 1000000
                          nullable: true
                          description: A number known when the DAG was compiled.
                        task:
                          type: string
                          minLength: 1
                          maxLength: 250
                          nullable: true
                          description: The length of what this task returned or, if it is mapped, the number of its instances
                            that returned a value.
                        product:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Every combination.
                        sum:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: One after the other.
                        min:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Side by side, as far as the shortest.
                        max:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Side by side, as far as the longest.
                      description: Makes it a mapped task.
                      nullable: true
                    role:
                      type: string
                      enum:
                      - setup
                      - teardown
                      nullable: true
                      description: A teardown runs once its setups have succeeded, and does not count towards the run's state.
                    setups:
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 250
                      description: Setup tasks further upstream, which must succeed whatever its trigger rule.
                    failsRun:
                      type: boolean
                      description: Count this teardown towards the run's state.
                    outlets:
                      type: array
                      items:
                        type: object
                        required:
                        - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 1500
                            description: What schedules call it.
                          uri:
                            type: string
                            maxLength: 1500
                            nullable: true
                            description: Where it is. The default is its name.
                        description: Data that a task updates when it succeeds.
                      description: The assets that it updates.
                    clears:
                      type: object
                      required:
                      - dag
                      - task
                      properties:
                        dag:
                          type: string
                          minLength: 1
                          maxLength: 250
                          description: The other DAG's id.
                        task:
                          type: string
                          minLength: 1
                          maxLength: 250
                          description: The task's id.
                        logicalDate:
                          type: string
                          format: date-time
                          nullable: true
                          description: The logical date of that run. The default is this run's.
                        offsetSeconds:
                          type: integer
                          description: Added to this run's logical date, unless logicalDate is set.
                        depth:
                          type: integer
                          minimum: 1
                          maximum: 1000000
                          description: 'How many such steps one clearing may take, from this one on. Default: 10.'
                      description: Clearing this task also clears that one, and those below it.
                      nullable: true
                    displayName:
                      type: string
                      nullable: true
                      description: Shown in place of its id.
                    doc:
                      type: string
                      nullable: true
                      description: Its documentation, in Markdown.
                  description: One step of a Workflow.
                  x-kubernetes-validations:
                  - rule: '!(has(self.bash) && has(self.container))'
                    message: a task cannot have both bash and container
                description: Its tasks.
              groups:
                type: array
                maxItems: 5000
                items:
                  type: object
                  required:
                  - id
                  properties:
                    id:
                      type: string
                      minLength: 1
                      maxLength: 250
                      description: The group's full id.
                    parent:
                      type: string
                      minLength: 1
                      maxLength: 250
                      nullable: true
                      description: The group that holds it.
                    label:
                      type: string
                      nullable: true
                      description: Shown in place of its id.
                    tooltip:
                      type: string
                      nullable: true
                      description: A few words about it.
                    expand:
                      type: object
                      properties:
                        count:
                          type: integer
                          minimum: 0
                          maximum: 1000000
                          nullable: true
                          description: A number known when the DAG was compiled.
                        task:
                          type: string
                          minLength: 1
                          maxLength: 250
                          nullable: true
                          description: The length of what this task returned or, if it is mapped, the number of its instances
                            that returned a value.
                        product:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Every combination.
                        sum:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: One after the other.
                        min:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Side by side, as far as the shortest.
                        max:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          description: Side by side, as far as the longest.
                      description: Maps every task in it. Each index then depends only on the same index of tasks in the group.
                      nullable: true
                  description: Tasks that are shown, and may be mapped, together.
                description: Its task groups.
              graph:
                type: string
                pattern: ^[0-9a-f]{64}$
                nullable: true
                description: 'For a large DAG: a DagBundle with gzipped JSON of further fields of this spec, such as tasks
                  and groups.'
            description: 'One DAG: its schedule, its tasks and the settings of their Pods.'
          status:
            type: object
            properties:
              observedGeneration:
                type: integer
                nullable: true
                description: The generation of the spec that this describes.
              conditions:
                type: array
                items:
                  type: object
                  required:
                  - type
                  - status
                  - reason
                  properties:
                    type:
                      type: string
                      description: The aspect, such as Ready.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds. Unknown stands for not yet.
                    reason:
                      type: string
                      description: The cause, in one word for programs.
                    message:
                      type: string
                      description: The cause, for people.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      nullable: true
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      nullable: true
                      description: The generation of the spec that this describes.
                  description: One aspect of an object's state.
                description: Its state, with reasons.
              dagId:
                type: string
                nullable: true
                description: The DAG's id.
              schedule:
                type: string
                nullable: true
                description: Its schedule in a few words.
              tasks:
                type: integer
                nullable: true
                description: How many tasks it has.
              nextRunTime:
                type: string
                format: date-time
                nullable: true
                description: When the next scheduled run is due.
              lastScheduledDate:
                type: string
                format: date-time
                nullable: true
                description: The logical date of the latest scheduled run. It shows when a restored database is behind.
              activeRuns:
                type: integer
                nullable: true
                description: How many runs have not ended.
              lastRunId:
                type: string
                nullable: true
                description: The id of the latest run.
              lastRunState:
                type: string
                enum:
                - queued
                - running
                - success
                - failed
                nullable: true
                description: The state of the latest run.
            description: What the operator has observed. Ready says whether it can run, and Scheduling whether its schedule
              is on.
