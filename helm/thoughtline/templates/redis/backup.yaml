{{- if .Values.backup.enabled }}
{{- $name := include "thoughtline.fullname" . }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}-backup
  labels: {{- include "thoughtline.labels" (list . "backup") | nindent 4 }}
spec:
  schedule: {{ .Values.backup.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      # A job that hangs would otherwise keep every later one from starting.
      activeDeadlineSeconds: 3600
      template:
        metadata:
          labels: {{- include "thoughtline.labels" (list . "backup") | nindent 12 }}
        spec:
          {{- include "thoughtline.pod" . | nindent 10 }}
          restartPolicy: Never
          containers:
            - name: backup
              image: {{ .Values.redis.image | quote }}
              command: [sh, -c, {{ .Files.Get "scripts/backup.sh" | quote }}]
              env:
                - {name: REDIS_HOST, value: {{ $name }}-redis}
                - {name: KEEP, value: {{ .Values.backup.keep | quote }}}
                {{- include "thoughtline.fromSecret" (list "REDISCLI_AUTH" (include "thoughtline.redisSecret" .) "password") | nindent 16 }}
              # Checking a snapshot loads its largest key.
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: {{ .Values.redis.resources.limits.memory }}}
              securityContext: {{- include "thoughtline.containerSecurity" . | nindent 16 }}
              volumeMounts:
                - {name: backups, mountPath: /backups}
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: {{ .Values.backup.existingClaim | quote }}}
          {{- range $field, $value := pick .Values.redis "nodeSelector" "tolerations" }}
          {{- if $value }}
          {{ $field }}: {{- toYaml $value | nindent 12 }}
          {{- end }}
          {{- end }}
{{- end }}
