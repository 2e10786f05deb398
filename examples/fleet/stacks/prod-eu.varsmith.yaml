apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {name: prod-eu, labels: {ring: prod}}
spec:
  module: {path: ../modules/cluster}
  workspace: prod-eu
  layers: [europe]
  vars:
    - {name: name, value: prod-eu}
    - {name: node_pool, value: {size: large, min: 3, max: 12}}
    - {name: tags, value: {team: data}, merge: true}
  targets:
    - file: {path: ../out/prod-eu.tfvars}
