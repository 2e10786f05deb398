{{- if include "varsmith.chosen" (dict "root" . "choice" .Values.userRoles) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:%s:view" .Release.Namespace .Release.Name | quote }}
  labels: {{- include "varsmith.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [varsmith.dev], resources: [varstacks, varstacksets, varlayers, clustervarlayers], verbs: [get, list, watch]}
---
# Writing a stack or a layer is as strong as creating a pod, which `edit` allows already.
# It leaves out the status, which is the operator's, and ClusterVarLayers, which are the platform's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:%s:edit" .Release.Namespace .Release.Name | quote }}
  labels: {{- include "varsmith.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [varsmith.dev]
    resources: [varstacks, varstacksets, varlayers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
