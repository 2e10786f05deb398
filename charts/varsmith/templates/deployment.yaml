apiVersion: apps/v1
kind: Deployment
metadata: {{- include "varsmith.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "varsmith.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "varsmith.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString .Values.listen.port) }}
      annotations: {{- merge (dict) .Values.podAnnotations $scrape | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45  # the operator waits 20 s for the stacks at work, then hands over the lead
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          {{- if .Values.image.digest }}
          image: {{ printf "%s@%s" .Values.image.repository .Values.image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --operator-namespace={{ .Release.Namespace }}
            - --interval={{ .Values.interval }}
            {{- /* `helm upgrade --reuse-values` brings no new defaults. */}}
            - --settle={{ .Values.settle | default "1s" }}
            - --grace={{ .Values.grace | default "30s" }}
            - --workers={{ .Values.workers }}
            - {{ printf "--listen=%s:%d" .Values.listen.host (int .Values.listen.port) | quote }}
            {{- range .Values.namespaces }}
            - {{ print "--namespace=" . | quote }}
            {{- end }}
            {{- range .Values.allowedAddresses }}
            - {{ print "--allow-address=" . | quote }}
            {{- end }}
            {{- if include "varsmith.chosen" (dict "root" . "choice" .Values.clusterLayers) }}
            - --cluster-layers
            {{- end }}
            {{- if .Values.verbose }}
            - --verbose
            {{- end }}
          {{- $env := .Values.env | default list }}
          {{- with .Values.allowedPlugins }}
          {{- $env = append $env (dict "name" "VARSMITH_ALLOWED_PLUGINS" "value" (join "," .)) }}
          {{- end }}
          env: {{ toJson $env }}
          ports:
            - {name: metrics, containerPort: {{ .Values.listen.port }}}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: {{ prepend .Values.volumeMounts (dict "name" "scratch" "mountPath" "/tmp") | toJson }}
      {{- $scratch := dict "name" "scratch" "emptyDir" (dict "sizeLimit" .Values.scratchSize) }}
      volumes: {{ prepend .Values.volumes $scratch | toJson }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "varsmith.selector" . | nindent 14 }}
