apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {name: prod-us, labels: {ring: prod}}
spec:
  module: {path: ../modules/cluster}
  workspace: prod-us
  vars:
    - {name: name, value: prod-us}
    - {name: region, value: us-east-2}
    - {name: node_pool, value: {size: large, min: 3, max: 9}}
  targets:
    - file: {path: ../out/prod-us.tfvars}
