{{- define "varsmith.selector" -}}
app.kubernetes.io/name: varsmith
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "varsmith.labels" -}}
{{ include "varsmith.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "varsmith.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "varsmith.labels" . | nindent 2 }}
{{- end }}

{{/* Text if a value that needs a ClusterRole is on. Takes root and choice: auto (or none), true or false. */}}
{{- define "varsmith.chosen" -}}
{{- if kindIs "bool" .choice }}{{ ternary "yes" "" .choice }}{{ else if not .root.Values.namespaces }}yes{{ end }}
{{- end }}

{{/* A role and its binding. Takes root, name, namespace (empty for the whole cluster), rules and subject. */}}
{{- define "varsmith.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- range $object := list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $object }}
metadata:
  name: {{ $.name | quote }}
  {{- with $.namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "varsmith.labels" $.root | nindent 4 }}
{{- if eq $object $kind }}
rules: {{- $.rules | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name | quote }}}
subjects:
  - {{ merge (dict "kind" "ServiceAccount") $.subject | toJson }}
{{- end }}
{{- end }}
{{- end }}
