apiVersion: v1
kind: Service
metadata:
  name: {{ include "thoughtline.fullname" . }}
  labels: {{- include "thoughtline.labels" (list . "server") | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
  {{- end }}
  selector: {{- include "thoughtline.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http, appProtocol: http}
