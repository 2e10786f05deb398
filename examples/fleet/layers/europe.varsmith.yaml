apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: europe}
spec:
  vars:
    - {name: region, value: eu-west-1, final: true}
    - {name: tags, value: {data_residency: eu}, merge: true}
