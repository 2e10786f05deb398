apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: varstacks.varsmith.dev
spec:
  group: varsmith.dev
  scope: Namespaced
  names:
    kind: VarStack
    plural: varstacks
    singular: varstack
    categories:
      - varsmith
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].reason
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Digest
          type: string
          jsonPath: .status.digest
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: One module, its values, and where they go.
          properties:
            spec:
              description: One module, its values, and where they go.
              type: object
              properties:
                layers:
                  description: Layers to take by name, weakest first.
                  type: array
                  items:
                    type: string
                owner:
                  description: 'The name on claims and history. It starts with NAMESPACE/. Default: NAMESPACE/STACK.'
                  type: string
                  pattern: ^[-\w./@:]{1,200}$
                pin:
                  description: Hold the values of the version with this digest.
                  type: string
                  pattern: ^[0-9a-f]{7,64}$
                suspend:
                  description: Deliver nothing until this is unset. The targets keep what they have.
                  type: boolean
                deletionPolicy:
                  description: 'Whether the variables stay or go when the stack or a target is removed. Default: "retain".'
                  enum:
                    - delete
                    - retain
                  type: string
                vars:
                  description: Variables, each with one of value, valueFrom and computed.
                  type: array
                  items:
                    description: One variable's value.
                    type: object
                    required:
                      - name
                    oneOf:
                      - required:
                          - value
                      - required:
                          - valueFrom
                      - required:
                          - computed
                    properties:
                      name:
                        description: The variable's name in the module.
                        type: string
                        pattern: ^[^\s=]+$
                      value:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Any value, null included.
                      valueFrom:
                        description: One value that is kept somewhere else.
                        type: object
                        oneOf:
                          - required:
                              - env
                          - required:
                              - file
                          - required:
                              - configMapKeyRef
                          - required:
                              - secretKeyRef
                          - required:
                              - source
                        properties:
                          env:
                            type: string
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapKeyRef:
                            description: One key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          secretKeyRef:
                            description: One key of a Secret. Its text is sensitive.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          source:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: Any source, with the fields of an entry of varsFrom.
                          key:
                            description: 'A key of the source, or a path into one. Default: the whole.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                      computed:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: 'A template: every string in it may hold ${...}.'
                      description:
                        description: Shown in targets that have descriptions, in place of the module's.
                        type: string
                      sensitive:
                        description: Keep the value out of statuses and logs, and seal it in history. One that is written
                          inline can still be read here.
                        type: boolean
                      override:
                        description: Beat this layer's or stack's varsFrom.
                        type: boolean
                      merge:
                        description: Merge maps into the weaker value, at any depth.
                        type: boolean
                      final:
                        description: Make any stronger, different value an error.
                        type: boolean
                values:
                  description: 'Plain values by name: short for `vars` entries with no flags.'
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                computed:
                  description: Templates by name, computed for each stack.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                locals:
                  description: Templates by name, for other templates to read. Never delivered.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                varsFrom:
                  description: Sources of values. A later one beats an earlier one.
                  type: array
                  items:
                    type: object
                    required:
                      - kind
                    properties:
                      kind:
                        type: string
                        enum:
                          - File
                          - ConfigMap
                          - Secret
                          - Sops
                          - Vault
                          - AwsSecret
                          - AwsParameters
                          - GcpSecret
                          - AzureSecret
                          - Command
                          - Outputs
                          - Plugin
                          - configMap
                          - secret
                        description: |-
                          File: For the command line only: the operator lends no files or environment, and refuses it.
                          ConfigMap: A ConfigMap of the stack's namespace, or for a ClusterVarLayer a shared one of the operator's.
                          Secret: The same for a Secret. Its values are sensitive.
                          Sops: For the command line only: the operator lends no files or environment, and refuses it.
                          Vault: A KV secret in Vault or OpenBao.
                          AwsSecret: A secret in AWS Secrets Manager.
                          AwsParameters: One parameter of AWS Systems Manager, or all below a path.
                          GcpSecret: A secret in Google Cloud's Secret Manager.
                          AzureSecret: A secret in Azure Key Vault.
                          Command: What a program prints. The operator refuses it.
                          Outputs: The outputs of one of stack, module and workspace.
                          Plugin: A source that an installed package adds.
                      use:
                        description: 'Plugin: The plug-in''s name. An operator''s allowedPlugins must list it.'
                        type: string
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                      with:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: 'Plugin: The plug-in''s own settings, which its documentation lists.'
                      varsKeys:
                        type: array
                        items:
                          type: string
                        description: 'The keys to take, each "key", "key:variable" or "key.path:variable". Default: all.'
                      optional:
                        description: Carry on if it does not exist. Any other failure to read it is still an error.
                        type: boolean
                      sensitive:
                        type: boolean
                        description: |-
                          File, ConfigMap, Secret, Sops, Vault, AwsSecret, AwsParameters, GcpSecret, AzureSecret, Outputs, Plugin: Treat every value as sensitive.
                          Command: Treat every value as sensitive. Default: true.
                      merge:
                        description: Merge maps into the weaker value, at any depth.
                        type: boolean
                      stack:
                        description: 'Outputs: A stack of this namespace with a job target. This one waits for it.'
                        type: string
                        pattern: ^.+$|[$%]\{
                      mock:
                        description: 'Outputs: Stand-ins for that stack''s outputs, for `varsmith check`. The operator delivers
                          none.'
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                      module:
                        type: string
                        description: 'Outputs: For the command line only: the operator lends no files or environment, and
                          refuses it.'
                      workspace:
                        description: 'Outputs: An HCP Terraform or Terraform Enterprise workspace.'
                        type: object
                        required:
                          - organization
                          - name
                        properties:
                          organization:
                            description: The organization.
                            type: string
                          name:
                            description: The workspace's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      command:
                        description: 'Command: The program and its arguments. No shell.'
                        type: array
                        items:
                          type: string
                          pattern: ^[^\x00]*$|[$%]\{
                      format:
                        description: 'Command: How its output gives keys. Default: "json".'
                        enum:
                          - env
                          - json
                          - tfvars
                          - yaml
                        type: string
                      timeout:
                        description: 'Command: How long it may take, such as 30s or 2m. Default: "60s".'
                        type: string
                        pattern: ^[1-9][0-9]{0,3}[sm]?$|[$%]\{
                      vault:
                        description: 'AzureSecret: The vault''s name, or its URL.'
                        type: string
                        pattern: ^[^\s@]+$|[$%]\{
                      name:
                        type: string
                        description: |-
                          ConfigMap, Secret: The object's name.
                          AwsSecret, AwsParameters: A name or an ARN.
                          GcpSecret: The secret's own name.
                          AzureSecret: The secret's name.
                      version:
                        x-kubernetes-int-or-string: true
                        description: |-
                          Vault: The secret's version, in KV version 2. Default: the latest.
                          AwsSecret: A version's id or stage. Default: AWSCURRENT.
                          GcpSecret: A version's number or alias. Default: "latest".
                          AzureSecret: A version's id. Default: the latest.
                      credentialsFrom:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                        description: |-
                          AwsSecret, AwsParameters: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The operator needs one.
                          GcpSecret: A Secret with GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. The operator needs one.
                          AzureSecret: A Secret with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. The operator needs one.
                      project:
                        description: 'GcpSecret: The project''s id or number.'
                        type: string
                        pattern: ^[a-z0-9][-a-z0-9.:]{0,127}$|[$%]\{
                      location:
                        description: 'GcpSecret: The location of a regional secret.'
                        type: string
                        pattern: ^[a-z][-a-z0-9]{0,62}$|[$%]\{
                      path:
                        type: string
                        description: |-
                          File, Sops: For the command line only: the operator lends no files or environment, and refuses it.
                          Vault: The secret's path, without the mount and without data/.
                          AwsParameters: In place of name: all below this /path.
                      region:
                        description: 'AwsSecret, AwsParameters: The region. Default: the ARN''s, else the login''s.'
                        type: string
                        pattern: ^[a-z0-9]+(-[a-z0-9]+)+$|[$%]\{
                      roleArn:
                        description: 'AwsSecret, AwsParameters: The ARN of a role to assume for the read.'
                        type: string
                        pattern: ^arn:[-a-z]+:iam::[0-9]{12}:role/[-\w+=,.@/]+$|[$%]\{
                      mount:
                        description: 'Vault: Where the KV engine is mounted. A Vault namespace can lead it. Default: "secret".'
                        type: string
                      address:
                        description: 'Vault: A host name or a URL. Plain http is for loopback only.'
                        type: string
                      tokenFrom:
                        description: 'Vault: Where the service''s token is. In a cluster, use secretKeyRef.'
                        type: object
                        oneOf:
                          - required:
                              - env
                          - required:
                              - file
                          - required:
                              - configMapKeyRef
                          - required:
                              - secretKeyRef
                          - required:
                              - source
                        properties:
                          env:
                            type: string
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapKeyRef:
                            description: One key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          secretKeyRef:
                            description: One key of a Secret. Its text is sensitive.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          source:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: Any source, with the fields of an entry of varsFrom.
                          key:
                            description: 'A key of the source, or a path into one. Default: the whole.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                    x-kubernetes-validations:
                      - rule: self.kind != 'File' || has(self.path)
                        message: a File source needs path
                      - rule: self.kind != 'ConfigMap' || has(self.name)
                        message: a ConfigMap source needs name
                      - rule: self.kind != 'Secret' || has(self.name)
                        message: a Secret source needs name
                      - rule: self.kind != 'Sops' || has(self.path)
                        message: a Sops source needs path
                      - rule: self.kind != 'Vault' || has(self.path)
                        message: a Vault source needs path
                      - rule: self.kind != 'AwsSecret' || has(self.name)
                        message: a AwsSecret source needs name
                      - rule: self.kind != 'GcpSecret' || has(self.project)
                        message: a GcpSecret source needs project
                      - rule: self.kind != 'GcpSecret' || has(self.name)
                        message: a GcpSecret source needs name
                      - rule: self.kind != 'AzureSecret' || has(self.vault)
                        message: a AzureSecret source needs vault
                      - rule: self.kind != 'AzureSecret' || has(self.name)
                        message: a AzureSecret source needs name
                      - rule: self.kind != 'Command' || has(self.command)
                        message: a Command source needs command
                      - rule: self.kind != 'Plugin' || has(self.use)
                        message: a Plugin source needs use
                precedence:
                  description: 'Whether varsFrom or the inline values win here. Default: "varsFrom".'
                  enum:
                    - vars
                    - varsFrom
                  type: string
                variables:
                  description: The environment of every task. TF_VAR_ keeps its prefix.
                  type: array
                  items:
                    description: 'As in a container: a later envFrom beats an earlier one, and env beats them all.'
                    type: object
                    properties:
                      env:
                        description: Environment variables. They beat envFrom.
                        type: array
                        items:
                          description: One environment variable.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The environment variable's name.
                              type: string
                              pattern: ^[ -<>-~]+$
                            value:
                              description: 'Taken as it stands: $(NAME) is not expanded.'
                              type: string
                              pattern: ^[^\x00]*$
                            valueFrom:
                              description: One value that is kept somewhere else.
                              type: object
                              oneOf:
                                - required:
                                    - env
                                - required:
                                    - file
                                - required:
                                    - configMapKeyRef
                                - required:
                                    - secretKeyRef
                                - required:
                                    - source
                              properties:
                                env:
                                  type: string
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                file:
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                  type: string
                                  pattern: ^[^\x00]+$|[$%]\{
                                configMapKeyRef:
                                  description: One key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretKeyRef:
                                  description: One key of a Secret. Its text is sensitive.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                source:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: Any source, with the fields of an entry of varsFrom.
                                key:
                                  description: 'A key of the source, or a path into one. Default: the whole.'
                                  type: string
                                  pattern: ^.+$|[$%]\{
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            computed:
                              type: string
                              description: A template, which may hold ${...}.
                            sensitive:
                              description: Never print or store the value in the clear.
                              type: boolean
                      envFrom:
                        description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                        type: array
                        items:
                          description: Every key of a ConfigMap or Secret.
                          type: object
                          oneOf:
                            - required:
                                - configMapRef
                            - required:
                                - secretRef
                          properties:
                            configMapRef:
                              description: Every key of a ConfigMap.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            secretRef:
                              description: Every key of a Secret. Their texts are sensitive.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            prefix:
                              description: Put before each key.
                              type: string
                              pattern: ^[ -<>-~]*$
                            optional:
                              description: Carry on if it does not exist. Any other failure to read it is still an error.
                              type: boolean
                dependsOn:
                  description: A new version waits until these stacks are Ready on the same inputs. Each entry is a stack's
                    name, or a map with `stack` (a name) or `selector` (a label selector), and `soak` (how long they must
                    have been Ready, such as 10m).
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                credentials:
                  description: A Secret whose keys become the environment of every task, but of no version or target.
                  type: array
                  items:
                    description: A Secret whose keys become the environment of every task, but of no version or target.
                    type: object
                    required:
                      - secretNameRef
                    properties:
                      secretNameRef:
                        description: The Secret to take.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                          key:
                            type: string
                            description: Take only this key.
                taskOptions:
                  description: Settings for some of the tasks.
                  type: array
                  items:
                    description: Settings for some of the tasks.
                    type: object
                    required:
                      - for
                    properties:
                      for:
                        description: 'The tasks that this entry is for: *, setup, or [pre|post]init|plan|apply, with -delete
                          for destroy.'
                        type: array
                        items:
                          description: '*, setup, or [pre|post]init|plan|apply, with -delete for destroy.'
                          type: string
                          pattern: ^(\*|(setup|(pre|post)?(init|plan|apply))(-delete)?)$
                      script:
                        description: 'Replaces the task''s default command. It runs under sh unless it starts with #!.'
                        type: object
                        oneOf:
                          - required:
                              - inline
                          - required:
                              - path
                          - required:
                              - configMapSelector
                        properties:
                          inline:
                            type: string
                            description: The script itself.
                          path:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapSelector:
                            description: The key of a ConfigMap that holds the script.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      env:
                        description: Environment variables. They beat envFrom.
                        type: array
                        items:
                          description: One environment variable.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The environment variable's name.
                              type: string
                              pattern: ^[ -<>-~]+$
                            value:
                              description: 'Taken as it stands: $(NAME) is not expanded.'
                              type: string
                              pattern: ^[^\x00]*$
                            valueFrom:
                              description: One value that is kept somewhere else.
                              type: object
                              oneOf:
                                - required:
                                    - env
                                - required:
                                    - file
                                - required:
                                    - configMapKeyRef
                                - required:
                                    - secretKeyRef
                                - required:
                                    - source
                              properties:
                                env:
                                  type: string
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                file:
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                  type: string
                                  pattern: ^[^\x00]+$|[$%]\{
                                configMapKeyRef:
                                  description: One key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretKeyRef:
                                  description: One key of a Secret. Its text is sensitive.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                source:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: Any source, with the fields of an entry of varsFrom.
                                key:
                                  description: 'A key of the source, or a path into one. Default: the whole.'
                                  type: string
                                  pattern: ^.+$|[$%]\{
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            computed:
                              type: string
                              description: A template, which may hold ${...}.
                            sensitive:
                              description: Never print or store the value in the clear.
                              type: boolean
                      envFrom:
                        description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                        type: array
                        items:
                          description: Every key of a ConfigMap or Secret.
                          type: object
                          oneOf:
                            - required:
                                - configMapRef
                            - required:
                                - secretRef
                          properties:
                            configMapRef:
                              description: Every key of a ConfigMap.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            secretRef:
                              description: Every key of a Secret. Their texts are sensitive.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            prefix:
                              description: Put before each key.
                              type: string
                              pattern: ^[ -<>-~]*$
                            optional:
                              description: Carry on if it does not exist. Any other failure to read it is still an error.
                              type: boolean
                policy:
                  description: What may be touched in a workspace, variable set or Secret. Each field is inherited on its
                    own.
                  type: object
                  properties:
                    onDriftStrategy:
                      enum:
                        - ignore
                        - reconcile
                        - tolerate
                      type: string
                      description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore: keep
                        edits.'
                    include:
                      type: array
                      items:
                        type: string
                      description: Globs. Touch only names that match one.
                    exclude:
                      type: array
                      items:
                        type: string
                      description: Globs. Never touch names that match one.
                    prune:
                      type: boolean
                      description: 'false: release a variable instead of deleting it.'
                    adopt:
                      type: boolean
                      description: Allow overwriting or deleting a sensitive variable that is nobody's.
                  x-kubernetes-map-type: atomic
                module:
                  description: The module whose variables these are.
                  type: object
                  oneOf:
                    - required:
                        - path
                    - required:
                        - git
                    - required:
                        - configMap
                  properties:
                    path:
                      description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                      type: string
                      pattern: ^[^\x00]+$|[$%]\{
                    git:
                      description: A module in a git repository.
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          description: The repository's URL, with no password in it.
                          type: string
                          pattern: ^[^\s-]\S*$|[$%]\{
                        ref:
                          description: 'A branch, tag or commit. Default: "HEAD".'
                          type: string
                          pattern: ^[^\s:+*-][^\s:*]*$|[$%]\{
                        path:
                          description: 'The module''s folder in the repository. Default: ".".'
                          type: string
                          pattern: ^[^\x00]*$|[$%]\{
                        secretRef:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The object's name.
                              type: string
                              pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          description: 'A Secret: username and password, or identity and known_hosts.'
                    configMap:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: The object's name.
                          type: string
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                      description: A ConfigMap with a key for each file.
                  x-kubernetes-map-type: atomic
                targets:
                  description: Where the values go. Each entry has one kind of target.
                  type: array
                  items:
                    type: object
                    oneOf:
                      - required:
                          - file
                      - required:
                          - workspace
                      - required:
                          - variableSet
                      - required:
                          - coder
                      - required:
                          - secret
                      - required:
                          - job
                      - required:
                          - plugin
                    properties:
                      file:
                        description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                        type: object
                        required:
                          - path
                        properties:
                          path:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]*\.tfvars(\.json)?$|[$%]\{
                      workspace:
                        description: An HCP Terraform or Terraform Enterprise workspace. Defaults come from the module's backend
                          block.
                        type: object
                        properties:
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          name:
                            description: The workspace's name.
                            type: string
                            pattern: ^[-A-Za-z0-9_]([-A-Za-z0-9_.]{0,251}[-A-Za-z0-9_])?$|[$%]\{
                          run:
                            description: 'The run to start after a change. Default: "none".'
                            enum:
                              - apply
                              - none
                              - plan
                            type: string
                          timeout:
                            description: 'Seconds that a command waits for the run to end. Default: 3600.'
                            type: integer
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      variableSet:
                        description: An HCP Terraform or Terraform Enterprise variable set, created if need be.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The set's name.
                            type: string
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          workspaces:
                            description: Names of workspaces to attach it to.
                            type: array
                            items:
                              type: string
                          projects:
                            description: Names of projects to attach it to.
                            type: array
                            items:
                              type: string
                          global:
                            type: boolean
                            description: Apply it to every workspace.
                          priority:
                            type: boolean
                            description: Let it beat workspace variables and -var.
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      coder:
                        description: A Coder template, created if need be.
                        type: object
                        required:
                          - template
                        properties:
                          template:
                            description: The template's name.
                            type: string
                            pattern: ^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$|[$%]\{
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          name:
                            type: string
                            description: 'The version''s name. Default: varsmith- and the start of its digest.'
                          message:
                            description: The version's message.
                            type: string
                            pattern: ^[^\x00]*$|[$%]\{
                          tags:
                            type: object
                            additionalProperties:
                              type: string
                            description: 'Provisioner tags. Default: those of the active version.'
                          activate:
                            description: 'Make each new version the active one. Default: true.'
                            type: boolean
                          timeout:
                            description: 'Seconds to wait for the version''s import to end. Default: 600.'
                            type: integer
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      secret:
                        description: A Kubernetes Secret in the stack's namespace.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          format:
                            description: 'keys: a key a variable. env: for envFrom. tfvars: one JSON var file. Default: "keys".'
                            enum:
                              - env
                              - keys
                              - tfvars
                            type: string
                          key:
                            description: 'The key of the tfvars format''s file. Default: "terraform.tfvars.json".'
                            type: string
                            pattern: ^[-._a-zA-Z0-9]+$|[$%]\{
                          notify:
                            description: A tofu-controller or GalleyBytes resource to nudge after a change.
                            type: array
                            items:
                              description: A tofu-controller or GalleyBytes resource to nudge after a change.
                              type: object
                              required:
                                - apiVersion
                                - name
                              properties:
                                apiVersion:
                                  description: infra.contrib.fluxcd.io/... or tf.galleybytes.com/...
                                  type: string
                                  pattern: ^(infra\.contrib\.fluxcd\.io|tf\.galleybytes\.com)/\w+$|[$%]\{
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                kind:
                                  description: 'The resource''s kind. Default: "Terraform".'
                                  enum:
                                    - Terraform
                                  type: string
                                wait:
                                  description: The stack is Ready only when this tofu-controller resource is, on the new values.
                                  type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      job:
                        description: A Kubernetes Job that runs the stack's tasks, once a version.
                        type: object
                        properties:
                          image:
                            description: 'Needs the engine and sh, and git for a git module. Default: "ghcr.io/opentofu/opentofu:1.11.5".'
                            type: string
                          engine:
                            description: 'The program in the image. Default: "tofu".'
                            enum:
                              - terraform
                              - tofu
                            type: string
                          serviceAccountName:
                            description: The pod's account, which needs rights to the state.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          approve:
                            description: auto, or the digest of the version to apply. Unset, Jobs only plan.
                            type: string
                            pattern: ^(auto|[0-9a-f]{7,64})$|[$%]\{
                          destroyOnDelete:
                            description: Run the -delete tasks when the stack is deleted.
                            type: boolean
                          outputs:
                            type: boolean
                            description: 'Keep the outputs of a module with its own backend in a Secret. true: must. false:
                              never. Unset: try.'
                          timeout:
                            description: 'Seconds until Kubernetes stops the Job. Default: 3600.'
                            type: integer
                          podTemplate:
                            description: Where the Job's pod runs, and what it has besides its tasks.
                            type: object
                            properties:
                              labels:
                                description: More labels for the pod.
                                type: object
                                additionalProperties:
                                  type: string
                              annotations:
                                description: More annotations for the pod.
                                type: object
                                additionalProperties:
                                  type: string
                              nodeSelector:
                                description: Labels that its node must have.
                                type: object
                                additionalProperties:
                                  type: string
                              tolerations:
                                description: The taints that it tolerates, as a pod has them.
                                type: array
                                items:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                              affinity:
                                description: nodeAffinity, podAffinity and podAntiAffinity, as in a pod.
                                type: object
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                  nullable: true
                              priorityClassName:
                                description: The PriorityClass of the pod.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              imagePullSecrets:
                                description: Secrets with logins for the image's registry.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              resources:
                                description: For each task's container. They run one at a time, so the pod needs this once.
                                type: object
                                properties:
                                  requests:
                                    description: By resource, such as cpu and memory, what is reserved.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                                  limits:
                                    description: By resource, the most that may be used.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                              volumes:
                                description: A volume, of a kind that the restricted Pod Security Standard allows.
                                type: array
                                items:
                                  description: A volume, of a kind that the restricted Pod Security Standard allows.
                                  type: object
                                  required:
                                    - name
                                  oneOf:
                                    - required:
                                        - configMap
                                    - required:
                                        - csi
                                    - required:
                                        - downwardAPI
                                    - required:
                                        - emptyDir
                                    - required:
                                        - ephemeral
                                    - required:
                                        - persistentVolumeClaim
                                    - required:
                                        - projected
                                    - required:
                                        - secret
                                  properties:
                                    name:
                                      description: The volume's name.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                    configMap:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    csi:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    downwardAPI:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    emptyDir:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    ephemeral:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    persistentVolumeClaim:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    projected:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    secret:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                              volumeMounts:
                                description: Where every task finds one of the volumes.
                                type: array
                                items:
                                  description: Where every task finds one of the volumes.
                                  type: object
                                  required:
                                    - name
                                    - mountPath
                                  properties:
                                    name:
                                      description: The volume's name.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                    mountPath:
                                      description: An absolute path, outside /varsmith.
                                      type: string
                                      pattern: ^/[^:]*$|[$%]\{
                                    subPath:
                                      type: string
                                      description: Mount only this part of the volume.
                                    readOnly:
                                      description: Allow no writing.
                                      type: boolean
                      plugin:
                        description: A target that an installed package adds.
                        type: object
                        required:
                          - use
                        properties:
                          use:
                            description: The plug-in's name. An operator's allowedPlugins must list it.
                            type: string
                            pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                          with:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: The plug-in's own settings, which its documentation lists.
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      policy:
                        description: What may be touched in a workspace, variable set or Secret. Each field is inherited on
                          its own.
                        type: object
                        properties:
                          onDriftStrategy:
                            enum:
                              - ignore
                              - reconcile
                              - tolerate
                            type: string
                            description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore:
                              keep edits.'
                          include:
                            type: array
                            items:
                              type: string
                            description: Globs. Touch only names that match one.
                          exclude:
                            type: array
                            items:
                              type: string
                            description: Globs. Never touch names that match one.
                          prune:
                            type: boolean
                            description: 'false: release a variable instead of deleting it.'
                          adopt:
                            type: boolean
                            description: Allow overwriting or deleting a sensitive variable that is nobody's.
                backendType:
                  description: The backend for a module that has none.
                  type: string
                  pattern: ^[a-z][a-z0-9]*$|[$%]\{
                backendConfig:
                  description: Settings for the module's backend block.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                backendFiles:
                  description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                  type: array
                  items:
                    description: A path, relative to this file.
                    type: string
                    pattern: ^[^\x00]+$|[$%]\{
                workspace:
                  description: The Terraform workspace that holds the state.
                  type: string
                  pattern: ^\w[-\w.]*$|[$%]\{
                stateFromPipeline:
                  type: boolean
                  description: Refuse to run until backendConfig or workspace says where the state is.
            status:
              type: object
              description: What the operator last found. It holds no values.
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this describes.
                version:
                  type: string
                  description: The version that was last delivered, or that awaits approval, such as v3.
                digest:
                  type: string
                  description: That version's digest, for pin and approve.
                digestSince:
                  type: string
                  description: When that digest last changed. A soak starts no earlier.
                conditions:
                  type: array
                  description: Ready, and Reconciling or Stalled while the stack is so.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      observedGeneration:
                        type: integer
                        description: The generation that this describes.
                      type:
                        type: string
                        description: Ready, Reconciling or Stalled.
                      status:
                        type: string
                        description: Ready is True once every target holds the version. The others are listed only while True.
                      reason:
                        type: string
                        description: Reconciled, or why the stack is not ready.
                      message:
                        type: string
                        description: The details. It names variables, and never holds a sensitive value.
                      lastTransitionTime:
                        type: string
                        description: When the status last changed.
                clusterLayers:
                  type: array
                  description: The ClusterVarLayers that it takes.
                  items:
                    type: string
                targets:
                  type: array
                  description: Each target's state.
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The target's kind and place.
                      state:
                        type: string
                        description: Synced, Drifted, Progressing, AwaitingApproval, Waiting or Failed.
                      message:
                        type: string
                        description: What it waits for, or why it failed.
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: varlayers.varsmith.dev
spec:
  group: varsmith.dev
  scope: Namespaced
  names:
    kind: VarLayer
    plural: varlayers
    singular: varlayer
    categories:
      - varsmith
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Priority
          type: integer
          jsonPath: .spec.priority
        - name: Selector
          type: string
          jsonPath: .spec.selector
        - name: Stacks
          type: integer
          jsonPath: .status.stacks
        - name: Ready
          type: integer
          jsonPath: .status.ready
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Values and defaults that many stacks share.
          properties:
            spec:
              description: Values and defaults that many stacks share.
              type: object
              properties:
                selector:
                  description: The stacks of this namespace that take it, besides those that name it. {} takes all.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that it must have, each with this value.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Conditions on labels. All must hold.
                      type: array
                      items:
                        description: A condition on one label.
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: A label's name.
                            type: string
                          operator:
                            description: How the label is tested.
                            enum:
                              - DoesNotExist
                              - Exists
                              - In
                              - NotIn
                            type: string
                          values:
                            description: For In and NotIn.
                            type: array
                            items:
                              type: string
                  x-kubernetes-map-type: atomic
                priority:
                  description: A higher one wins. The default is 0, and the stack stands at 100.
                  type: integer
                variableSet:
                  type: string
                  description: The variable set that gives runs these values, so that a workspace target leaves them out.
                vars:
                  description: Variables, each with one of value, valueFrom and computed.
                  type: array
                  items:
                    description: One variable's value.
                    type: object
                    required:
                      - name
                    oneOf:
                      - required:
                          - value
                      - required:
                          - valueFrom
                      - required:
                          - computed
                    properties:
                      name:
                        description: The variable's name in the module.
                        type: string
                        pattern: ^[^\s=]+$
                      value:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Any value, null included.
                      valueFrom:
                        description: One value that is kept somewhere else.
                        type: object
                        oneOf:
                          - required:
                              - env
                          - required:
                              - file
                          - required:
                              - configMapKeyRef
                          - required:
                              - secretKeyRef
                          - required:
                              - source
                        properties:
                          env:
                            type: string
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapKeyRef:
                            description: One key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          secretKeyRef:
                            description: One key of a Secret. Its text is sensitive.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          source:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: Any source, with the fields of an entry of varsFrom.
                          key:
                            description: 'A key of the source, or a path into one. Default: the whole.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                      computed:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: 'A template: every string in it may hold ${...}.'
                      description:
                        description: Shown in targets that have descriptions, in place of the module's.
                        type: string
                      sensitive:
                        description: Keep the value out of statuses and logs, and seal it in history. One that is written
                          inline can still be read here.
                        type: boolean
                      override:
                        description: Beat this layer's or stack's varsFrom.
                        type: boolean
                      merge:
                        description: Merge maps into the weaker value, at any depth.
                        type: boolean
                      final:
                        description: Make any stronger, different value an error.
                        type: boolean
                values:
                  description: 'Plain values by name: short for `vars` entries with no flags.'
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                computed:
                  description: Templates by name, computed for each stack.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                locals:
                  description: Templates by name, for other templates to read. Never delivered.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                varsFrom:
                  description: Sources of values. A later one beats an earlier one.
                  type: array
                  items:
                    type: object
                    required:
                      - kind
                    properties:
                      kind:
                        type: string
                        enum:
                          - File
                          - ConfigMap
                          - Secret
                          - Sops
                          - Vault
                          - AwsSecret
                          - AwsParameters
                          - GcpSecret
                          - AzureSecret
                          - Command
                          - Outputs
                          - Plugin
                          - configMap
                          - secret
                        description: |-
                          File: For the command line only: the operator lends no files or environment, and refuses it.
                          ConfigMap: A ConfigMap of the stack's namespace, or for a ClusterVarLayer a shared one of the operator's.
                          Secret: The same for a Secret. Its values are sensitive.
                          Sops: For the command line only: the operator lends no files or environment, and refuses it.
                          Vault: A KV secret in Vault or OpenBao.
                          AwsSecret: A secret in AWS Secrets Manager.
                          AwsParameters: One parameter of AWS Systems Manager, or all below a path.
                          GcpSecret: A secret in Google Cloud's Secret Manager.
                          AzureSecret: A secret in Azure Key Vault.
                          Command: What a program prints. The operator refuses it.
                          Outputs: The outputs of one of stack, module and workspace.
                          Plugin: A source that an installed package adds.
                      use:
                        description: 'Plugin: The plug-in''s name. An operator''s allowedPlugins must list it.'
                        type: string
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                      with:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: 'Plugin: The plug-in''s own settings, which its documentation lists.'
                      varsKeys:
                        type: array
                        items:
                          type: string
                        description: 'The keys to take, each "key", "key:variable" or "key.path:variable". Default: all.'
                      optional:
                        description: Carry on if it does not exist. Any other failure to read it is still an error.
                        type: boolean
                      sensitive:
                        type: boolean
                        description: |-
                          File, ConfigMap, Secret, Sops, Vault, AwsSecret, AwsParameters, GcpSecret, AzureSecret, Outputs, Plugin: Treat every value as sensitive.
                          Command: Treat every value as sensitive. Default: true.
                      merge:
                        description: Merge maps into the weaker value, at any depth.
                        type: boolean
                      stack:
                        description: 'Outputs: A stack of this namespace with a job target. This one waits for it.'
                        type: string
                        pattern: ^.+$|[$%]\{
                      mock:
                        description: 'Outputs: Stand-ins for that stack''s outputs, for `varsmith check`. The operator delivers
                          none.'
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                      module:
                        type: string
                        description: 'Outputs: For the command line only: the operator lends no files or environment, and
                          refuses it.'
                      workspace:
                        description: 'Outputs: An HCP Terraform or Terraform Enterprise workspace.'
                        type: object
                        required:
                          - organization
                          - name
                        properties:
                          organization:
                            description: The organization.
                            type: string
                          name:
                            description: The workspace's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      command:
                        description: 'Command: The program and its arguments. No shell.'
                        type: array
                        items:
                          type: string
                          pattern: ^[^\x00]*$|[$%]\{
                      format:
                        description: 'Command: How its output gives keys. Default: "json".'
                        enum:
                          - env
                          - json
                          - tfvars
                          - yaml
                        type: string
                      timeout:
                        description: 'Command: How long it may take, such as 30s or 2m. Default: "60s".'
                        type: string
                        pattern: ^[1-9][0-9]{0,3}[sm]?$|[$%]\{
                      vault:
                        description: 'AzureSecret: The vault''s name, or its URL.'
                        type: string
                        pattern: ^[^\s@]+$|[$%]\{
                      name:
                        type: string
                        description: |-
                          ConfigMap, Secret: The object's name.
                          AwsSecret, AwsParameters: A name or an ARN.
                          GcpSecret: The secret's own name.
                          AzureSecret: The secret's name.
                      version:
                        x-kubernetes-int-or-string: true
                        description: |-
                          Vault: The secret's version, in KV version 2. Default: the latest.
                          AwsSecret: A version's id or stage. Default: AWSCURRENT.
                          GcpSecret: A version's number or alias. Default: "latest".
                          AzureSecret: A version's id. Default: the latest.
                      credentialsFrom:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                        description: |-
                          AwsSecret, AwsParameters: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The operator needs one.
                          GcpSecret: A Secret with GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. The operator needs one.
                          AzureSecret: A Secret with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. The operator needs one.
                      project:
                        description: 'GcpSecret: The project''s id or number.'
                        type: string
                        pattern: ^[a-z0-9][-a-z0-9.:]{0,127}$|[$%]\{
                      location:
                        description: 'GcpSecret: The location of a regional secret.'
                        type: string
                        pattern: ^[a-z][-a-z0-9]{0,62}$|[$%]\{
                      path:
                        type: string
                        description: |-
                          File, Sops: For the command line only: the operator lends no files or environment, and refuses it.
                          Vault: The secret's path, without the mount and without data/.
                          AwsParameters: In place of name: all below this /path.
                      region:
                        description: 'AwsSecret, AwsParameters: The region. Default: the ARN''s, else the login''s.'
                        type: string
                        pattern: ^[a-z0-9]+(-[a-z0-9]+)+$|[$%]\{
                      roleArn:
                        description: 'AwsSecret, AwsParameters: The ARN of a role to assume for the read.'
                        type: string
                        pattern: ^arn:[-a-z]+:iam::[0-9]{12}:role/[-\w+=,.@/]+$|[$%]\{
                      mount:
                        description: 'Vault: Where the KV engine is mounted. A Vault namespace can lead it. Default: "secret".'
                        type: string
                      address:
                        description: 'Vault: A host name or a URL. Plain http is for loopback only.'
                        type: string
                      tokenFrom:
                        description: 'Vault: Where the service''s token is. In a cluster, use secretKeyRef.'
                        type: object
                        oneOf:
                          - required:
                              - env
                          - required:
                              - file
                          - required:
                              - configMapKeyRef
                          - required:
                              - secretKeyRef
                          - required:
                              - source
                        properties:
                          env:
                            type: string
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapKeyRef:
                            description: One key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          secretKeyRef:
                            description: One key of a Secret. Its text is sensitive.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          source:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: Any source, with the fields of an entry of varsFrom.
                          key:
                            description: 'A key of the source, or a path into one. Default: the whole.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                    x-kubernetes-validations:
                      - rule: self.kind != 'File' || has(self.path)
                        message: a File source needs path
                      - rule: self.kind != 'ConfigMap' || has(self.name)
                        message: a ConfigMap source needs name
                      - rule: self.kind != 'Secret' || has(self.name)
                        message: a Secret source needs name
                      - rule: self.kind != 'Sops' || has(self.path)
                        message: a Sops source needs path
                      - rule: self.kind != 'Vault' || has(self.path)
                        message: a Vault source needs path
                      - rule: self.kind != 'AwsSecret' || has(self.name)
                        message: a AwsSecret source needs name
                      - rule: self.kind != 'GcpSecret' || has(self.project)
                        message: a GcpSecret source needs project
                      - rule: self.kind != 'GcpSecret' || has(self.name)
                        message: a GcpSecret source needs name
                      - rule: self.kind != 'AzureSecret' || has(self.vault)
                        message: a AzureSecret source needs vault
                      - rule: self.kind != 'AzureSecret' || has(self.name)
                        message: a AzureSecret source needs name
                      - rule: self.kind != 'Command' || has(self.command)
                        message: a Command source needs command
                      - rule: self.kind != 'Plugin' || has(self.use)
                        message: a Plugin source needs use
                precedence:
                  description: 'Whether varsFrom or the inline values win here. Default: "varsFrom".'
                  enum:
                    - vars
                    - varsFrom
                  type: string
                variables:
                  description: The environment of every task. TF_VAR_ keeps its prefix.
                  type: array
                  items:
                    description: 'As in a container: a later envFrom beats an earlier one, and env beats them all.'
                    type: object
                    properties:
                      env:
                        description: Environment variables. They beat envFrom.
                        type: array
                        items:
                          description: One environment variable.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The environment variable's name.
                              type: string
                              pattern: ^[ -<>-~]+$
                            value:
                              description: 'Taken as it stands: $(NAME) is not expanded.'
                              type: string
                              pattern: ^[^\x00]*$
                            valueFrom:
                              description: One value that is kept somewhere else.
                              type: object
                              oneOf:
                                - required:
                                    - env
                                - required:
                                    - file
                                - required:
                                    - configMapKeyRef
                                - required:
                                    - secretKeyRef
                                - required:
                                    - source
                              properties:
                                env:
                                  type: string
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                file:
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                  type: string
                                  pattern: ^[^\x00]+$|[$%]\{
                                configMapKeyRef:
                                  description: One key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretKeyRef:
                                  description: One key of a Secret. Its text is sensitive.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                source:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: Any source, with the fields of an entry of varsFrom.
                                key:
                                  description: 'A key of the source, or a path into one. Default: the whole.'
                                  type: string
                                  pattern: ^.+$|[$%]\{
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            computed:
                              type: string
                              description: A template, which may hold ${...}.
                            sensitive:
                              description: Never print or store the value in the clear.
                              type: boolean
                      envFrom:
                        description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                        type: array
                        items:
                          description: Every key of a ConfigMap or Secret.
                          type: object
                          oneOf:
                            - required:
                                - configMapRef
                            - required:
                                - secretRef
                          properties:
                            configMapRef:
                              description: Every key of a ConfigMap.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            secretRef:
                              description: Every key of a Secret. Their texts are sensitive.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            prefix:
                              description: Put before each key.
                              type: string
                              pattern: ^[ -<>-~]*$
                            optional:
                              description: Carry on if it does not exist. Any other failure to read it is still an error.
                              type: boolean
                dependsOn:
                  description: A new version waits until these stacks are Ready on the same inputs. Each entry is a stack's
                    name, or a map with `stack` (a name) or `selector` (a label selector), and `soak` (how long they must
                    have been Ready, such as 10m).
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                credentials:
                  description: A Secret whose keys become the environment of every task, but of no version or target.
                  type: array
                  items:
                    description: A Secret whose keys become the environment of every task, but of no version or target.
                    type: object
                    required:
                      - secretNameRef
                    properties:
                      secretNameRef:
                        description: The Secret to take.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                          key:
                            type: string
                            description: Take only this key.
                taskOptions:
                  description: Settings for some of the tasks.
                  type: array
                  items:
                    description: Settings for some of the tasks.
                    type: object
                    required:
                      - for
                    properties:
                      for:
                        description: 'The tasks that this entry is for: *, setup, or [pre|post]init|plan|apply, with -delete
                          for destroy.'
                        type: array
                        items:
                          description: '*, setup, or [pre|post]init|plan|apply, with -delete for destroy.'
                          type: string
                          pattern: ^(\*|(setup|(pre|post)?(init|plan|apply))(-delete)?)$
                      script:
                        description: 'Replaces the task''s default command. It runs under sh unless it starts with #!.'
                        type: object
                        oneOf:
                          - required:
                              - inline
                          - required:
                              - path
                          - required:
                              - configMapSelector
                        properties:
                          inline:
                            type: string
                            description: The script itself.
                          path:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapSelector:
                            description: The key of a ConfigMap that holds the script.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      env:
                        description: Environment variables. They beat envFrom.
                        type: array
                        items:
                          description: One environment variable.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The environment variable's name.
                              type: string
                              pattern: ^[ -<>-~]+$
                            value:
                              description: 'Taken as it stands: $(NAME) is not expanded.'
                              type: string
                              pattern: ^[^\x00]*$
                            valueFrom:
                              description: One value that is kept somewhere else.
                              type: object
                              oneOf:
                                - required:
                                    - env
                                - required:
                                    - file
                                - required:
                                    - configMapKeyRef
                                - required:
                                    - secretKeyRef
                                - required:
                                    - source
                              properties:
                                env:
                                  type: string
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                file:
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                  type: string
                                  pattern: ^[^\x00]+$|[$%]\{
                                configMapKeyRef:
                                  description: One key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretKeyRef:
                                  description: One key of a Secret. Its text is sensitive.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                source:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: Any source, with the fields of an entry of varsFrom.
                                key:
                                  description: 'A key of the source, or a path into one. Default: the whole.'
                                  type: string
                                  pattern: ^.+$|[$%]\{
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            computed:
                              type: string
                              description: A template, which may hold ${...}.
                            sensitive:
                              description: Never print or store the value in the clear.
                              type: boolean
                      envFrom:
                        description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                        type: array
                        items:
                          description: Every key of a ConfigMap or Secret.
                          type: object
                          oneOf:
                            - required:
                                - configMapRef
                            - required:
                                - secretRef
                          properties:
                            configMapRef:
                              description: Every key of a ConfigMap.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            secretRef:
                              description: Every key of a Secret. Their texts are sensitive.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            prefix:
                              description: Put before each key.
                              type: string
                              pattern: ^[ -<>-~]*$
                            optional:
                              description: Carry on if it does not exist. Any other failure to read it is still an error.
                              type: boolean
                policy:
                  description: What may be touched in a workspace, variable set or Secret. Each field is inherited on its
                    own.
                  type: object
                  properties:
                    onDriftStrategy:
                      enum:
                        - ignore
                        - reconcile
                        - tolerate
                      type: string
                      description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore: keep
                        edits.'
                    include:
                      type: array
                      items:
                        type: string
                      description: Globs. Touch only names that match one.
                    exclude:
                      type: array
                      items:
                        type: string
                      description: Globs. Never touch names that match one.
                    prune:
                      type: boolean
                      description: 'false: release a variable instead of deleting it.'
                    adopt:
                      type: boolean
                      description: Allow overwriting or deleting a sensitive variable that is nobody's.
                  x-kubernetes-map-type: atomic
                module:
                  description: The module whose variables these are.
                  type: object
                  oneOf:
                    - required:
                        - path
                    - required:
                        - git
                    - required:
                        - configMap
                  properties:
                    path:
                      description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                      type: string
                      pattern: ^[^\x00]+$|[$%]\{
                    git:
                      description: A module in a git repository.
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          description: The repository's URL, with no password in it.
                          type: string
                          pattern: ^[^\s-]\S*$|[$%]\{
                        ref:
                          description: 'A branch, tag or commit. Default: "HEAD".'
                          type: string
                          pattern: ^[^\s:+*-][^\s:*]*$|[$%]\{
                        path:
                          description: 'The module''s folder in the repository. Default: ".".'
                          type: string
                          pattern: ^[^\x00]*$|[$%]\{
                        secretRef:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The object's name.
                              type: string
                              pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          description: 'A Secret: username and password, or identity and known_hosts.'
                    configMap:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: The object's name.
                          type: string
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                      description: A ConfigMap with a key for each file.
                  x-kubernetes-map-type: atomic
                targets:
                  description: Where the values go. Each entry has one kind of target.
                  type: array
                  items:
                    type: object
                    oneOf:
                      - required:
                          - file
                      - required:
                          - workspace
                      - required:
                          - variableSet
                      - required:
                          - coder
                      - required:
                          - secret
                      - required:
                          - job
                      - required:
                          - plugin
                    properties:
                      file:
                        description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                        type: object
                        required:
                          - path
                        properties:
                          path:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]*\.tfvars(\.json)?$|[$%]\{
                      workspace:
                        description: An HCP Terraform or Terraform Enterprise workspace. Defaults come from the module's backend
                          block.
                        type: object
                        properties:
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          name:
                            description: The workspace's name.
                            type: string
                            pattern: ^[-A-Za-z0-9_]([-A-Za-z0-9_.]{0,251}[-A-Za-z0-9_])?$|[$%]\{
                          run:
                            description: 'The run to start after a change. Default: "none".'
                            enum:
                              - apply
                              - none
                              - plan
                            type: string
                          timeout:
                            description: 'Seconds that a command waits for the run to end. Default: 3600.'
                            type: integer
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      variableSet:
                        description: An HCP Terraform or Terraform Enterprise variable set, created if need be.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The set's name.
                            type: string
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          workspaces:
                            description: Names of workspaces to attach it to.
                            type: array
                            items:
                              type: string
                          projects:
                            description: Names of projects to attach it to.
                            type: array
                            items:
                              type: string
                          global:
                            type: boolean
                            description: Apply it to every workspace.
                          priority:
                            type: boolean
                            description: Let it beat workspace variables and -var.
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      coder:
                        description: A Coder template, created if need be.
                        type: object
                        required:
                          - template
                        properties:
                          template:
                            description: The template's name.
                            type: string
                            pattern: ^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$|[$%]\{
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          name:
                            type: string
                            description: 'The version''s name. Default: varsmith- and the start of its digest.'
                          message:
                            description: The version's message.
                            type: string
                            pattern: ^[^\x00]*$|[$%]\{
                          tags:
                            type: object
                            additionalProperties:
                              type: string
                            description: 'Provisioner tags. Default: those of the active version.'
                          activate:
                            description: 'Make each new version the active one. Default: true.'
                            type: boolean
                          timeout:
                            description: 'Seconds to wait for the version''s import to end. Default: 600.'
                            type: integer
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      secret:
                        description: A Kubernetes Secret in the stack's namespace.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          format:
                            description: 'keys: a key a variable. env: for envFrom. tfvars: one JSON var file. Default: "keys".'
                            enum:
                              - env
                              - keys
                              - tfvars
                            type: string
                          key:
                            description: 'The key of the tfvars format''s file. Default: "terraform.tfvars.json".'
                            type: string
                            pattern: ^[-._a-zA-Z0-9]+$|[$%]\{
                          notify:
                            description: A tofu-controller or GalleyBytes resource to nudge after a change.
                            type: array
                            items:
                              description: A tofu-controller or GalleyBytes resource to nudge after a change.
                              type: object
                              required:
                                - apiVersion
                                - name
                              properties:
                                apiVersion:
                                  description: infra.contrib.fluxcd.io/... or tf.galleybytes.com/...
                                  type: string
                                  pattern: ^(infra\.contrib\.fluxcd\.io|tf\.galleybytes\.com)/\w+$|[$%]\{
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                kind:
                                  description: 'The resource''s kind. Default: "Terraform".'
                                  enum:
                                    - Terraform
                                  type: string
                                wait:
                                  description: The stack is Ready only when this tofu-controller resource is, on the new values.
                                  type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      job:
                        description: A Kubernetes Job that runs the stack's tasks, once a version.
                        type: object
                        properties:
                          image:
                            description: 'Needs the engine and sh, and git for a git module. Default: "ghcr.io/opentofu/opentofu:1.11.5".'
                            type: string
                          engine:
                            description: 'The program in the image. Default: "tofu".'
                            enum:
                              - terraform
                              - tofu
                            type: string
                          serviceAccountName:
                            description: The pod's account, which needs rights to the state.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          approve:
                            description: auto, or the digest of the version to apply. Unset, Jobs only plan.
                            type: string
                            pattern: ^(auto|[0-9a-f]{7,64})$|[$%]\{
                          destroyOnDelete:
                            description: Run the -delete tasks when the stack is deleted.
                            type: boolean
                          outputs:
                            type: boolean
                            description: 'Keep the outputs of a module with its own backend in a Secret. true: must. false:
                              never. Unset: try.'
                          timeout:
                            description: 'Seconds until Kubernetes stops the Job. Default: 3600.'
                            type: integer
                          podTemplate:
                            description: Where the Job's pod runs, and what it has besides its tasks.
                            type: object
                            properties:
                              labels:
                                description: More labels for the pod.
                                type: object
                                additionalProperties:
                                  type: string
                              annotations:
                                description: More annotations for the pod.
                                type: object
                                additionalProperties:
                                  type: string
                              nodeSelector:
                                description: Labels that its node must have.
                                type: object
                                additionalProperties:
                                  type: string
                              tolerations:
                                description: The taints that it tolerates, as a pod has them.
                                type: array
                                items:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                              affinity:
                                description: nodeAffinity, podAffinity and podAntiAffinity, as in a pod.
                                type: object
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                  nullable: true
                              priorityClassName:
                                description: The PriorityClass of the pod.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              imagePullSecrets:
                                description: Secrets with logins for the image's registry.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              resources:
                                description: For each task's container. They run one at a time, so the pod needs this once.
                                type: object
                                properties:
                                  requests:
                                    description: By resource, such as cpu and memory, what is reserved.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                                  limits:
                                    description: By resource, the most that may be used.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                              volumes:
                                description: A volume, of a kind that the restricted Pod Security Standard allows.
                                type: array
                                items:
                                  description: A volume, of a kind that the restricted Pod Security Standard allows.
                                  type: object
                                  required:
                                    - name
                                  oneOf:
                                    - required:
                                        - configMap
                                    - required:
                                        - csi
                                    - required:
                                        - downwardAPI
                                    - required:
                                        - emptyDir
                                    - required:
                                        - ephemeral
                                    - required:
                                        - persistentVolumeClaim
                                    - required:
                                        - projected
                                    - required:
                                        - secret
                                  properties:
                                    name:
                                      description: The volume's name.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                    configMap:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    csi:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    downwardAPI:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    emptyDir:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    ephemeral:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    persistentVolumeClaim:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    projected:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    secret:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                              volumeMounts:
                                description: Where every task finds one of the volumes.
                                type: array
                                items:
                                  description: Where every task finds one of the volumes.
                                  type: object
                                  required:
                                    - name
                                    - mountPath
                                  properties:
                                    name:
                                      description: The volume's name.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                    mountPath:
                                      description: An absolute path, outside /varsmith.
                                      type: string
                                      pattern: ^/[^:]*$|[$%]\{
                                    subPath:
                                      type: string
                                      description: Mount only this part of the volume.
                                    readOnly:
                                      description: Allow no writing.
                                      type: boolean
                      plugin:
                        description: A target that an installed package adds.
                        type: object
                        required:
                          - use
                        properties:
                          use:
                            description: The plug-in's name. An operator's allowedPlugins must list it.
                            type: string
                            pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                          with:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: The plug-in's own settings, which its documentation lists.
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      policy:
                        description: What may be touched in a workspace, variable set or Secret. Each field is inherited on
                          its own.
                        type: object
                        properties:
                          onDriftStrategy:
                            enum:
                              - ignore
                              - reconcile
                              - tolerate
                            type: string
                            description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore:
                              keep edits.'
                          include:
                            type: array
                            items:
                              type: string
                            description: Globs. Touch only names that match one.
                          exclude:
                            type: array
                            items:
                              type: string
                            description: Globs. Never touch names that match one.
                          prune:
                            type: boolean
                            description: 'false: release a variable instead of deleting it.'
                          adopt:
                            type: boolean
                            description: Allow overwriting or deleting a sensitive variable that is nobody's.
                backendType:
                  description: The backend for a module that has none.
                  type: string
                  pattern: ^[a-z][a-z0-9]*$|[$%]\{
                backendConfig:
                  description: Settings for the module's backend block.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                backendFiles:
                  description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                  type: array
                  items:
                    description: A path, relative to this file.
                    type: string
                    pattern: ^[^\x00]+$|[$%]\{
                workspace:
                  description: The Terraform workspace that holds the state.
                  type: string
                  pattern: ^\w[-\w.]*$|[$%]\{
                stateFromPipeline:
                  type: boolean
                  description: Refuse to run until backendConfig or workspace says where the state is.
            status:
              type: object
              description: How far the layer has reached its stacks.
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this describes.
                stacks:
                  type: integer
                  description: How many stacks take it.
                ready:
                  type: integer
                  description: How many of those are Ready on this generation of it.
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustervarlayers.varsmith.dev
spec:
  group: varsmith.dev
  scope: Cluster
  names:
    kind: ClusterVarLayer
    plural: clustervarlayers
    singular: clustervarlayer
    categories:
      - varsmith
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Priority
          type: integer
          jsonPath: .spec.priority
        - name: Selector
          type: string
          jsonPath: .spec.selector
        - name: Stacks
          type: integer
          jsonPath: .status.stacks
        - name: Ready
          type: integer
          jsonPath: .status.ready
        - name: Namespaces
          type: string
          jsonPath: .spec.namespaceSelector
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A layer for many namespaces. It reads only objects of the operator's that are labelled as shared.
          properties:
            spec:
              description: Values and defaults for the stacks of many namespaces.
              type: object
              properties:
                namespaceSelector:
                  description: 'The namespaces that it is for; default: all. With no selector, it takes all their stacks.'
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that it must have, each with this value.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Conditions on labels. All must hold.
                      type: array
                      items:
                        description: A condition on one label.
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: A label's name.
                            type: string
                          operator:
                            description: How the label is tested.
                            enum:
                              - DoesNotExist
                              - Exists
                              - In
                              - NotIn
                            type: string
                          values:
                            description: For In and NotIn.
                            type: array
                            items:
                              type: string
                  x-kubernetes-map-type: atomic
                selector:
                  description: The stacks that take it, besides those that name it. Tenants set a stack's labels, so a guard
                    rail has none.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that it must have, each with this value.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Conditions on labels. All must hold.
                      type: array
                      items:
                        description: A condition on one label.
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: A label's name.
                            type: string
                          operator:
                            description: How the label is tested.
                            enum:
                              - DoesNotExist
                              - Exists
                              - In
                              - NotIn
                            type: string
                          values:
                            description: For In and NotIn.
                            type: array
                            items:
                              type: string
                  x-kubernetes-map-type: atomic
                priority:
                  description: A higher one wins. The default is 0, and the stack stands at 100.
                  type: integer
                variableSet:
                  type: string
                  description: The variable set that gives runs these values, so that a workspace target leaves them out.
                vars:
                  description: Variables, each with one of value, valueFrom and computed.
                  type: array
                  items:
                    description: One variable's value.
                    type: object
                    required:
                      - name
                    oneOf:
                      - required:
                          - value
                      - required:
                          - valueFrom
                      - required:
                          - computed
                    properties:
                      name:
                        description: The variable's name in the module.
                        type: string
                        pattern: ^[^\s=]+$
                      value:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: Any value, null included.
                      valueFrom:
                        description: One value that is kept somewhere else.
                        type: object
                        oneOf:
                          - required:
                              - env
                          - required:
                              - file
                          - required:
                              - configMapKeyRef
                          - required:
                              - secretKeyRef
                          - required:
                              - source
                        properties:
                          env:
                            type: string
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapKeyRef:
                            description: One key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          secretKeyRef:
                            description: One key of a Secret. Its text is sensitive.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          source:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: Any source, with the fields of an entry of varsFrom.
                          key:
                            description: 'A key of the source, or a path into one. Default: the whole.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                      computed:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: 'A template: every string in it may hold ${...}.'
                      description:
                        description: Shown in targets that have descriptions, in place of the module's.
                        type: string
                      sensitive:
                        description: Keep the value out of statuses and logs, and seal it in history. One that is written
                          inline can still be read here.
                        type: boolean
                      override:
                        description: Beat this layer's or stack's varsFrom.
                        type: boolean
                      merge:
                        description: Merge maps into the weaker value, at any depth.
                        type: boolean
                      final:
                        description: Make any stronger, different value an error.
                        type: boolean
                values:
                  description: 'Plain values by name: short for `vars` entries with no flags.'
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                computed:
                  description: Templates by name, computed for each stack.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                locals:
                  description: Templates by name, for other templates to read. Never delivered.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                varsFrom:
                  description: Sources of values. A later one beats an earlier one.
                  type: array
                  items:
                    type: object
                    required:
                      - kind
                    properties:
                      kind:
                        type: string
                        enum:
                          - File
                          - ConfigMap
                          - Secret
                          - Sops
                          - Vault
                          - AwsSecret
                          - AwsParameters
                          - GcpSecret
                          - AzureSecret
                          - Command
                          - Outputs
                          - Plugin
                          - configMap
                          - secret
                        description: |-
                          File: For the command line only: the operator lends no files or environment, and refuses it.
                          ConfigMap: A ConfigMap of the stack's namespace, or for a ClusterVarLayer a shared one of the operator's.
                          Secret: The same for a Secret. Its values are sensitive.
                          Sops: For the command line only: the operator lends no files or environment, and refuses it.
                          Vault: A KV secret in Vault or OpenBao.
                          AwsSecret: A secret in AWS Secrets Manager.
                          AwsParameters: One parameter of AWS Systems Manager, or all below a path.
                          GcpSecret: A secret in Google Cloud's Secret Manager.
                          AzureSecret: A secret in Azure Key Vault.
                          Command: What a program prints. The operator refuses it.
                          Outputs: The outputs of one of stack, module and workspace.
                          Plugin: A source that an installed package adds.
                      use:
                        description: 'Plugin: The plug-in''s name. An operator''s allowedPlugins must list it.'
                        type: string
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                      with:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: 'Plugin: The plug-in''s own settings, which its documentation lists.'
                      varsKeys:
                        type: array
                        items:
                          type: string
                        description: 'The keys to take, each "key", "key:variable" or "key.path:variable". Default: all.'
                      optional:
                        description: Carry on if it does not exist. Any other failure to read it is still an error.
                        type: boolean
                      sensitive:
                        type: boolean
                        description: |-
                          File, ConfigMap, Secret, Sops, Vault, AwsSecret, AwsParameters, GcpSecret, AzureSecret, Outputs, Plugin: Treat every value as sensitive.
                          Command: Treat every value as sensitive. Default: true.
                      merge:
                        description: Merge maps into the weaker value, at any depth.
                        type: boolean
                      stack:
                        description: 'Outputs: A stack of this namespace with a job target. This one waits for it.'
                        type: string
                        pattern: ^.+$|[$%]\{
                      mock:
                        description: 'Outputs: Stand-ins for that stack''s outputs, for `varsmith check`. The operator delivers
                          none.'
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                      module:
                        type: string
                        description: 'Outputs: For the command line only: the operator lends no files or environment, and
                          refuses it.'
                      workspace:
                        description: 'Outputs: An HCP Terraform or Terraform Enterprise workspace.'
                        type: object
                        required:
                          - organization
                          - name
                        properties:
                          organization:
                            description: The organization.
                            type: string
                          name:
                            description: The workspace's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      command:
                        description: 'Command: The program and its arguments. No shell.'
                        type: array
                        items:
                          type: string
                          pattern: ^[^\x00]*$|[$%]\{
                      format:
                        description: 'Command: How its output gives keys. Default: "json".'
                        enum:
                          - env
                          - json
                          - tfvars
                          - yaml
                        type: string
                      timeout:
                        description: 'Command: How long it may take, such as 30s or 2m. Default: "60s".'
                        type: string
                        pattern: ^[1-9][0-9]{0,3}[sm]?$|[$%]\{
                      vault:
                        description: 'AzureSecret: The vault''s name, or its URL.'
                        type: string
                        pattern: ^[^\s@]+$|[$%]\{
                      name:
                        type: string
                        description: |-
                          ConfigMap, Secret: The object's name.
                          AwsSecret, AwsParameters: A name or an ARN.
                          GcpSecret: The secret's own name.
                          AzureSecret: The secret's name.
                      version:
                        x-kubernetes-int-or-string: true
                        description: |-
                          Vault: The secret's version, in KV version 2. Default: the latest.
                          AwsSecret: A version's id or stage. Default: AWSCURRENT.
                          GcpSecret: A version's number or alias. Default: "latest".
                          AzureSecret: A version's id. Default: the latest.
                      credentialsFrom:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                        description: |-
                          AwsSecret, AwsParameters: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The operator needs one.
                          GcpSecret: A Secret with GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. The operator needs one.
                          AzureSecret: A Secret with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. The operator needs one.
                      project:
                        description: 'GcpSecret: The project''s id or number.'
                        type: string
                        pattern: ^[a-z0-9][-a-z0-9.:]{0,127}$|[$%]\{
                      location:
                        description: 'GcpSecret: The location of a regional secret.'
                        type: string
                        pattern: ^[a-z][-a-z0-9]{0,62}$|[$%]\{
                      path:
                        type: string
                        description: |-
                          File, Sops: For the command line only: the operator lends no files or environment, and refuses it.
                          Vault: The secret's path, without the mount and without data/.
                          AwsParameters: In place of name: all below this /path.
                      region:
                        description: 'AwsSecret, AwsParameters: The region. Default: the ARN''s, else the login''s.'
                        type: string
                        pattern: ^[a-z0-9]+(-[a-z0-9]+)+$|[$%]\{
                      roleArn:
                        description: 'AwsSecret, AwsParameters: The ARN of a role to assume for the read.'
                        type: string
                        pattern: ^arn:[-a-z]+:iam::[0-9]{12}:role/[-\w+=,.@/]+$|[$%]\{
                      mount:
                        description: 'Vault: Where the KV engine is mounted. A Vault namespace can lead it. Default: "secret".'
                        type: string
                      address:
                        description: 'Vault: A host name or a URL. Plain http is for loopback only.'
                        type: string
                      tokenFrom:
                        description: 'Vault: Where the service''s token is. In a cluster, use secretKeyRef.'
                        type: object
                        oneOf:
                          - required:
                              - env
                          - required:
                              - file
                          - required:
                              - configMapKeyRef
                          - required:
                              - secretKeyRef
                          - required:
                              - source
                        properties:
                          env:
                            type: string
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapKeyRef:
                            description: One key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          secretKeyRef:
                            description: One key of a Secret. Its text is sensitive.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          source:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: Any source, with the fields of an entry of varsFrom.
                          key:
                            description: 'A key of the source, or a path into one. Default: the whole.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                    x-kubernetes-validations:
                      - rule: self.kind != 'File' || has(self.path)
                        message: a File source needs path
                      - rule: self.kind != 'ConfigMap' || has(self.name)
                        message: a ConfigMap source needs name
                      - rule: self.kind != 'Secret' || has(self.name)
                        message: a Secret source needs name
                      - rule: self.kind != 'Sops' || has(self.path)
                        message: a Sops source needs path
                      - rule: self.kind != 'Vault' || has(self.path)
                        message: a Vault source needs path
                      - rule: self.kind != 'AwsSecret' || has(self.name)
                        message: a AwsSecret source needs name
                      - rule: self.kind != 'GcpSecret' || has(self.project)
                        message: a GcpSecret source needs project
                      - rule: self.kind != 'GcpSecret' || has(self.name)
                        message: a GcpSecret source needs name
                      - rule: self.kind != 'AzureSecret' || has(self.vault)
                        message: a AzureSecret source needs vault
                      - rule: self.kind != 'AzureSecret' || has(self.name)
                        message: a AzureSecret source needs name
                      - rule: self.kind != 'Command' || has(self.command)
                        message: a Command source needs command
                      - rule: self.kind != 'Plugin' || has(self.use)
                        message: a Plugin source needs use
                precedence:
                  description: 'Whether varsFrom or the inline values win here. Default: "varsFrom".'
                  enum:
                    - vars
                    - varsFrom
                  type: string
                variables:
                  description: The environment of every task. TF_VAR_ keeps its prefix.
                  type: array
                  items:
                    description: 'As in a container: a later envFrom beats an earlier one, and env beats them all.'
                    type: object
                    properties:
                      env:
                        description: Environment variables. They beat envFrom.
                        type: array
                        items:
                          description: One environment variable.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The environment variable's name.
                              type: string
                              pattern: ^[ -<>-~]+$
                            value:
                              description: 'Taken as it stands: $(NAME) is not expanded.'
                              type: string
                              pattern: ^[^\x00]*$
                            valueFrom:
                              description: One value that is kept somewhere else.
                              type: object
                              oneOf:
                                - required:
                                    - env
                                - required:
                                    - file
                                - required:
                                    - configMapKeyRef
                                - required:
                                    - secretKeyRef
                                - required:
                                    - source
                              properties:
                                env:
                                  type: string
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                file:
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                  type: string
                                  pattern: ^[^\x00]+$|[$%]\{
                                configMapKeyRef:
                                  description: One key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretKeyRef:
                                  description: One key of a Secret. Its text is sensitive.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                source:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: Any source, with the fields of an entry of varsFrom.
                                key:
                                  description: 'A key of the source, or a path into one. Default: the whole.'
                                  type: string
                                  pattern: ^.+$|[$%]\{
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            computed:
                              type: string
                              description: A template, which may hold ${...}.
                            sensitive:
                              description: Never print or store the value in the clear.
                              type: boolean
                      envFrom:
                        description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                        type: array
                        items:
                          description: Every key of a ConfigMap or Secret.
                          type: object
                          oneOf:
                            - required:
                                - configMapRef
                            - required:
                                - secretRef
                          properties:
                            configMapRef:
                              description: Every key of a ConfigMap.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            secretRef:
                              description: Every key of a Secret. Their texts are sensitive.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            prefix:
                              description: Put before each key.
                              type: string
                              pattern: ^[ -<>-~]*$
                            optional:
                              description: Carry on if it does not exist. Any other failure to read it is still an error.
                              type: boolean
                dependsOn:
                  description: A new version waits until these stacks are Ready on the same inputs. Each entry is a stack's
                    name, or a map with `stack` (a name) or `selector` (a label selector), and `soak` (how long they must
                    have been Ready, such as 10m). Here a name may be NAMESPACE/STACK, and a selector looks in every namespace
                    unless the entry has a `namespaceSelector`.
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                credentials:
                  description: A Secret whose keys become the environment of every task, but of no version or target.
                  type: array
                  items:
                    description: A Secret whose keys become the environment of every task, but of no version or target.
                    type: object
                    required:
                      - secretNameRef
                    properties:
                      secretNameRef:
                        description: The Secret to take.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                          key:
                            type: string
                            description: Take only this key.
                taskOptions:
                  description: Settings for some of the tasks.
                  type: array
                  items:
                    description: Settings for some of the tasks.
                    type: object
                    required:
                      - for
                    properties:
                      for:
                        description: 'The tasks that this entry is for: *, setup, or [pre|post]init|plan|apply, with -delete
                          for destroy.'
                        type: array
                        items:
                          description: '*, setup, or [pre|post]init|plan|apply, with -delete for destroy.'
                          type: string
                          pattern: ^(\*|(setup|(pre|post)?(init|plan|apply))(-delete)?)$
                      script:
                        description: 'Replaces the task''s default command. It runs under sh unless it starts with #!.'
                        type: object
                        oneOf:
                          - required:
                              - inline
                          - required:
                              - path
                          - required:
                              - configMapSelector
                        properties:
                          inline:
                            type: string
                            description: The script itself.
                          path:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]+$|[$%]\{
                          configMapSelector:
                            description: The key of a ConfigMap that holds the script.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              key:
                                description: The key to read.
                                type: string
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      env:
                        description: Environment variables. They beat envFrom.
                        type: array
                        items:
                          description: One environment variable.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The environment variable's name.
                              type: string
                              pattern: ^[ -<>-~]+$
                            value:
                              description: 'Taken as it stands: $(NAME) is not expanded.'
                              type: string
                              pattern: ^[^\x00]*$
                            valueFrom:
                              description: One value that is kept somewhere else.
                              type: object
                              oneOf:
                                - required:
                                    - env
                                - required:
                                    - file
                                - required:
                                    - configMapKeyRef
                                - required:
                                    - secretKeyRef
                                - required:
                                    - source
                              properties:
                                env:
                                  type: string
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                file:
                                  description: 'For the command line only: the operator lends no files or environment, and
                                    refuses it.'
                                  type: string
                                  pattern: ^[^\x00]+$|[$%]\{
                                configMapKeyRef:
                                  description: One key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretKeyRef:
                                  description: One key of a Secret. Its text is sensitive.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    key:
                                      description: The key to read.
                                      type: string
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                source:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: Any source, with the fields of an entry of varsFrom.
                                key:
                                  description: 'A key of the source, or a path into one. Default: the whole.'
                                  type: string
                                  pattern: ^.+$|[$%]\{
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            computed:
                              type: string
                              description: A template, which may hold ${...}.
                            sensitive:
                              description: Never print or store the value in the clear.
                              type: boolean
                      envFrom:
                        description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                        type: array
                        items:
                          description: Every key of a ConfigMap or Secret.
                          type: object
                          oneOf:
                            - required:
                                - configMapRef
                            - required:
                                - secretRef
                          properties:
                            configMapRef:
                              description: Every key of a ConfigMap.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            secretRef:
                              description: Every key of a Secret. Their texts are sensitive.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                            prefix:
                              description: Put before each key.
                              type: string
                              pattern: ^[ -<>-~]*$
                            optional:
                              description: Carry on if it does not exist. Any other failure to read it is still an error.
                              type: boolean
                policy:
                  description: What may be touched in a workspace, variable set or Secret. Each field is inherited on its
                    own.
                  type: object
                  properties:
                    onDriftStrategy:
                      enum:
                        - ignore
                        - reconcile
                        - tolerate
                      type: string
                      description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore: keep
                        edits.'
                    include:
                      type: array
                      items:
                        type: string
                      description: Globs. Touch only names that match one.
                    exclude:
                      type: array
                      items:
                        type: string
                      description: Globs. Never touch names that match one.
                    prune:
                      type: boolean
                      description: 'false: release a variable instead of deleting it.'
                    adopt:
                      type: boolean
                      description: Allow overwriting or deleting a sensitive variable that is nobody's.
                  x-kubernetes-map-type: atomic
                module:
                  description: The module whose variables these are.
                  type: object
                  oneOf:
                    - required:
                        - path
                    - required:
                        - git
                    - required:
                        - configMap
                  properties:
                    path:
                      description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                      type: string
                      pattern: ^[^\x00]+$|[$%]\{
                    git:
                      description: A module in a git repository.
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          description: The repository's URL, with no password in it.
                          type: string
                          pattern: ^[^\s-]\S*$|[$%]\{
                        ref:
                          description: 'A branch, tag or commit. Default: "HEAD".'
                          type: string
                          pattern: ^[^\s:+*-][^\s:*]*$|[$%]\{
                        path:
                          description: 'The module''s folder in the repository. Default: ".".'
                          type: string
                          pattern: ^[^\x00]*$|[$%]\{
                        secretRef:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The object's name.
                              type: string
                              pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          description: 'A Secret: username and password, or identity and known_hosts.'
                    configMap:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: The object's name.
                          type: string
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                      description: A ConfigMap with a key for each file.
                  x-kubernetes-map-type: atomic
                targets:
                  description: Where the values go. Each entry has one kind of target.
                  type: array
                  items:
                    type: object
                    oneOf:
                      - required:
                          - file
                      - required:
                          - workspace
                      - required:
                          - variableSet
                      - required:
                          - coder
                      - required:
                          - secret
                      - required:
                          - job
                      - required:
                          - plugin
                    properties:
                      file:
                        description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                        type: object
                        required:
                          - path
                        properties:
                          path:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: string
                            pattern: ^[^\x00]*\.tfvars(\.json)?$|[$%]\{
                      workspace:
                        description: An HCP Terraform or Terraform Enterprise workspace. Defaults come from the module's backend
                          block.
                        type: object
                        properties:
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          name:
                            description: The workspace's name.
                            type: string
                            pattern: ^[-A-Za-z0-9_]([-A-Za-z0-9_.]{0,251}[-A-Za-z0-9_])?$|[$%]\{
                          run:
                            description: 'The run to start after a change. Default: "none".'
                            enum:
                              - apply
                              - none
                              - plan
                            type: string
                          timeout:
                            description: 'Seconds that a command waits for the run to end. Default: 3600.'
                            type: integer
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      variableSet:
                        description: An HCP Terraform or Terraform Enterprise variable set, created if need be.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The set's name.
                            type: string
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          workspaces:
                            description: Names of workspaces to attach it to.
                            type: array
                            items:
                              type: string
                          projects:
                            description: Names of projects to attach it to.
                            type: array
                            items:
                              type: string
                          global:
                            type: boolean
                            description: Apply it to every workspace.
                          priority:
                            type: boolean
                            description: Let it beat workspace variables and -var.
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      coder:
                        description: A Coder template, created if need be.
                        type: object
                        required:
                          - template
                        properties:
                          template:
                            description: The template's name.
                            type: string
                            pattern: ^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$|[$%]\{
                          address:
                            description: A host name or a URL. Plain http is for loopback only.
                            type: string
                          organization:
                            description: The organization.
                            type: string
                          name:
                            type: string
                            description: 'The version''s name. Default: varsmith- and the start of its digest.'
                          message:
                            description: The version's message.
                            type: string
                            pattern: ^[^\x00]*$|[$%]\{
                          tags:
                            type: object
                            additionalProperties:
                              type: string
                            description: 'Provisioner tags. Default: those of the active version.'
                          activate:
                            description: 'Make each new version the active one. Default: true.'
                            type: boolean
                          timeout:
                            description: 'Seconds to wait for the version''s import to end. Default: 600.'
                            type: integer
                          tokenFrom:
                            description: Where the service's token is. In a cluster, use secretKeyRef.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                      secret:
                        description: A Kubernetes Secret in the stack's namespace.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          format:
                            description: 'keys: a key a variable. env: for envFrom. tfvars: one JSON var file. Default: "keys".'
                            enum:
                              - env
                              - keys
                              - tfvars
                            type: string
                          key:
                            description: 'The key of the tfvars format''s file. Default: "terraform.tfvars.json".'
                            type: string
                            pattern: ^[-._a-zA-Z0-9]+$|[$%]\{
                          notify:
                            description: A tofu-controller or GalleyBytes resource to nudge after a change.
                            type: array
                            items:
                              description: A tofu-controller or GalleyBytes resource to nudge after a change.
                              type: object
                              required:
                                - apiVersion
                                - name
                              properties:
                                apiVersion:
                                  description: infra.contrib.fluxcd.io/... or tf.galleybytes.com/...
                                  type: string
                                  pattern: ^(infra\.contrib\.fluxcd\.io|tf\.galleybytes\.com)/\w+$|[$%]\{
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                kind:
                                  description: 'The resource''s kind. Default: "Terraform".'
                                  enum:
                                    - Terraform
                                  type: string
                                wait:
                                  description: The stack is Ready only when this tofu-controller resource is, on the new values.
                                  type: boolean
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      job:
                        description: A Kubernetes Job that runs the stack's tasks, once a version.
                        type: object
                        properties:
                          image:
                            description: 'Needs the engine and sh, and git for a git module. Default: "ghcr.io/opentofu/opentofu:1.11.5".'
                            type: string
                          engine:
                            description: 'The program in the image. Default: "tofu".'
                            enum:
                              - terraform
                              - tofu
                            type: string
                          serviceAccountName:
                            description: The pod's account, which needs rights to the state.
                            type: string
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          approve:
                            description: auto, or the digest of the version to apply. Unset, Jobs only plan.
                            type: string
                            pattern: ^(auto|[0-9a-f]{7,64})$|[$%]\{
                          destroyOnDelete:
                            description: Run the -delete tasks when the stack is deleted.
                            type: boolean
                          outputs:
                            type: boolean
                            description: 'Keep the outputs of a module with its own backend in a Secret. true: must. false:
                              never. Unset: try.'
                          timeout:
                            description: 'Seconds until Kubernetes stops the Job. Default: 3600.'
                            type: integer
                          podTemplate:
                            description: Where the Job's pod runs, and what it has besides its tasks.
                            type: object
                            properties:
                              labels:
                                description: More labels for the pod.
                                type: object
                                additionalProperties:
                                  type: string
                              annotations:
                                description: More annotations for the pod.
                                type: object
                                additionalProperties:
                                  type: string
                              nodeSelector:
                                description: Labels that its node must have.
                                type: object
                                additionalProperties:
                                  type: string
                              tolerations:
                                description: The taints that it tolerates, as a pod has them.
                                type: array
                                items:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                              affinity:
                                description: nodeAffinity, podAffinity and podAntiAffinity, as in a pod.
                                type: object
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                  nullable: true
                              priorityClassName:
                                description: The PriorityClass of the pod.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              imagePullSecrets:
                                description: Secrets with logins for the image's registry.
                                type: array
                                items:
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              resources:
                                description: For each task's container. They run one at a time, so the pod needs this once.
                                type: object
                                properties:
                                  requests:
                                    description: By resource, such as cpu and memory, what is reserved.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                                  limits:
                                    description: By resource, the most that may be used.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                              volumes:
                                description: A volume, of a kind that the restricted Pod Security Standard allows.
                                type: array
                                items:
                                  description: A volume, of a kind that the restricted Pod Security Standard allows.
                                  type: object
                                  required:
                                    - name
                                  oneOf:
                                    - required:
                                        - configMap
                                    - required:
                                        - csi
                                    - required:
                                        - downwardAPI
                                    - required:
                                        - emptyDir
                                    - required:
                                        - ephemeral
                                    - required:
                                        - persistentVolumeClaim
                                    - required:
                                        - projected
                                    - required:
                                        - secret
                                  properties:
                                    name:
                                      description: The volume's name.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                    configMap:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    csi:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    downwardAPI:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    emptyDir:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    ephemeral:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    persistentVolumeClaim:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    projected:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                                    secret:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                      description: This kind of volume, as a pod has it.
                              volumeMounts:
                                description: Where every task finds one of the volumes.
                                type: array
                                items:
                                  description: Where every task finds one of the volumes.
                                  type: object
                                  required:
                                    - name
                                    - mountPath
                                  properties:
                                    name:
                                      description: The volume's name.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                    mountPath:
                                      description: An absolute path, outside /varsmith.
                                      type: string
                                      pattern: ^/[^:]*$|[$%]\{
                                    subPath:
                                      type: string
                                      description: Mount only this part of the volume.
                                    readOnly:
                                      description: Allow no writing.
                                      type: boolean
                      plugin:
                        description: A target that an installed package adds.
                        type: object
                        required:
                          - use
                        properties:
                          use:
                            description: The plug-in's name. An operator's allowedPlugins must list it.
                            type: string
                            pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                          with:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: The plug-in's own settings, which its documentation lists.
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                      policy:
                        description: What may be touched in a workspace, variable set or Secret. Each field is inherited on
                          its own.
                        type: object
                        properties:
                          onDriftStrategy:
                            enum:
                              - ignore
                              - reconcile
                              - tolerate
                            type: string
                            description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore:
                              keep edits.'
                          include:
                            type: array
                            items:
                              type: string
                            description: Globs. Touch only names that match one.
                          exclude:
                            type: array
                            items:
                              type: string
                            description: Globs. Never touch names that match one.
                          prune:
                            type: boolean
                            description: 'false: release a variable instead of deleting it.'
                          adopt:
                            type: boolean
                            description: Allow overwriting or deleting a sensitive variable that is nobody's.
                backendType:
                  description: The backend for a module that has none.
                  type: string
                  pattern: ^[a-z][a-z0-9]*$|[$%]\{
                backendConfig:
                  description: Settings for the module's backend block.
                  type: object
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  x-kubernetes-map-type: atomic
                backendFiles:
                  description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                  type: array
                  items:
                    description: A path, relative to this file.
                    type: string
                    pattern: ^[^\x00]+$|[$%]\{
                workspace:
                  description: The Terraform workspace that holds the state.
                  type: string
                  pattern: ^\w[-\w.]*$|[$%]\{
                stateFromPipeline:
                  type: boolean
                  description: Refuse to run until backendConfig or workspace says where the state is.
            status:
              type: object
              description: How far the layer has reached its stacks.
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this describes.
                stacks:
                  type: integer
                  description: How many stacks take it.
                ready:
                  type: integer
                  description: How many of those are Ready on this generation of it.
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: varstacksets.varsmith.dev
spec:
  group: varsmith.dev
  scope: Namespaced
  names:
    kind: VarStackSet
    plural: varstacksets
    singular: varstackset
    categories:
      - varsmith
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].reason
        - name: Stacks
          type: integer
          jsonPath: .status.stacks
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Many stacks from one template.
          properties:
            spec:
              description: Many stacks from one template.
              type: object
              properties:
                matrix:
                  description: Labels, each with its values. Every combination is a stack.
                  type: object
                  additionalProperties:
                    type: array
                    items:
                      type: string
                  x-kubernetes-map-type: atomic
                exclude:
                  description: A combination that holds one of these is left out.
                  type: array
                  items:
                    type: object
                    additionalProperties:
                      type: string
                name:
                  type: string
                  description: 'A template of labels. Default: the set''s name, then their values.'
                template:
                  description: The spec of each stack. Its templates can read ${label.KEY} and ${stack.name}.
                  type: object
                  properties:
                    layers:
                      description: Layers to take by name, weakest first.
                      type: array
                      items:
                        type: string
                    owner:
                      description: 'The name on claims and history. It starts with NAMESPACE/. Default: NAMESPACE/STACK.'
                      type: string
                      pattern: ^[-\w./@:]{1,200}$
                    pin:
                      description: Hold the values of the version with this digest.
                      type: string
                      pattern: ^[0-9a-f]{7,64}$
                    suspend:
                      description: Deliver nothing until this is unset. The targets keep what they have.
                      type: boolean
                    deletionPolicy:
                      description: 'Whether the variables stay or go when the stack or a target is removed. Default: "retain".'
                      enum:
                        - delete
                        - retain
                      type: string
                    vars:
                      description: Variables, each with one of value, valueFrom and computed.
                      type: array
                      items:
                        description: One variable's value.
                        type: object
                        required:
                          - name
                        oneOf:
                          - required:
                              - value
                          - required:
                              - valueFrom
                          - required:
                              - computed
                        properties:
                          name:
                            description: The variable's name in the module.
                            type: string
                            pattern: ^[^\s=]+$
                          value:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: Any value, null included.
                          valueFrom:
                            description: One value that is kept somewhere else.
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                          computed:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: 'A template: every string in it may hold ${...}.'
                          description:
                            description: Shown in targets that have descriptions, in place of the module's.
                            type: string
                          sensitive:
                            description: Keep the value out of statuses and logs, and seal it in history. One that is written
                              inline can still be read here.
                            type: boolean
                          override:
                            description: Beat this layer's or stack's varsFrom.
                            type: boolean
                          merge:
                            description: Merge maps into the weaker value, at any depth.
                            type: boolean
                          final:
                            description: Make any stronger, different value an error.
                            type: boolean
                    values:
                      description: 'Plain values by name: short for `vars` entries with no flags.'
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    computed:
                      description: Templates by name, computed for each stack.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    locals:
                      description: Templates by name, for other templates to read. Never delivered.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    varsFrom:
                      description: Sources of values. A later one beats an earlier one.
                      type: array
                      items:
                        type: object
                        required:
                          - kind
                        properties:
                          kind:
                            type: string
                            enum:
                              - File
                              - ConfigMap
                              - Secret
                              - Sops
                              - Vault
                              - AwsSecret
                              - AwsParameters
                              - GcpSecret
                              - AzureSecret
                              - Command
                              - Outputs
                              - Plugin
                              - configMap
                              - secret
                            description: |-
                              File: For the command line only: the operator lends no files or environment, and refuses it.
                              ConfigMap: A ConfigMap of the stack's namespace, or for a ClusterVarLayer a shared one of the operator's.
                              Secret: The same for a Secret. Its values are sensitive.
                              Sops: For the command line only: the operator lends no files or environment, and refuses it.
                              Vault: A KV secret in Vault or OpenBao.
                              AwsSecret: A secret in AWS Secrets Manager.
                              AwsParameters: One parameter of AWS Systems Manager, or all below a path.
                              GcpSecret: A secret in Google Cloud's Secret Manager.
                              AzureSecret: A secret in Azure Key Vault.
                              Command: What a program prints. The operator refuses it.
                              Outputs: The outputs of one of stack, module and workspace.
                              Plugin: A source that an installed package adds.
                          use:
                            description: 'Plugin: The plug-in''s name. An operator''s allowedPlugins must list it.'
                            type: string
                            pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                          with:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: 'Plugin: The plug-in''s own settings, which its documentation lists.'
                          varsKeys:
                            type: array
                            items:
                              type: string
                            description: 'The keys to take, each "key", "key:variable" or "key.path:variable". Default: all.'
                          optional:
                            description: Carry on if it does not exist. Any other failure to read it is still an error.
                            type: boolean
                          sensitive:
                            type: boolean
                            description: |-
                              File, ConfigMap, Secret, Sops, Vault, AwsSecret, AwsParameters, GcpSecret, AzureSecret, Outputs, Plugin: Treat every value as sensitive.
                              Command: Treat every value as sensitive. Default: true.
                          merge:
                            description: Merge maps into the weaker value, at any depth.
                            type: boolean
                          stack:
                            description: 'Outputs: A stack of this namespace with a job target. This one waits for it.'
                            type: string
                            pattern: ^.+$|[$%]\{
                          mock:
                            description: 'Outputs: Stand-ins for that stack''s outputs, for `varsmith check`. The operator
                              delivers none.'
                            type: object
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                          module:
                            type: string
                            description: 'Outputs: For the command line only: the operator lends no files or environment,
                              and refuses it.'
                          workspace:
                            description: 'Outputs: An HCP Terraform or Terraform Enterprise workspace.'
                            type: object
                            required:
                              - organization
                              - name
                            properties:
                              organization:
                                description: The organization.
                                type: string
                              name:
                                description: The workspace's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              address:
                                description: A host name or a URL. Plain http is for loopback only.
                                type: string
                              tokenFrom:
                                description: Where the service's token is. In a cluster, use secretKeyRef.
                                type: object
                                oneOf:
                                  - required:
                                      - env
                                  - required:
                                      - file
                                  - required:
                                      - configMapKeyRef
                                  - required:
                                      - secretKeyRef
                                  - required:
                                      - source
                                properties:
                                  env:
                                    type: string
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                  file:
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                    type: string
                                    pattern: ^[^\x00]+$|[$%]\{
                                  configMapKeyRef:
                                    description: One key of a ConfigMap.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  secretKeyRef:
                                    description: One key of a Secret. Its text is sensitive.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  source:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: Any source, with the fields of an entry of varsFrom.
                                  key:
                                    description: 'A key of the source, or a path into one. Default: the whole.'
                                    type: string
                                    pattern: ^.+$|[$%]\{
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                          command:
                            description: 'Command: The program and its arguments. No shell.'
                            type: array
                            items:
                              type: string
                              pattern: ^[^\x00]*$|[$%]\{
                          format:
                            description: 'Command: How its output gives keys. Default: "json".'
                            enum:
                              - env
                              - json
                              - tfvars
                              - yaml
                            type: string
                          timeout:
                            description: 'Command: How long it may take, such as 30s or 2m. Default: "60s".'
                            type: string
                            pattern: ^[1-9][0-9]{0,3}[sm]?$|[$%]\{
                          vault:
                            description: 'AzureSecret: The vault''s name, or its URL.'
                            type: string
                            pattern: ^[^\s@]+$|[$%]\{
                          name:
                            type: string
                            description: |-
                              ConfigMap, Secret: The object's name.
                              AwsSecret, AwsParameters: A name or an ARN.
                              GcpSecret: The secret's own name.
                              AzureSecret: The secret's name.
                          version:
                            x-kubernetes-int-or-string: true
                            description: |-
                              Vault: The secret's version, in KV version 2. Default: the latest.
                              AwsSecret: A version's id or stage. Default: AWSCURRENT.
                              GcpSecret: A version's number or alias. Default: "latest".
                              AzureSecret: A version's id. Default: the latest.
                          credentialsFrom:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                            description: |-
                              AwsSecret, AwsParameters: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The operator needs one.
                              GcpSecret: A Secret with GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. The operator needs one.
                              AzureSecret: A Secret with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. The operator needs one.
                          project:
                            description: 'GcpSecret: The project''s id or number.'
                            type: string
                            pattern: ^[a-z0-9][-a-z0-9.:]{0,127}$|[$%]\{
                          location:
                            description: 'GcpSecret: The location of a regional secret.'
                            type: string
                            pattern: ^[a-z][-a-z0-9]{0,62}$|[$%]\{
                          path:
                            type: string
                            description: |-
                              File, Sops: For the command line only: the operator lends no files or environment, and refuses it.
                              Vault: The secret's path, without the mount and without data/.
                              AwsParameters: In place of name: all below this /path.
                          region:
                            description: 'AwsSecret, AwsParameters: The region. Default: the ARN''s, else the login''s.'
                            type: string
                            pattern: ^[a-z0-9]+(-[a-z0-9]+)+$|[$%]\{
                          roleArn:
                            description: 'AwsSecret, AwsParameters: The ARN of a role to assume for the read.'
                            type: string
                            pattern: ^arn:[-a-z]+:iam::[0-9]{12}:role/[-\w+=,.@/]+$|[$%]\{
                          mount:
                            description: 'Vault: Where the KV engine is mounted. A Vault namespace can lead it. Default: "secret".'
                            type: string
                          address:
                            description: 'Vault: A host name or a URL. Plain http is for loopback only.'
                            type: string
                          tokenFrom:
                            description: 'Vault: Where the service''s token is. In a cluster, use secretKeyRef.'
                            type: object
                            oneOf:
                              - required:
                                  - env
                              - required:
                                  - file
                              - required:
                                  - configMapKeyRef
                              - required:
                                  - secretKeyRef
                              - required:
                                  - source
                            properties:
                              env:
                                type: string
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                              file:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapKeyRef:
                                description: One key of a ConfigMap.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              secretKeyRef:
                                description: One key of a Secret. Its text is sensitive.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              source:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                description: Any source, with the fields of an entry of varsFrom.
                              key:
                                description: 'A key of the source, or a path into one. Default: the whole.'
                                type: string
                                pattern: ^.+$|[$%]\{
                              optional:
                                description: Carry on if it does not exist. Any other failure to read it is still an error.
                                type: boolean
                        x-kubernetes-validations:
                          - rule: self.kind != 'File' || has(self.path)
                            message: a File source needs path
                          - rule: self.kind != 'ConfigMap' || has(self.name)
                            message: a ConfigMap source needs name
                          - rule: self.kind != 'Secret' || has(self.name)
                            message: a Secret source needs name
                          - rule: self.kind != 'Sops' || has(self.path)
                            message: a Sops source needs path
                          - rule: self.kind != 'Vault' || has(self.path)
                            message: a Vault source needs path
                          - rule: self.kind != 'AwsSecret' || has(self.name)
                            message: a AwsSecret source needs name
                          - rule: self.kind != 'GcpSecret' || has(self.project)
                            message: a GcpSecret source needs project
                          - rule: self.kind != 'GcpSecret' || has(self.name)
                            message: a GcpSecret source needs name
                          - rule: self.kind != 'AzureSecret' || has(self.vault)
                            message: a AzureSecret source needs vault
                          - rule: self.kind != 'AzureSecret' || has(self.name)
                            message: a AzureSecret source needs name
                          - rule: self.kind != 'Command' || has(self.command)
                            message: a Command source needs command
                          - rule: self.kind != 'Plugin' || has(self.use)
                            message: a Plugin source needs use
                    precedence:
                      description: 'Whether varsFrom or the inline values win here. Default: "varsFrom".'
                      enum:
                        - vars
                        - varsFrom
                      type: string
                    variables:
                      description: The environment of every task. TF_VAR_ keeps its prefix.
                      type: array
                      items:
                        description: 'As in a container: a later envFrom beats an earlier one, and env beats them all.'
                        type: object
                        properties:
                          env:
                            description: Environment variables. They beat envFrom.
                            type: array
                            items:
                              description: One environment variable.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The environment variable's name.
                                  type: string
                                  pattern: ^[ -<>-~]+$
                                value:
                                  description: 'Taken as it stands: $(NAME) is not expanded.'
                                  type: string
                                  pattern: ^[^\x00]*$
                                valueFrom:
                                  description: One value that is kept somewhere else.
                                  type: object
                                  oneOf:
                                    - required:
                                        - env
                                    - required:
                                        - file
                                    - required:
                                        - configMapKeyRef
                                    - required:
                                        - secretKeyRef
                                    - required:
                                        - source
                                  properties:
                                    env:
                                      type: string
                                      description: 'For the command line only: the operator lends no files or environment,
                                        and refuses it.'
                                    file:
                                      description: 'For the command line only: the operator lends no files or environment,
                                        and refuses it.'
                                      type: string
                                      pattern: ^[^\x00]+$|[$%]\{
                                    configMapKeyRef:
                                      description: One key of a ConfigMap.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          description: The object's name.
                                          type: string
                                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                        key:
                                          description: The key to read.
                                          type: string
                                        optional:
                                          description: Carry on if it does not exist. Any other failure to read it is still
                                            an error.
                                          type: boolean
                                    secretKeyRef:
                                      description: One key of a Secret. Its text is sensitive.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          description: The object's name.
                                          type: string
                                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                        key:
                                          description: The key to read.
                                          type: string
                                        optional:
                                          description: Carry on if it does not exist. Any other failure to read it is still
                                            an error.
                                          type: boolean
                                    source:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                      description: Any source, with the fields of an entry of varsFrom.
                                    key:
                                      description: 'A key of the source, or a path into one. Default: the whole.'
                                      type: string
                                      pattern: ^.+$|[$%]\{
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                computed:
                                  type: string
                                  description: A template, which may hold ${...}.
                                sensitive:
                                  description: Never print or store the value in the clear.
                                  type: boolean
                          envFrom:
                            description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                            type: array
                            items:
                              description: Every key of a ConfigMap or Secret.
                              type: object
                              oneOf:
                                - required:
                                    - configMapRef
                                - required:
                                    - secretRef
                              properties:
                                configMapRef:
                                  description: Every key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretRef:
                                  description: Every key of a Secret. Their texts are sensitive.
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                prefix:
                                  description: Put before each key.
                                  type: string
                                  pattern: ^[ -<>-~]*$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                    dependsOn:
                      description: A new version waits until these stacks are Ready on the same inputs. Each entry is a stack's
                        name, or a map with `stack` (a name) or `selector` (a label selector), and `soak` (how long they must
                        have been Ready, such as 10m).
                      type: array
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                    credentials:
                      description: A Secret whose keys become the environment of every task, but of no version or target.
                      type: array
                      items:
                        description: A Secret whose keys become the environment of every task, but of no version or target.
                        type: object
                        required:
                          - secretNameRef
                        properties:
                          secretNameRef:
                            description: The Secret to take.
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                              key:
                                type: string
                                description: Take only this key.
                    taskOptions:
                      description: Settings for some of the tasks.
                      type: array
                      items:
                        description: Settings for some of the tasks.
                        type: object
                        required:
                          - for
                        properties:
                          for:
                            description: 'The tasks that this entry is for: *, setup, or [pre|post]init|plan|apply, with -delete
                              for destroy.'
                            type: array
                            items:
                              description: '*, setup, or [pre|post]init|plan|apply, with -delete for destroy.'
                              type: string
                              pattern: ^(\*|(setup|(pre|post)?(init|plan|apply))(-delete)?)$
                          script:
                            description: 'Replaces the task''s default command. It runs under sh unless it starts with #!.'
                            type: object
                            oneOf:
                              - required:
                                  - inline
                              - required:
                                  - path
                              - required:
                                  - configMapSelector
                            properties:
                              inline:
                                type: string
                                description: The script itself.
                              path:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]+$|[$%]\{
                              configMapSelector:
                                description: The key of a ConfigMap that holds the script.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  key:
                                    description: The key to read.
                                    type: string
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                          env:
                            description: Environment variables. They beat envFrom.
                            type: array
                            items:
                              description: One environment variable.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The environment variable's name.
                                  type: string
                                  pattern: ^[ -<>-~]+$
                                value:
                                  description: 'Taken as it stands: $(NAME) is not expanded.'
                                  type: string
                                  pattern: ^[^\x00]*$
                                valueFrom:
                                  description: One value that is kept somewhere else.
                                  type: object
                                  oneOf:
                                    - required:
                                        - env
                                    - required:
                                        - file
                                    - required:
                                        - configMapKeyRef
                                    - required:
                                        - secretKeyRef
                                    - required:
                                        - source
                                  properties:
                                    env:
                                      type: string
                                      description: 'For the command line only: the operator lends no files or environment,
                                        and refuses it.'
                                    file:
                                      description: 'For the command line only: the operator lends no files or environment,
                                        and refuses it.'
                                      type: string
                                      pattern: ^[^\x00]+$|[$%]\{
                                    configMapKeyRef:
                                      description: One key of a ConfigMap.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          description: The object's name.
                                          type: string
                                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                        key:
                                          description: The key to read.
                                          type: string
                                        optional:
                                          description: Carry on if it does not exist. Any other failure to read it is still
                                            an error.
                                          type: boolean
                                    secretKeyRef:
                                      description: One key of a Secret. Its text is sensitive.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          description: The object's name.
                                          type: string
                                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                        key:
                                          description: The key to read.
                                          type: string
                                        optional:
                                          description: Carry on if it does not exist. Any other failure to read it is still
                                            an error.
                                          type: boolean
                                    source:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                      description: Any source, with the fields of an entry of varsFrom.
                                    key:
                                      description: 'A key of the source, or a path into one. Default: the whole.'
                                      type: string
                                      pattern: ^.+$|[$%]\{
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                computed:
                                  type: string
                                  description: A template, which may hold ${...}.
                                sensitive:
                                  description: Never print or store the value in the clear.
                                  type: boolean
                          envFrom:
                            description: Whole ConfigMaps and Secrets. A later one beats an earlier one.
                            type: array
                            items:
                              description: Every key of a ConfigMap or Secret.
                              type: object
                              oneOf:
                                - required:
                                    - configMapRef
                                - required:
                                    - secretRef
                              properties:
                                configMapRef:
                                  description: Every key of a ConfigMap.
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                secretRef:
                                  description: Every key of a Secret. Their texts are sensitive.
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$
                                    optional:
                                      description: Carry on if it does not exist. Any other failure to read it is still an
                                        error.
                                      type: boolean
                                prefix:
                                  description: Put before each key.
                                  type: string
                                  pattern: ^[ -<>-~]*$
                                optional:
                                  description: Carry on if it does not exist. Any other failure to read it is still an error.
                                  type: boolean
                    policy:
                      description: What may be touched in a workspace, variable set or Secret. Each field is inherited on
                        its own.
                      type: object
                      properties:
                        onDriftStrategy:
                          enum:
                            - ignore
                            - reconcile
                            - tolerate
                          type: string
                          description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s. ignore:
                            keep edits.'
                        include:
                          type: array
                          items:
                            type: string
                          description: Globs. Touch only names that match one.
                        exclude:
                          type: array
                          items:
                            type: string
                          description: Globs. Never touch names that match one.
                        prune:
                          type: boolean
                          description: 'false: release a variable instead of deleting it.'
                        adopt:
                          type: boolean
                          description: Allow overwriting or deleting a sensitive variable that is nobody's.
                    module:
                      description: The module whose variables these are.
                      type: object
                      oneOf:
                        - required:
                            - path
                        - required:
                            - git
                        - required:
                            - configMap
                      properties:
                        path:
                          description: 'For the command line only: the operator lends no files or environment, and refuses
                            it.'
                          type: string
                          pattern: ^[^\x00]+$|[$%]\{
                        git:
                          description: A module in a git repository.
                          type: object
                          required:
                            - url
                          properties:
                            url:
                              description: The repository's URL, with no password in it.
                              type: string
                              pattern: ^[^\s-]\S*$|[$%]\{
                            ref:
                              description: 'A branch, tag or commit. Default: "HEAD".'
                              type: string
                              pattern: ^[^\s:+*-][^\s:*]*$|[$%]\{
                            path:
                              description: 'The module''s folder in the repository. Default: ".".'
                              type: string
                              pattern: ^[^\x00]*$|[$%]\{
                            secretRef:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              description: 'A Secret: username and password, or identity and known_hosts.'
                        configMap:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The object's name.
                              type: string
                              pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                          description: A ConfigMap with a key for each file.
                    targets:
                      description: Where the values go. Each entry has one kind of target.
                      type: array
                      items:
                        type: object
                        oneOf:
                          - required:
                              - file
                          - required:
                              - workspace
                          - required:
                              - variableSet
                          - required:
                              - coder
                          - required:
                              - secret
                          - required:
                              - job
                          - required:
                              - plugin
                        properties:
                          file:
                            description: 'For the command line only: the operator lends no files or environment, and refuses
                              it.'
                            type: object
                            required:
                              - path
                            properties:
                              path:
                                description: 'For the command line only: the operator lends no files or environment, and refuses
                                  it.'
                                type: string
                                pattern: ^[^\x00]*\.tfvars(\.json)?$|[$%]\{
                          workspace:
                            description: An HCP Terraform or Terraform Enterprise workspace. Defaults come from the module's
                              backend block.
                            type: object
                            properties:
                              address:
                                description: A host name or a URL. Plain http is for loopback only.
                                type: string
                              organization:
                                description: The organization.
                                type: string
                              name:
                                description: The workspace's name.
                                type: string
                                pattern: ^[-A-Za-z0-9_]([-A-Za-z0-9_.]{0,251}[-A-Za-z0-9_])?$|[$%]\{
                              run:
                                description: 'The run to start after a change. Default: "none".'
                                enum:
                                  - apply
                                  - none
                                  - plan
                                type: string
                              timeout:
                                description: 'Seconds that a command waits for the run to end. Default: 3600.'
                                type: integer
                              tokenFrom:
                                description: Where the service's token is. In a cluster, use secretKeyRef.
                                type: object
                                oneOf:
                                  - required:
                                      - env
                                  - required:
                                      - file
                                  - required:
                                      - configMapKeyRef
                                  - required:
                                      - secretKeyRef
                                  - required:
                                      - source
                                properties:
                                  env:
                                    type: string
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                  file:
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                    type: string
                                    pattern: ^[^\x00]+$|[$%]\{
                                  configMapKeyRef:
                                    description: One key of a ConfigMap.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  secretKeyRef:
                                    description: One key of a Secret. Its text is sensitive.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  source:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: Any source, with the fields of an entry of varsFrom.
                                  key:
                                    description: 'A key of the source, or a path into one. Default: the whole.'
                                    type: string
                                    pattern: ^.+$|[$%]\{
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              policy:
                                description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                                  on its own.
                                type: object
                                properties:
                                  onDriftStrategy:
                                    enum:
                                      - ignore
                                      - reconcile
                                      - tolerate
                                    type: string
                                    description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                      ignore: keep edits.'
                                  include:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Touch only names that match one.
                                  exclude:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Never touch names that match one.
                                  prune:
                                    type: boolean
                                    description: 'false: release a variable instead of deleting it.'
                                  adopt:
                                    type: boolean
                                    description: Allow overwriting or deleting a sensitive variable that is nobody's.
                          variableSet:
                            description: An HCP Terraform or Terraform Enterprise variable set, created if need be.
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                description: The set's name.
                                type: string
                              address:
                                description: A host name or a URL. Plain http is for loopback only.
                                type: string
                              organization:
                                description: The organization.
                                type: string
                              workspaces:
                                description: Names of workspaces to attach it to.
                                type: array
                                items:
                                  type: string
                              projects:
                                description: Names of projects to attach it to.
                                type: array
                                items:
                                  type: string
                              global:
                                type: boolean
                                description: Apply it to every workspace.
                              priority:
                                type: boolean
                                description: Let it beat workspace variables and -var.
                              tokenFrom:
                                description: Where the service's token is. In a cluster, use secretKeyRef.
                                type: object
                                oneOf:
                                  - required:
                                      - env
                                  - required:
                                      - file
                                  - required:
                                      - configMapKeyRef
                                  - required:
                                      - secretKeyRef
                                  - required:
                                      - source
                                properties:
                                  env:
                                    type: string
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                  file:
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                    type: string
                                    pattern: ^[^\x00]+$|[$%]\{
                                  configMapKeyRef:
                                    description: One key of a ConfigMap.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  secretKeyRef:
                                    description: One key of a Secret. Its text is sensitive.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  source:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: Any source, with the fields of an entry of varsFrom.
                                  key:
                                    description: 'A key of the source, or a path into one. Default: the whole.'
                                    type: string
                                    pattern: ^.+$|[$%]\{
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                              policy:
                                description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                                  on its own.
                                type: object
                                properties:
                                  onDriftStrategy:
                                    enum:
                                      - ignore
                                      - reconcile
                                      - tolerate
                                    type: string
                                    description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                      ignore: keep edits.'
                                  include:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Touch only names that match one.
                                  exclude:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Never touch names that match one.
                                  prune:
                                    type: boolean
                                    description: 'false: release a variable instead of deleting it.'
                                  adopt:
                                    type: boolean
                                    description: Allow overwriting or deleting a sensitive variable that is nobody's.
                          coder:
                            description: A Coder template, created if need be.
                            type: object
                            required:
                              - template
                            properties:
                              template:
                                description: The template's name.
                                type: string
                                pattern: ^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$|[$%]\{
                              address:
                                description: A host name or a URL. Plain http is for loopback only.
                                type: string
                              organization:
                                description: The organization.
                                type: string
                              name:
                                type: string
                                description: 'The version''s name. Default: varsmith- and the start of its digest.'
                              message:
                                description: The version's message.
                                type: string
                                pattern: ^[^\x00]*$|[$%]\{
                              tags:
                                type: object
                                additionalProperties:
                                  type: string
                                description: 'Provisioner tags. Default: those of the active version.'
                              activate:
                                description: 'Make each new version the active one. Default: true.'
                                type: boolean
                              timeout:
                                description: 'Seconds to wait for the version''s import to end. Default: 600.'
                                type: integer
                              tokenFrom:
                                description: Where the service's token is. In a cluster, use secretKeyRef.
                                type: object
                                oneOf:
                                  - required:
                                      - env
                                  - required:
                                      - file
                                  - required:
                                      - configMapKeyRef
                                  - required:
                                      - secretKeyRef
                                  - required:
                                      - source
                                properties:
                                  env:
                                    type: string
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                  file:
                                    description: 'For the command line only: the operator lends no files or environment, and
                                      refuses it.'
                                    type: string
                                    pattern: ^[^\x00]+$|[$%]\{
                                  configMapKeyRef:
                                    description: One key of a ConfigMap.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  secretKeyRef:
                                    description: One key of a Secret. Its text is sensitive.
                                    type: object
                                    required:
                                      - name
                                      - key
                                    properties:
                                      name:
                                        description: The object's name.
                                        type: string
                                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                      key:
                                        description: The key to read.
                                        type: string
                                      optional:
                                        description: Carry on if it does not exist. Any other failure to read it is still
                                          an error.
                                        type: boolean
                                  source:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: Any source, with the fields of an entry of varsFrom.
                                  key:
                                    description: 'A key of the source, or a path into one. Default: the whole.'
                                    type: string
                                    pattern: ^.+$|[$%]\{
                                  optional:
                                    description: Carry on if it does not exist. Any other failure to read it is still an error.
                                    type: boolean
                          secret:
                            description: A Kubernetes Secret in the stack's namespace.
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                description: The object's name.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              format:
                                description: 'keys: a key a variable. env: for envFrom. tfvars: one JSON var file. Default:
                                  "keys".'
                                enum:
                                  - env
                                  - keys
                                  - tfvars
                                type: string
                              key:
                                description: 'The key of the tfvars format''s file. Default: "terraform.tfvars.json".'
                                type: string
                                pattern: ^[-._a-zA-Z0-9]+$|[$%]\{
                              notify:
                                description: A tofu-controller or GalleyBytes resource to nudge after a change.
                                type: array
                                items:
                                  description: A tofu-controller or GalleyBytes resource to nudge after a change.
                                  type: object
                                  required:
                                    - apiVersion
                                    - name
                                  properties:
                                    apiVersion:
                                      description: infra.contrib.fluxcd.io/... or tf.galleybytes.com/...
                                      type: string
                                      pattern: ^(infra\.contrib\.fluxcd\.io|tf\.galleybytes\.com)/\w+$|[$%]\{
                                    name:
                                      description: The object's name.
                                      type: string
                                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                    kind:
                                      description: 'The resource''s kind. Default: "Terraform".'
                                      enum:
                                        - Terraform
                                      type: string
                                    wait:
                                      description: The stack is Ready only when this tofu-controller resource is, on the new
                                        values.
                                      type: boolean
                              policy:
                                description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                                  on its own.
                                type: object
                                properties:
                                  onDriftStrategy:
                                    enum:
                                      - ignore
                                      - reconcile
                                      - tolerate
                                    type: string
                                    description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                      ignore: keep edits.'
                                  include:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Touch only names that match one.
                                  exclude:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Never touch names that match one.
                                  prune:
                                    type: boolean
                                    description: 'false: release a variable instead of deleting it.'
                                  adopt:
                                    type: boolean
                                    description: Allow overwriting or deleting a sensitive variable that is nobody's.
                          job:
                            description: A Kubernetes Job that runs the stack's tasks, once a version.
                            type: object
                            properties:
                              image:
                                description: 'Needs the engine and sh, and git for a git module. Default: "ghcr.io/opentofu/opentofu:1.11.5".'
                                type: string
                              engine:
                                description: 'The program in the image. Default: "tofu".'
                                enum:
                                  - terraform
                                  - tofu
                                type: string
                              serviceAccountName:
                                description: The pod's account, which needs rights to the state.
                                type: string
                                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                              approve:
                                description: auto, or the digest of the version to apply. Unset, Jobs only plan.
                                type: string
                                pattern: ^(auto|[0-9a-f]{7,64})$|[$%]\{
                              destroyOnDelete:
                                description: Run the -delete tasks when the stack is deleted.
                                type: boolean
                              outputs:
                                type: boolean
                                description: 'Keep the outputs of a module with its own backend in a Secret. true: must. false:
                                  never. Unset: try.'
                              timeout:
                                description: 'Seconds until Kubernetes stops the Job. Default: 3600.'
                                type: integer
                              podTemplate:
                                description: Where the Job's pod runs, and what it has besides its tasks.
                                type: object
                                properties:
                                  labels:
                                    description: More labels for the pod.
                                    type: object
                                    additionalProperties:
                                      type: string
                                  annotations:
                                    description: More annotations for the pod.
                                    type: object
                                    additionalProperties:
                                      type: string
                                  nodeSelector:
                                    description: Labels that its node must have.
                                    type: object
                                    additionalProperties:
                                      type: string
                                  tolerations:
                                    description: The taints that it tolerates, as a pod has them.
                                    type: array
                                    items:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                  affinity:
                                    description: nodeAffinity, podAffinity and podAntiAffinity, as in a pod.
                                    type: object
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                                  priorityClassName:
                                    description: The PriorityClass of the pod.
                                    type: string
                                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  imagePullSecrets:
                                    description: Secrets with logins for the image's registry.
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: The object's name.
                                          type: string
                                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$|[$%]\{
                                  resources:
                                    description: For each task's container. They run one at a time, so the pod needs this
                                      once.
                                    type: object
                                    properties:
                                      requests:
                                        description: By resource, such as cpu and memory, what is reserved.
                                        type: object
                                        additionalProperties:
                                          x-kubernetes-preserve-unknown-fields: true
                                          nullable: true
                                      limits:
                                        description: By resource, the most that may be used.
                                        type: object
                                        additionalProperties:
                                          x-kubernetes-preserve-unknown-fields: true
                                          nullable: true
                                  volumes:
                                    description: A volume, of a kind that the restricted Pod Security Standard allows.
                                    type: array
                                    items:
                                      description: A volume, of a kind that the restricted Pod Security Standard allows.
                                      type: object
                                      required:
                                        - name
                                      oneOf:
                                        - required:
                                            - configMap
                                        - required:
                                            - csi
                                        - required:
                                            - downwardAPI
                                        - required:
                                            - emptyDir
                                        - required:
                                            - ephemeral
                                        - required:
                                            - persistentVolumeClaim
                                        - required:
                                            - projected
                                        - required:
                                            - secret
                                      properties:
                                        name:
                                          description: The volume's name.
                                          type: string
                                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                        configMap:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        csi:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        downwardAPI:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        emptyDir:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        ephemeral:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        persistentVolumeClaim:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        projected:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                        secret:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-preserve-unknown-fields: true
                                            nullable: true
                                          description: This kind of volume, as a pod has it.
                                  volumeMounts:
                                    description: Where every task finds one of the volumes.
                                    type: array
                                    items:
                                      description: Where every task finds one of the volumes.
                                      type: object
                                      required:
                                        - name
                                        - mountPath
                                      properties:
                                        name:
                                          description: The volume's name.
                                          type: string
                                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$|[$%]\{
                                        mountPath:
                                          description: An absolute path, outside /varsmith.
                                          type: string
                                          pattern: ^/[^:]*$|[$%]\{
                                        subPath:
                                          type: string
                                          description: Mount only this part of the volume.
                                        readOnly:
                                          description: Allow no writing.
                                          type: boolean
                          plugin:
                            description: A target that an installed package adds.
                            type: object
                            required:
                              - use
                            properties:
                              use:
                                description: The plug-in's name. An operator's allowedPlugins must list it.
                                type: string
                                pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$|[$%]\{
                              with:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                description: The plug-in's own settings, which its documentation lists.
                              policy:
                                description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                                  on its own.
                                type: object
                                properties:
                                  onDriftStrategy:
                                    enum:
                                      - ignore
                                      - reconcile
                                      - tolerate
                                    type: string
                                    description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                      ignore: keep edits.'
                                  include:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Touch only names that match one.
                                  exclude:
                                    type: array
                                    items:
                                      type: string
                                    description: Globs. Never touch names that match one.
                                  prune:
                                    type: boolean
                                    description: 'false: release a variable instead of deleting it.'
                                  adopt:
                                    type: boolean
                                    description: Allow overwriting or deleting a sensitive variable that is nobody's.
                          policy:
                            description: What may be touched in a workspace, variable set or Secret. Each field is inherited
                              on its own.
                            type: object
                            properties:
                              onDriftStrategy:
                                enum:
                                  - ignore
                                  - reconcile
                                  - tolerate
                                type: string
                                description: 'tolerate (default): revert edits to ours. reconcile: also delete nobody''s.
                                  ignore: keep edits.'
                              include:
                                type: array
                                items:
                                  type: string
                                description: Globs. Touch only names that match one.
                              exclude:
                                type: array
                                items:
                                  type: string
                                description: Globs. Never touch names that match one.
                              prune:
                                type: boolean
                                description: 'false: release a variable instead of deleting it.'
                              adopt:
                                type: boolean
                                description: Allow overwriting or deleting a sensitive variable that is nobody's.
                    backendType:
                      description: The backend for a module that has none.
                      type: string
                      pattern: ^[a-z][a-z0-9]*$|[$%]\{
                    backendConfig:
                      description: Settings for the module's backend block.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    backendFiles:
                      description: 'For the command line only: the operator lends no files or environment, and refuses it.'
                      type: array
                      items:
                        description: A path, relative to this file.
                        type: string
                        pattern: ^[^\x00]+$|[$%]\{
                    workspace:
                      description: The Terraform workspace that holds the state.
                      type: string
                      pattern: ^\w[-\w.]*$|[$%]\{
                    stateFromPipeline:
                      type: boolean
                      description: Refuse to run until backendConfig or workspace says where the state is.
                  x-kubernetes-map-type: atomic
            status:
              type: object
              description: What the operator last found. It holds no values.
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this describes.
                stacks:
                  type: integer
                  description: How many stacks it has made.
                conditions:
                  type: array
                  description: Ready once its stacks exist as it says. Each stack has its own status.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      observedGeneration:
                        type: integer
                        description: The generation that this describes.
                      type:
                        type: string
                        description: Ready, Reconciling or Stalled.
                      status:
                        type: string
                        description: Ready is True once its stacks exist as it says. The others are listed only while True.
                      reason:
                        type: string
                        description: Reconciled, or why the set is not ready.
                      message:
                        type: string
                        description: The details. It names variables, and never holds a sensitive value.
                      lastTransitionTime:
                        type: string
                        description: When the status last changed.
      subresources:
        status: {}
