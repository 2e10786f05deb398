# A network, a cluster on it and an app on that, in dev and prod. docs/dependencies.md walks through it.
apiVersion: varsmith.dev/v1alpha1
kind: VarStackSet
metadata: {name: platform}
spec:
  paths: "environments/{component}/{env}.tfvars"
  name: "${label.component}-${label.env}"
  template:
    module: {path: "components/${label.component}"}
    workspace: "${label.env}"
    varsFrom:
      - {kind: File, path: "environments/${label.component}/${label.env}.tfvars"}
---
apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: naming}
spec:
  selector: {}
  computed:
    name: "shop-${label.env}"
---
apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: clusters}
spec:
  selector: {matchLabels: {component: cluster}}
  varsFrom:
    - kind: Outputs
      stack: "network-${label.env}"
      varsKeys: ["vpc.id:vpc_id", "subnets"]
      mock: {vpc: {id: vpc-0}, subnets: [10.0.0.0/24]}
---
apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: apps}
spec:
  selector: {matchLabels: {component: app}}
  varsFrom:
    - kind: Outputs
      stack: "cluster-${label.env}"
      varsKeys: [endpoint, token]
      mock: {endpoint: "https://cluster.example.com", token: not-a-token}
