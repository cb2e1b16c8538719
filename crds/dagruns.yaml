# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dagruns.dagpod.dev
spec:
  group: dagpod.dev
  scope: Namespaced
  names:
    kind: DagRun
    plural: dagruns
    shortNames:
    - dagr
    categories:
    - dagpod
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Succeeded
      type: string
      jsonPath: .status.conditions[?(@.type=="Succeeded")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
    - name: Dag
      type: string
      jsonPath: .status.dagId
    - name: Tasks
      type: string
      jsonPath: .status.progress
    - name: Logical date
      type: string
      jsonPath: .status.logicalDate
    - name: Run id
      type: string
      jsonPath: .status.runId
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Succeeded")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: One run of a Workflow.
        required:
        - spec
        properties:
          spec:
            type: object
            required:
            - workflow
            properties:
              workflow:
                type: string
                minLength: 1
                maxLength: 253
                description: The Workflow's name, or its DAG id.
              runId:
                type: string
                minLength: 1
                maxLength: 250
                nullable: true
                description: The run's id. The default is this object's name.
              logicalDate:
                type: string
                format: date-time
                nullable: true
                description: The date that the run is for. The default is when the operator first sees it.
              conf:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Values for params and dag_run.conf.
              cancel:
                type: boolean
                description: Stop the run's tasks and fail it.
            description: One run of a Workflow.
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
              state:
                type: string
                enum:
                - queued
                - running
                - success
                - failed
                nullable: true
                description: The run's state. It has none until the run is in the database.
              dagId:
                type: string
                nullable: true
                description: The DAG's id.
              runId:
                type: string
                nullable: true
                description: The run's id.
              runType:
                type: string
                enum:
                - manual
                - scheduled
                - backfill
                - asset_triggered
                - dataset_triggered
                nullable: true
                description: What started it.
              logicalDate:
                type: string
                format: date-time
                nullable: true
                description: The date that it is for.
              dataIntervalStart:
                type: string
                format: date-time
                nullable: true
                description: The start of the time that it covers.
              dataIntervalEnd:
                type: string
                format: date-time
                nullable: true
                description: The end of the time that it covers.
              startTime:
                type: string
                format: date-time
                nullable: true
                description: When it began to run, to the microsecond.
              endTime:
                type: string
                format: date-time
                nullable: true
                description: When it ended, to the microsecond.
              progress:
                type: string
                nullable: true
                description: Task instances that have ended, out of all.
              tasks:
                type: object
                additionalProperties:
                  type: integer
                description: How many task instances are in each state. `none` counts those that wait for their upstreams.
              failures:
                type: array
                maxItems: 10
                items:
                  type: object
                  required:
                  - taskId
                  - reason
                  properties:
                    taskId:
                      type: string
                      description: The task's id.
                    mapIndex:
                      type: integer
                      nullable: true
                      description: Which instance of a mapped task.
                    tryNumber:
                      type: integer
                      nullable: true
                      description: Which try.
                    reason:
                      type: string
                      description: The cause, in one word for programs.
                    message:
                      type: string
                      description: The cause, for people.
                  description: Why a task instance failed, or waits.
                description: The first few task instances whose last try failed.
              waiting:
                type: array
                maxItems: 10
                items:
                  type: object
                  required:
                  - taskId
                  - reason
                  properties:
                    taskId:
                      type: string
                      description: The task's id.
                    mapIndex:
                      type: integer
                      nullable: true
                      description: Which instance of a mapped task.
                    tryNumber:
                      type: integer
                      nullable: true
                      description: Which try.
                    reason:
                      type: string
                      description: The cause, in one word for programs.
                    message:
                      type: string
                      description: The cause, for people.
                  description: Why a task instance failed, or waits.
                description: The first few task instances that something other than an upstream holds back.
            description: What the operator has observed. Succeeded is Unknown until the run has ended.
        x-kubernetes-validations:
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.state) || (has(self.spec.workflow) ? has(oldSelf.spec.workflow)
            && self.spec.workflow == oldSelf.spec.workflow : !has(oldSelf.spec.workflow))'
          message: workflow cannot change once the DagRun has begun; make a new DagRun
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.state) || (has(self.spec.runId) ? has(oldSelf.spec.runId) &&
            self.spec.runId == oldSelf.spec.runId : !has(oldSelf.spec.runId))'
          message: runId cannot change once the DagRun has begun; make a new DagRun
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.state) || (has(self.spec.logicalDate) ? has(oldSelf.spec.logicalDate)
            && self.spec.logicalDate == oldSelf.spec.logicalDate : !has(oldSelf.spec.logicalDate))'
          message: logicalDate cannot change once the DagRun has begun; make a new DagRun
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.state) || (has(self.spec.conf) ? has(oldSelf.spec.conf) && self.spec.conf
            == oldSelf.spec.conf : !has(oldSelf.spec.conf))'
          message: conf cannot change once the DagRun has begun; make a new DagRun
