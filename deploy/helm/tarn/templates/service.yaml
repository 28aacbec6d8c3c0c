apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { app.kubernetes.io/name: tarn, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
  ports:
    - { name: api, port: {{ ternary 80 443 (empty .Values.tlsSecret) }}, targetPort: api }
