image:
  # No image is published. Build one from the Dockerfile, and push it to a registry of yours.
  repository: varsmith
  tag: ""  # default: the chart's appVersion
  digest: ""  # sha256:..., which is used in place of the tag
  pullPolicy: IfNotPresent
  pullSecrets: []

# The namespaces to serve, each through a Role. Empty: all of them, through a ClusterRole.
namespaces: []

# Namespaces that get the ServiceAccount varsmith-runner, which lets a job target keep its state in the cluster.
runnerNamespaces: []

# Globs of HOST or HOST:PORT that manifests may name for targets, Vault, the clouds and git. Empty: any.
allowedAddresses: []

# The plug-ins that manifests may name. Each must be in the image, and runs with the operator's rights. Empty: none.
allowedPlugins: []

# false withholds the right that the feature needs.
rights:
  jobs: true  # to create and delete Jobs and to list pods, for the job target
  sets: false  # to create and delete VarStacks, for VarStackSets
  notify: true  # to patch tofu-controller's and GalleyBytes' Terraform resources, for a secret target's notify

# Whether to read ClusterVarLayers, which takes a ClusterRole. auto does unless `namespaces` is set.
clusterLayers: auto

# ClusterRoles that add Varsmith's resources to Kubernetes' view, edit and admin roles.
# auto makes them unless `namespaces` is set; true and false decide.
userRoles: auto

replicas: 2  # one leads, and the others stand by
interval: 5m
settle: 1s  # how long a stack's inputs must be quiet before it is delivered
grace: 30s  # the same, once a layer or an optional source has gone away
workers: 4
verbose: false

# Probes and metrics. In an IPv6 cluster, the host is "[::]".
listen: {host: "", port: 8080}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}
scratchSize: 2Gi  # for git checkouts

# For a proxy (HTTPS_PROXY, NO_PROXY) or a private CA (SSL_CERT_FILE, GIT_SSL_CAINFO).
env: []
volumes: []
volumeMounts: []

podDisruptionBudget: true  # with more than one replica, lets a drain evict one at a time

# For the Prometheus Operator, whose CRD must be installed.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

serviceAccount:
  annotations: {}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
affinity: {}
nodeSelector: {}
tolerations: []
