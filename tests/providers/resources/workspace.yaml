apiVersion: app.terraform.io/v1alpha2
kind: Workspace
metadata:
  name: network
  namespace: default
  labels: {ring: prod, app.kubernetes.io/instance: platform, kustomize.toolkit.fluxcd.io/name: infra}
spec:
  organization: acme
  name: network-prod
  token:
    secretKeyRef: {name: hcp, key: token}
  allowDestroyPlan: false
  terraformVersion: 1.11.4
  variableSets:
    - name: shared
  terraformVariables:
    - {name: region, value: eu-west-1, description: Où il tourne}
    - {name: version_text, value: "1.30"}
    - {name: answer, value: "y"}
    - name: zones
      hcl: true
      value: |
        ["a", "b"]
    - name: size
      valueFrom:
        configMapKeyRef: {name: settings, key: size}
    - name: password
      sensitive: true
      valueFrom:
        secretKeyRef: {name: database, key: password}
  environmentVariables:
    - {name: TF_LOG, value: info, hcl: true}
