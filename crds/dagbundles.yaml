# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dagbundles.dagpod.dev
spec:
  group: dagpod.dev
  scope: Namespaced
  names:
    kind: DagBundle
    plural: dagbundles
    shortNames:
    - dagb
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
    - name: Bytes
      type: integer
      jsonPath: .status.bytes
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
        description: An immutable chunk of a DAG folder. Its content is its data followed by the content of each part.
        required:
        - spec
        properties:
          spec:
            type: object
            properties:
              data:
                type: string
                maxLength: 1400000
                description: Its own bytes, in base64.
              parts:
                type: array
                maxItems: 10000
                items:
                  type: string
                  pattern: ^[0-9a-f]{64}$
                description: The digests of further DagBundles.
            description: An immutable chunk of a DAG folder. Its content is its data followed by the content of each part.
            x-kubernetes-validations:
            - rule: self == oldSelf
              message: a DagBundle cannot change, because its name is its digest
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
              digest:
                type: string
                pattern: ^[0-9a-f]{64}$
                nullable: true
                description: The digest of its content, of which its name holds the start.
              bytes:
                type: integer
                nullable: true
                description: The size of its own data.
            description: What the operator has observed. Ready says that the chunk matches its name and is in the database.
