{{/* Cut to 44 characters: a StatefulSet's name, which adds "-redis", may have 52. */}}
{{- define "thoughtline.fullname" -}}
{{- /* Every template starts here, so this is said before any of them fails on a missing value. */ -}}
{{- if not .Values.backup -}}
{{- fail "This chart's default values are missing. To upgrade from an older chart, use --reset-then-reuse-values in place of --reuse-values." -}}
{{- end -}}
{{- $name := ternary .Release.Name (printf "%s-thoughtline" .Release.Name) (contains "thoughtline" .Release.Name) -}}
{{- $name = .Values.fullnameOverride | default $name -}}
{{- if gt (len $name) 44 -}}
{{- $name = printf "%s-%s" ($name | trunc 35 | trimSuffix "-") ($name | sha256sum | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* These two take the context and a component: server, redis, backup, metrics or test. */}}
{{- define "thoughtline.selector" -}}
app.kubernetes.io/name: thoughtline
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "thoughtline.labels" -}}
{{- $ := first . -}}
{{ include "thoughtline.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ $.Chart.Name }}-{{ $.Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "thoughtline.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end -}}

{{/* Empty with OIDC alone. A key that was generated before OIDC was set up stays, since clients may use it. */}}
{{- define "thoughtline.authSecret" -}}
{{- $generated := printf "%s-auth" (include "thoughtline.fullname" .) -}}
{{- if .Values.auth.existingSecret -}}
{{ .Values.auth.existingSecret }}
{{- else if or (not .Values.auth.oidc.issuer) (lookup "v1" "Secret" .Release.Namespace $generated) -}}
{{ $generated }}
{{- end -}}
{{- end -}}

{{- define "thoughtline.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (ternary (include "thoughtline.fullname" .) "" .Values.serviceAccount.create) }}
{{- end -}}

{{- define "thoughtline.redisSecret" -}}
{{ .Values.redis.existingSecret | default (printf "%s-redis" (include "thoughtline.fullname" .)) }}
{{- end -}}

{{- define "thoughtline.publicUrl" -}}
{{- if .Values.publicUrl -}}
{{ .Values.publicUrl | trimSuffix "/" }}
{{- else if .Values.ingress.enabled -}}
http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- else if and .Values.httpRoute.enabled .Values.httpRoute.hostnames -}}
https://{{ first .Values.httpRoute.hostnames }}
{{- end -}}
{{- end -}}
