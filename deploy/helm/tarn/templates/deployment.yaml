{{- if not (or .Values.tlsSecret .Values.trustedProxies) }}
{{- fail "set tlsSecret or trustedProxies: Tarn takes no tokens in the clear" }}
{{- end }}
{{- $secret := required "secret must name a Secret" .Values.secret }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tlsSecret) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: tarn, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tarn, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
    spec:
      {{- with .Values.serviceAccountName }}
      serviceAccountName: {{ . | quote }}
      {{- end }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: { runAsNonRoot: true, fsGroup: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: tarn
          image: {{ required "image must name an image of Tarn" .Values.image | quote }}
          args:
            - serve
            - --log-format=json
            - --metrics-listen=:9090
            - --key-file=/etc/tarn/master.key
            - --storage-credential=/etc/tarn/storage-credential.json
            - {{ printf "--storage-root=%s" (required "storageRoot must be a URL in an object store" .Values.storageRoot) | quote }}
            {{- if .Values.tlsSecret }}
            - --tls-cert=/etc/tarn-tls/tls.crt
            - --tls-key=/etc/tarn-tls/tls.key
            {{- end }}
            {{- range .Values.trustedProxies }}
            - {{ printf "--trusted-proxy=%s" . | quote }}
            {{- end }}
            {{- range .Values.args }}
            - {{ . | quote }}
            {{- end }}
          env:
            - name: TARN_DATABASE_URL
              valueFrom: { secretKeyRef: { name: {{ $secret | quote }}, key: database-url } }
          ports:
            - { name: api, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
          startupProbe: { httpGet: { path: /healthz, port: api, scheme: {{ $scheme }} }, periodSeconds: 2, failureThreshold: 300 }
          livenessProbe: { httpGet: { path: /healthz, port: api, scheme: {{ $scheme }} }, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: api, scheme: {{ $scheme }} }, timeoutSeconds: 5 }
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: data, mountPath: /var/lib/tarn }
            - { name: tmp, mountPath: /tmp }
            - { name: secret, mountPath: /etc/tarn, readOnly: true }
            {{- if .Values.tlsSecret }}
            - { name: tls, mountPath: /etc/tarn-tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: data, emptyDir: { sizeLimit: {{ .Values.scratchSize | quote }} } }
        - { name: tmp, emptyDir: {} }
        - { name: secret, secret: { secretName: {{ $secret | quote }}, defaultMode: 288 } }
        {{- with .Values.tlsSecret }}
        - { name: tls, secret: { secretName: {{ . | quote }}, defaultMode: 288 } }
        {{- end }}
