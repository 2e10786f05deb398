# What every cluster gets. This file marks the project's root; each *.varsmith.yaml below belongs to it.
apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: global}
spec:
  selector: {}
  vars:
    - {name: tags, value: {managed_by: platform}}
  varsFrom:
    - {kind: ConfigMap, name: global-vars}
    - {kind: Secret, name: registry, varsKeys: ["token:registry_token"]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: global-vars}
data:
  kubernetes_version: "1.30"
---
# Here only so that the example runs anywhere. Keep real secrets in Vault, a SOPS file or a cluster.
apiVersion: v1
kind: Secret
metadata: {name: registry}
stringData:
  token: not-a-real-token
