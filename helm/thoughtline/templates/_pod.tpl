{{/* What every pod of the chart has in its spec. */}}
{{- define "thoughtline.pod" -}}
automountServiceAccountToken: false
{{- /* A Service named thoughtline-metrics would otherwise set THOUGHTLINE_METRICS_PORT to tcp://… */}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ . | quote }}
{{- end }}
{{- end -}}

{{- define "thoughtline.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end -}}

{{/* An entry of `env`. Takes the variable, a Secret and its key. */}}
{{- define "thoughtline.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end -}}

{{/* The variables that values set, but for those from Secrets. An empty one is left unset. */}}
{{- define "thoughtline.variables" -}}
THOUGHTLINE_PUBLIC_URL: {{ include "thoughtline.publicUrl" . | quote }}
THOUGHTLINE_TRUSTED_PROXIES: {{ join "," .Values.trustedProxies | quote }}
ALLOWED_ORIGINS: {{ join "," .Values.allowedOrigins | quote }}
THOUGHTLINE_ALLOW_ANONYMOUS: {{ ternary "true" "" .Values.auth.allowAnonymous | quote }}
THOUGHTLINE_OIDC_ISSUER: {{ .Values.auth.oidc.issuer | quote }}
THOUGHTLINE_OIDC_AUDIENCE: {{ .Values.auth.oidc.audience | quote }}
THOUGHTLINE_TENANT_CLAIM: {{ .Values.auth.oidc.tenantClaim | quote }}
THOUGHTLINE_OIDC_CLIENT_ID: {{ .Values.auth.oidc.clientId | quote }}
THOUGHTLINE_SUBJECT_CLAIM: {{ .Values.auth.oidc.subjectClaim | quote }}
THOUGHTLINE_OIDC_SCOPES: {{ .Values.auth.oidc.scopes | quote }}
THOUGHTLINE_OIDC_WRITE_SCOPE: {{ .Values.auth.oidc.writeScope | quote }}
THOUGHTLINE_OIDC_TENANTS: {{ join "," .Values.auth.oidc.tenants | quote }}
THOUGHTLINE_REVIEWER_URL: {{ .Values.reviewer.url | quote }}
THOUGHTLINE_REVIEWER_MODEL: {{ .Values.reviewer.model | quote }}
THOUGHTLINE_METRICS_PORT: {{ ternary (.Values.metrics.port | int) "" .Values.metrics.enabled | quote }}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ .Values.tracing.endpoint | quote }}
{{- end -}}
