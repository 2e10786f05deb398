apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata:
  name: app
  namespace: sample
spec:
  module:
    path: m
  vars:
  - name: size
    value: 2
  - name: tags
    value:
      "caf\xE9": ${x}
  - name: token
    value: second-token
    sensitive: true
  targets:
  - file:
      path: out.tfvars
---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata:
  name: secret
  namespace: sample
spec:
  module:
    path: m
  vars:
  - name: size
    value: 2
  - name: tags
    value:
      "caf\xE9": ${x}
  - name: token
    value: second-token
    sensitive: true
  targets:
  - secret:
      name: out
      format: env
---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata:
  name: hcp
  namespace: sample
spec:
  module:
    path: m
  vars:
  - name: size
    value: 2
  - name: tags
    value:
      "caf\xE9": ${x}
  - name: token
    value: second-token
    sensitive: true
  targets:
  - workspace:
      organization: acme
      name: prod
---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata:
  name: coder
  namespace: sample
spec:
  module:
    path: m
  vars:
  - name: size
    value: 2
  - name: tags
    value:
      "caf\xE9": ${x}
  - name: token
    value: second-token
    sensitive: true
  targets:
  - coder:
      template: dev
