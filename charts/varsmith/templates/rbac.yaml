{{- define "varsmith.rules.served" -}}
- {apiGroups: [varsmith.dev], resources: [varstacks], verbs: [get, list, watch, patch]}  # patch: the finalizer
- {apiGroups: [varsmith.dev], resources: [varstacks/status, varlayers/status, varstacksets/status], verbs: [patch]}
- {apiGroups: [varsmith.dev], resources: [varstacksets], verbs: [get, list, watch]}
- {apiGroups: [varsmith.dev], resources: [varlayers], verbs: [list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
# Sources, targets, the store, and Jobs' input.
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [events], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete]}  # each stack's lock
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
{{- if .Values.rights.jobs }}
- {apiGroups: [batch], resources: [jobs], verbs: [get, create, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list]}  # for the counts of a plan
{{- end }}
{{- if .Values.rights.sets }}
- {apiGroups: [varsmith.dev], resources: [varstacks], verbs: [create, delete]}
{{- end }}
{{- if .Values.rights.notify }}
- {apiGroups: [infra.contrib.fluxcd.io, tf.galleybytes.com], resources: [terraforms], verbs: [patch]}
- {apiGroups: [infra.contrib.fluxcd.io], resources: [terraforms], verbs: [get]}  # for `wait`
{{- end }}
{{- end }}

{{- define "varsmith.rules.clusterLayers" -}}
- {apiGroups: [varsmith.dev], resources: [clustervarlayers], verbs: [list, watch]}
- {apiGroups: [varsmith.dev], resources: [clustervarlayers/status], verbs: [patch]}
- {apiGroups: [""], resources: [namespaces], resourceNames: {{ toJson .Values.namespaces }}, verbs: [get]}  # for their labels
{{- end }}

{{- define "varsmith.rules.home" -}}
{{- if include "varsmith.chosen" (dict "root" . "choice" .Values.clusterLayers) -}}
- {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch]}  # those that are shared
{{ end -}}
# Kubernetes cannot limit `create` by name.
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [varsmith-key], verbs: [get]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [varsmith-operator], verbs: [get, update, delete]}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "varsmith.metadata" . | nindent 2 }}
  {{- with (.Values.serviceAccount).annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- $subject := dict "name" .Release.Name "namespace" .Release.Namespace }}
{{- $name := printf "%s:%s" .Release.Namespace .Release.Name }}
{{- $served := include "varsmith.rules.served" . }}
{{- range .Values.namespaces | default (list "") }}
{{- include "varsmith.grant" (dict "root" $ "name" $name "namespace" . "rules" $served "subject" $subject) }}
{{- end }}
{{- if .Values.namespaces }}
{{- $home := include "varsmith.rules.home" . }}
{{- include "varsmith.grant" (dict "root" $ "name" (print $name ":home") "namespace" .Release.Namespace "rules" $home "subject" $subject) }}
{{- end }}
{{- if include "varsmith.chosen" (dict "root" . "choice" .Values.clusterLayers) }}
{{- $rules := include "varsmith.rules.clusterLayers" . }}
{{- include "varsmith.grant" (dict "root" $ "name" (print $name ":cluster-layers") "namespace" "" "rules" $rules "subject" $subject) }}
{{- end }}
