{{- $name := include "thoughtline.fullname" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "thoughtline.labels" (list . "server") | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "thoughtline.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "thoughtline.labels" (list . "server") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- $annotations := deepCopy .Values.podAnnotations }}
      {{- /* A restore replaces the pods too, so that none keeps a cache of the data that was set aside. */}}
      {{- with .Values.backup.restoreFrom }}{{ $_ := set $annotations "thoughtline/restored-from" . }}{{ end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "thoughtline.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      {{- with include "thoughtline.serviceAccount" . }}
      serviceAccountName: {{ . | quote }}
      {{- end }}
      {{- with .Values.extraInitContainers }}
      initContainers: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: thoughtline
          image: {{ include "thoughtline.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [thoughtline, serve, --host, "::", --port, "3000", --workers, {{ .Values.workers | quote }}]
          env:
            {{- if .Values.redis.enabled }}
            - name: THOUGHTLINE_REDIS_URL
              value: redis://{{ $name }}-redis:6379
            {{- include "thoughtline.fromSecret" (list "THOUGHTLINE_REDIS_PASSWORD" (include "thoughtline.redisSecret" .) "password") | nindent 12 }}
            {{- else }}
            {{- include "thoughtline.fromSecret" (list "THOUGHTLINE_REDIS_URL" .Values.externalRedis.existingSecret "url") | nindent 12 }}
            {{- end }}
            {{- with include "thoughtline.authSecret" . }}
            {{- include "thoughtline.fromSecret" (list "THOUGHTLINE_API_KEYS" . "api-keys") | nindent 12 }}
            {{- end }}
            {{- with .Values.auth.operatorSecret }}
            {{- include "thoughtline.fromSecret" (list "THOUGHTLINE_OPERATOR_KEYS" . "operator-keys") | nindent 12 }}
            {{- end }}
            {{- with .Values.reviewer.existingSecret }}
            {{- include "thoughtline.fromSecret" (list "THOUGHTLINE_REVIEWER_KEY" . "reviewer-key") | nindent 12 }}
            {{- end }}
            {{- with .Values.encryption.existingSecret }}
            {{- include "thoughtline.fromSecret" (list "THOUGHTLINE_ENCRYPTION_KEYS" . "encryption-keys") | nindent 12 }}
            {{- end }}
            {{- range $variable, $value := include "thoughtline.variables" . | fromYaml }}
            {{- if $value }}
            - name: {{ $variable }}
              value: {{ $value | quote }}
            {{- end }}
            {{- end }}
            {{- range $variable, $value := .Values.settings }}
            - name: {{ $variable }}
              {{- /* Helm reads 2592000 as a float, which `quote` alone would write as 2.592e+06. */}}
              value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 3000}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: {{ ternary "/readyz" "/startedz" .Values.readiness.needsRedis }}, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ .Values.preStopSeconds | quote }}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- include "thoughtline.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "thoughtline.selector" (list $ "server") | nindent 14 }}
        {{- end }}
        {{- end }}
      {{- range $field, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
