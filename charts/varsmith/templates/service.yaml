apiVersion: v1
kind: Service
metadata: {{- include "varsmith.metadata" . | nindent 2 }}
spec:
  clusterIP: None  # each replica has metrics of its own
  selector: {{- include "varsmith.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.listen.port }}, targetPort: metrics}
