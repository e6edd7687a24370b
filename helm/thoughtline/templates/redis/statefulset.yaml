{{- if .Values.redis.enabled }}
{{- $name := printf "%s-redis" (include "thoughtline.fullname" .) }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "thoughtline.labels" (list . "redis") | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels: {{- include "thoughtline.selector" (list . "redis") | nindent 6 }}
  template:
    metadata:
      # No version label, so that an upgrade of the service does not restart its store.
      labels: {{- include "thoughtline.selector" (list . "redis") | nindent 8 }}
      annotations:
        checksum/config: {{ include "thoughtline.redisConfig" . | sha256sum }}
    spec:
      {{- include "thoughtline.pod" . | nindent 6 }}
      {{- with .Values.backup.restoreFrom }}
      initContainers:
        - name: restore
          image: {{ $.Values.redis.image | quote }}
          command: [sh, -c, {{ $.Files.Get "scripts/restore.sh" | quote }}]
          env:
            - {name: SNAPSHOT, value: {{ . | quote }}}
          resources: {{- toYaml $.Values.redis.resources | nindent 12 }}
          securityContext: {{- include "thoughtline.containerSecurity" $ | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: backups, mountPath: /backups, readOnly: true}
      {{- end }}
      containers:
        - name: redis
          image: {{ .Values.redis.image | quote }}
          command: [redis-server, /etc/redis/redis.conf, --requirepass, $(REDISCLI_AUTH)]
          env:
            {{- include "thoughtline.fromSecret" (list "REDISCLI_AUTH" (include "thoughtline.redisSecret" .) "password") | nindent 12 }}
          ports:
            - {name: redis, containerPort: 6379}
          # While Redis loads its file, the port is open but PING fails: alive, and not ready.
          livenessProbe:
            tcpSocket: {port: redis}
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [redis-cli, -e, -p, "6379", ping]
            periodSeconds: 3
            timeoutSeconds: 3
          resources: {{- toYaml .Values.redis.resources | nindent 12 }}
          securityContext: {{- include "thoughtline.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/redis}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        {{- if .Values.backup.restoreFrom }}
        - name: backups
          persistentVolumeClaim: {claimName: {{ .Values.backup.existingClaim | quote }}}
        {{- end }}
      {{- range $field, $value := pick .Values.redis "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.redis.storage.size }}}
{{- end }}
