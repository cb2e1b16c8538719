# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.dagpod.dev
spec:
  group: dagpod.dev
  scope: Namespaced
  names:
    kind: Pool
    plural: pools
    shortNames:
    - dagp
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
    - name: Slots
      type: integer
      jsonPath: .spec.slots
    - name: Used
      type: integer
      jsonPath: .status.used
    - name: Waiting
      type: integer
      jsonPath: .status.waiting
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
        description: A number of slots that the tasks of one namespace share.
        required:
        - spec
        properties:
          spec:
            type: object
            required:
            - slots
            properties:
              name:
                type: string
                minLength: 1
                maxLength: 250
                nullable: true
                description: What tasks call it. The default is this object's name.
              slots:
                type: integer
                minimum: -1
                maximum: 1000000
                description: How many there are. -1 is no limit.
              description:
                type: string
                nullable: true
                description: What it protects.
            description: A number of slots that the tasks of one namespace share.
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
              used:
                type: integer
                nullable: true
                description: Slots that tasks hold.
              waiting:
                type: integer
                nullable: true
                description: Task instances that are ready to take one.
            description: What the operator has observed.
