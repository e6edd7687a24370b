{{- if .Values.httpRoute.enabled }}
{{- $gke := .Values.httpRoute.gke }}
{{- if kindIs "string" $gke }}{{ $gke = .Capabilities.APIVersions.Has "networking.gke.io/v1/GCPBackendPolicy" }}{{ end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{ include "thoughtline.fullname" . }}
  labels: {{- include "thoughtline.labels" (list . "server") | nindent 4 }}
spec:
  parentRefs: {{- toYaml .Values.httpRoute.parentRefs | nindent 4 }}
  {{- with .Values.httpRoute.hostnames }}
  hostnames: {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    - backendRefs:
        - {name: {{ include "thoughtline.fullname" . }}, port: {{ .Values.service.port }}}
{{- if not $gke }}
      # The timeout covers the whole response, so any but none would cut streams.
      timeouts: {request: 0s}
{{- else }}
---
apiVersion: networking.gke.io/v1
kind: GCPBackendPolicy
metadata:
  name: {{ include "thoughtline.fullname" . }}
  labels: {{- include "thoughtline.labels" (list . "server") | nindent 4 }}
spec:
  # The timeout covers the whole response, and is 30 s by default. A stream that is cut after a day resumes.
  default: {timeoutSec: 86400}
  targetRef: {group: "", kind: Service, name: {{ include "thoughtline.fullname" . }}}
{{- end }}
{{- end }}
