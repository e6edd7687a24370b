{{- if and (include "thoughtline.authSecret" .) (not .Values.auth.existingSecret) }}
{{ include "thoughtline.generatedSecret" (list . "server" (include "thoughtline.authSecret" .) "api-keys" (printf "default:%s" (randAlphaNum 40))) }}
{{- end }}
