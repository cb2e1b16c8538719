# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dagsources.dagpod.dev
spec:
  group: dagpod.dev
  scope: Namespaced
  names:
    kind: DagSource
    plural: dagsources
    shortNames:
    - dagsrc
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
    - name: Workflows
      type: integer
      jsonPath: .status.workflows
    - name: Errors
      type: integer
      jsonPath: .status.errorCount
    - name: Commit
      type: string
      jsonPath: .status.commit
    - name: Url
      type: string
      jsonPath: .spec.url
      priority: 1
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
        description: A folder of DAG files in a git repository, which the operator keeps in force as Workflows.
        required:
        - spec
        properties:
          spec:
            type: object
            required:
            - url
            properties:
              url:
                type: string
                maxLength: 2000
                description: 'The repository: https://, http://, ssh://, git:// or user@host:path. A password or token goes
                  in secretRef.'
              ref:
                type: string
                pattern: ^[^-+\x00-\x20\x7f~^:?*\[\\][^\x00-\x20\x7f~^:?*\[\\]*$
                maxLength: 255
                description: 'A branch, a tag or a whole commit id. HEAD is the repository''s default branch. Default: "HEAD".'
              path:
                type: string
                pattern: ^[^\x00-\x1f]*$
                maxLength: 1000
                description: 'The DAG folder in the repository. Default: ".".'
              interval:
                type: string
                pattern: ^([1-9][0-9]{0,5}[hms])([0-9]{1,6}[ms]){0,2}$
                description: 'How often to look for a new commit, such as 30s or 5m. Default: "1m".'
              secretRef:
                type: object
                required:
                - name
                properties:
                  name:
                    type: string
                    minLength: 1
                    maxLength: 253
                    description: Its name.
                description: 'Credentials: username and password, or ssh-privatekey and known_hosts; ca.crt for a private
                  authority.'
                nullable: true
              image:
                type: string
                minLength: 1
                nullable: true
                description: The image in which the files are compiled and their tasks run, in place of the one in dagpod.toml.
              startPaused:
                type: boolean
                description: Pause each Workflow when the operator first sees it.
            description: A folder of DAG files in a git repository, which the operator keeps in force as Workflows.
            x-kubernetes-validations:
            - rule: self.url.matches(r'^(((https?|git)://|ssh://([A-Za-z0-9_][-A-Za-z0-9_.+]*@)?)([A-Za-z0-9][-A-Za-z0-9_.]*|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?/[^\x00-\x1f\x7f?#]*|([A-Za-z0-9_][-A-Za-z0-9_.+]*@)([A-Za-z0-9][-A-Za-z0-9_.]*|\[[0-9A-Fa-f:.]+\]):[A-Za-z0-9_./~][^\x00-\x1f\x7f?#]*)$')
              message: url must be https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or git://HOST/PATH. A password,
                a token or an https user name goes in the Secret that secretRef names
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
              commit:
                type: string
                nullable: true
                description: The commit in force. A file that fails in it keeps its last good version.
              workflows:
                type: integer
                nullable: true
                description: How many Workflows it has.
              errorCount:
                type: integer
                nullable: true
                description: How many errors its files have.
              errors:
                type: array
                maxItems: 50
                items:
                  type: object
                  required:
                  - file
                  - message
                  properties:
                    file:
                      type: string
                      description: Its path in the DAG folder.
                    line:
                      type: integer
                      nullable: true
                      description: The line at fault.
                    message:
                      type: string
                      description: The cause.
                  description: Why a file's latest version is not in force.
                description: The first of them. The table import_error has them all.
              pruneToken:
                type: string
                nullable: true
                description: 'While a prune waits: the value of the annotation dagpod.dev/prune that confirms it.'
              lastRequest:
                type: string
                nullable: true
                description: The value of the annotation dagpod.dev/sync that this status answers.
            description: What the operator has observed. Ready says that all of the latest commit is in force.
