apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: modules, namespace: default}
spec:
  interval: 5m
  url: https://git.example.com/platform/modules.git
  ref: {tag: v2.1.0}
  secretRef: {name: git}
---
apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata: {name: cluster, namespace: default}
spec:
  interval: 10m
  approvePlan: auto
  destroyResourcesOnDeletion: true
  path: ./cluster
  sourceRef: {kind: GitRepository, name: modules}
  workspace: prod
  writeOutputsToSecret: {name: cluster-outputs}
  values: {team: data}
  vars:
    - {name: region, value: eu-west-1}
    - {name: size, value: small}
    - name: pool
      value: {min: 1, spot: true, zones: [a, b]}
  varsFrom:
    - {kind: ConfigMap, name: settings}
    - {kind: Secret, name: database, varsKeys: ["password:db_password", size], optional: true}
  runnerPodTemplate:
    spec:
      nodeSelector: {pool: tools}
      env:
        - {name: PROXY, value: proxy.example.com}
        - {name: HTTPS_PROXY, value: "http://$(PROXY):3128/$$HOME"}
