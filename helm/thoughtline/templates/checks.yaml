{{- /* Contradictions between values, which values.schema.json cannot put into words. Renders nothing. */ -}}
{{- $faults := list -}}
{{- with .Values -}}

{{- $checks := list
  (list (not .image.repository)
    "image.repository is required. No image is published: build deploy/Dockerfile, push it to your registry, and name it here.")
  (list (and .redis.enabled .externalRedis.existingSecret)
    "externalRedis.existingSecret is set while redis.enabled is true. Set redis.enabled=false to use your own Redis.")
  (list (not (or .redis.enabled .externalRedis.existingSecret))
    "redis.enabled is false, so externalRedis.existingSecret must name a Secret with the key `url`.")
  (list (and .redis.existingSecret (not .redis.enabled))
    "redis.existingSecret is for the bundled Redis, which is off. Put the password into the URL in externalRedis.existingSecret.")
  (list (and .redis.enabled (gt (.settings.THOUGHTLINE_MIN_REPLICAS | int) 0))
    "settings.THOUGHTLINE_MIN_REPLICAS would refuse every write, since the bundled Redis has no replica.")
  (list (and .auth.oidc.issuer (not .auth.oidc.audience))
    "auth.oidc.issuer needs auth.oidc.audience, or tokens meant for other services would pass.")
  (list (and (not .auth.oidc.issuer) (compact (values .auth.oidc)))
    "auth.oidc.issuer is required when another value of auth.oidc is set.")
  (list (and .auth.allowAnonymous (ne .service.type "ClusterIP"))
    "auth.allowAnonymous with this service.type would open every thought to the outside. Use ClusterIP behind your gateway.")
  (list (ne (empty .reviewer.url) (empty .reviewer.model))
    "reviewer.url and reviewer.model go together. Set both, or neither.")
  (list (and .reviewer.existingSecret (not .reviewer.url))
    "reviewer.existingSecret needs reviewer.url.")
  (list (and (or .backup.enabled .backup.restoreFrom) (not .redis.enabled))
    "backup is for the bundled Redis, which is off. Use the snapshots of your own Redis.")
  (list (and (or .backup.enabled .backup.restoreFrom) (not .backup.existingClaim))
    "backup.enabled and backup.restoreFrom need backup.existingClaim, which names a PersistentVolumeClaim.")
  (list (and .serviceAccount.annotations (not .serviceAccount.create))
    "serviceAccount.annotations needs serviceAccount.create.")
  (list (and .ingress.enabled (not .ingress.host))
    "ingress.enabled needs ingress.host.")
  (list (and .httpRoute.enabled (not .httpRoute.parentRefs))
    "httpRoute.enabled needs httpRoute.parentRefs, which names the Gateway.")
  (list (contains "*" (include "thoughtline.publicUrl" $))
    "publicUrl is required when the host is a wildcard.")
  (list (and .autoscaling.enabled (gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas)))
    "autoscaling.minReplicas is above autoscaling.maxReplicas.")
  (list (and .autoscaling.enabled (not (or (.resources.requests).cpu (.resources.limits).cpu)))
    "autoscaling.enabled needs resources.requests.cpu, of which its target is a share.")
  (list (ge (int .preStopSeconds) (int .terminationGracePeriodSeconds))
    "preStopSeconds must be below terminationGracePeriodSeconds, or pods are killed before they finish their writes.")
  (list (and .metrics.enabled (eq (int .metrics.port) 3000))
    "metrics.port cannot be 3000, the public port.")
  (list (and (not .metrics.enabled) (or .metrics.serviceMonitor.enabled .metrics.alerts.enabled .metrics.dashboard.enabled))
    "metrics.serviceMonitor, metrics.alerts and metrics.dashboard need metrics.enabled.")
-}}
{{- range $checks -}}
  {{- if first . }}{{ $faults = append $faults (last .) }}{{ end -}}
{{- end -}}

{{- $owners := dict
  "PORT" "service.port" "THOUGHTLINE_HOST" "service.type" "THOUGHTLINE_WORKERS" "workers"
  "THOUGHTLINE_REDIS_URL" "externalRedis.existingSecret" "THOUGHTLINE_REDIS_PASSWORD" "redis.existingSecret"
  "THOUGHTLINE_DATA_DIR" "redis.storage" "COGNITIVE_BRAIN_DIR" "redis.storage"
  "THOUGHTLINE_API_KEYS" "auth.existingSecret" "THOUGHTLINE_ENCRYPTION_KEYS" "encryption.existingSecret"
  "THOUGHTLINE_ALLOW_ANONYMOUS" "auth.allowAnonymous" "THOUGHTLINE_METRICS_PORT" "metrics.port"
  "THOUGHTLINE_PUBLIC_URL" "publicUrl" "THOUGHTLINE_TRUSTED_PROXIES" "trustedProxies" "ALLOWED_ORIGINS" "allowedOrigins"
  "THOUGHTLINE_OIDC_ISSUER" "auth.oidc.issuer" "THOUGHTLINE_OIDC_AUDIENCE" "auth.oidc.audience"
  "THOUGHTLINE_TENANT_CLAIM" "auth.oidc.tenantClaim" "THOUGHTLINE_OIDC_CLIENT_ID" "auth.oidc.clientId"
  "THOUGHTLINE_SUBJECT_CLAIM" "auth.oidc.subjectClaim" "THOUGHTLINE_OIDC_SCOPES" "auth.oidc.scopes"
  "THOUGHTLINE_OIDC_WRITE_SCOPE" "auth.oidc.writeScope" "THOUGHTLINE_OIDC_TENANTS" "auth.oidc.tenants"
  "THOUGHTLINE_OPERATOR_KEYS" "auth.operatorSecret" "THOUGHTLINE_REVIEWER_KEY" "reviewer.existingSecret"
  "THOUGHTLINE_REVIEWER_URL" "reviewer.url" "THOUGHTLINE_REVIEWER_MODEL" "reviewer.model"
  "OTEL_EXPORTER_OTLP_ENDPOINT" "tracing.endpoint"
-}}
{{- $names := keys .settings -}}
{{- range .extraEnv }}{{ $names = append $names .name }}{{ end -}}
{{- range $name := $names -}}
  {{- with get $owners $name -}}
    {{- $faults = append $faults (printf "%s does not belong in settings or extraEnv: use %s." $name .) -}}
  {{- end -}}
{{- end -}}

{{- /* Under `helm template` there is no cluster to ask, and even a list comes back as nothing. */ -}}
{{- $secrets := list
  (list "auth.existingSecret" .auth.existingSecret "api-keys")
  (list "auth.operatorSecret" .auth.operatorSecret "operator-keys")
  (list "reviewer.existingSecret" .reviewer.existingSecret "reviewer-key")
  (list "encryption.existingSecret" .encryption.existingSecret "encryption-keys")
  (list "redis.existingSecret" .redis.existingSecret "password")
  (list "externalRedis.existingSecret" .externalRedis.existingSecret "url")
-}}
{{- range $secrets -}}
  {{- if and (index . 1) (lookup "v1" "Secret" $.Release.Namespace "") -}}
    {{- if not (lookup "v1" "Secret" $.Release.Namespace (index . 1) | dig "data" (index . 2) "") -}}
      {{- $faults = append $faults (printf "%s: the namespace has no Secret %s with the key `%s`." (index . 0) (index . 1) (index . 2)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- end -}}
{{- if $faults }}{{ fail (printf "\n- %s" (join "\n- " $faults)) }}{{ end -}}
