{{- define "varsmith.rules.runner" -}}
# What the engines' kubernetes backend needs, for the state and for its lock.
- {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
{{- end }}

{{- range .Values.runnerNamespaces }}
{{- if and (eq . $.Release.Namespace) (not (deepEqual $.Values.namespaces (list .))) }}
{{- fail "runnerNamespaces holds the operator's own namespace, where a runner could read the key" }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: varsmith-runner
  namespace: {{ . | quote }}
  labels: {{- include "varsmith.labels" $ | nindent 4 }}
{{- $subject := dict "name" "varsmith-runner" "namespace" . }}
{{- include "varsmith.grant" (dict "root" $ "name" "varsmith-runner" "namespace" . "rules" (include "varsmith.rules.runner" $) "subject" $subject) }}
{{- end }}
