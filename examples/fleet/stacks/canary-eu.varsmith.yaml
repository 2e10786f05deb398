apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {name: canary-eu, labels: {ring: canary}}
spec:
  module: {path: ../modules/cluster}
  workspace: canary-eu
  layers: [europe]
  vars:
    - {name: name, value: canary-eu}
  targets:
    - file: {path: ../out/canary-eu.tfvars}
