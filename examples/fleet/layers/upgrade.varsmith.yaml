# The canaries try the next version first.
apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: upgrade}
spec:
  selector: {matchLabels: {ring: canary}}
  priority: 10
  vars:
    - {name: kubernetes_version, value: "1.31"}
