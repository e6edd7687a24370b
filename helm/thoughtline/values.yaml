image:
  # Required. No image is published: build deploy/Dockerfile and push it to a registry of yours.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:…; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

fullnameOverride: ""

# Pods, unless autoscaling is on; and worker processes in each. A worker uses one core at most.
replicaCount: 2
workers: 1

# The address that clients use. Empty means the host of the Ingress or the HTTPRoute, if there is one.
publicUrl: ""
# Networks whose forwarding headers count, such as the ingress controller's pods.
trustedProxies: []
# Browser origins allowed besides the service's own.
allowedOrigins: []

auth:
  # A Secret whose `api-keys` holds comma-separated tenant:key pairs. Empty generates a key for the tenant `default`,
  # unless the release is first installed with oidc.issuer.
  existingSecret: ""
  # A Secret whose `operator-keys` holds comma-separated name:key pairs. Empty leaves the operator's routes off.
  operatorSecret: ""
  # Lets anyone in as the tenant `default`. Only for use behind a gateway that checks who calls.
  allowAnonymous: false
  oidc:
    issuer: ""
    audience: ""
    tenantClaim: ""
    clientId: ""
    subjectClaim: ""
    # The scopes that a token must have, with spaces between them; and the one without which it is read-only.
    scopes: ""
    writeScope: ""
    # The values of tenantClaim that are let in. Empty means any.
    tenants: []

# A language model that reviews reasoning. With no URL, no text leaves the pods.
reviewer:
  # The base URL of an OpenAI-compatible API, which ends in /v1.
  url: ""
  model: ""
  # A Secret with the key `reviewer-key`, if the API asks for one.
  existingSecret: ""

encryption:
  # A Secret whose `encryption-keys` holds comma-separated base64 32-byte keys. The chart generates none, because a key
  # that is lost takes the data with it.
  existingSecret: ""

# Any other setting by its variable's name, such as THOUGHTLINE_SESSION_TTL: 86400. A YAML file reads a bare
# off as false, so quote it in THOUGHTLINE_EMBEDDING_MODEL: "off".
settings: {}
# Further entries of the container's `env`, for values that come from a Secret.
extraEnv: []
# Such as a private certificate authority for Redis, or another embedding model.
extraVolumes: []
extraVolumeMounts: []
# Such as a proxy to a managed Redis, or one that keeps a token for it fresh in a file.
extraContainers: []
extraInitContainers: []

# Of the service's pods, for a cloud's workload identity. No token for the Kubernetes API is mounted.
serviceAccount:
  create: false
  # Empty means the release's name if it is created, and otherwise the namespace's default account.
  name: ""
  annotations: {}

# One Redis server with a volume. Every write reaches the disk before it is answered.
redis:
  enabled: true
  image: docker.io/library/redis:8.2-alpine
  # A Secret with the key `password`. Empty generates one.
  existingSecret: ""
  # Fixed after the first install. The append-only file needs up to twice the memory limit.
  storage:
    size: 8Gi
    className: ""
  # Data may fill half of the memory limit, after which writes are refused. The rest is for rewriting the file.
  resources:
    requests: {cpu: 100m, memory: 1Gi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []

# Snapshots of the bundled Redis.
backup:
  enabled: false
  # A PersistentVolumeClaim of yours, so that it outlives the release.
  existingClaim: ""
  schedule: "17 3 * * *"
  keep: 7
  # The name of a snapshot in that claim. Redis restarts from it, once, and sets its own data aside.
  restoreFrom: ""

# A Redis server, Sentinel or Cluster of your own, with redis.enabled false.
externalRedis:
  # A Secret whose `url` is a redis://, rediss://, redis+sentinel:// or redis+cluster:// URL.
  existingSecret: ""

service:
  type: ClusterIP
  port: 80
  # PreferDualStack gives it both an IPv4 and an IPv6 address. Empty means the cluster's first family.
  ipFamilyPolicy: ""
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # The Secret with the host's certificate.
  tlsSecret: ""
  # Laid over the chart's own, which let streams through.
  annotations: {}

httpRoute:
  enabled: false
  parentRefs: []
  hostnames: []
  # GKE's Gateway refuses a route with timeouts, so there a GCPBackendPolicy lengthens them instead. With auto, that is
  # done if the cluster has that kind. Set true under `helm template`, or false for another Gateway on GKE.
  gke: auto

readiness:
  # Takes a pod out of service while it cannot reach Redis. That helps where only some pods lose it, as across zones.
  # But in an outage of Redis it takes out every pod, and the proxy's own 503 then ends each EventSource for good.
  needsRedis: false

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 1Gi}

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Percent of the CPU request.
  targetCPUUtilization: 80

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

# A stopping pod goes on serving for preStopSeconds, while the proxies learn that it is leaving.
preStopSeconds: 5
terminationGracePeriodSeconds: 45

# Keeps everything but the service's pods away from the bundled Redis, and limits who reaches the service.
networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach each port. Empty means any.
  httpFrom: []
  metricsFrom: []

metrics:
  enabled: true
  port: 9464
  # These two need the Prometheus Operator; `labels` must match what its Prometheus selects.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

tracing:
  # An OTLP/HTTP collector, such as http://collector.monitoring:4318. Empty turns tracing off.
  endpoint: ""

# For all of the chart's pods. On OpenShift, which picks the ids itself, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the pods over nodes and zones where it can.
topologySpreadConstraints: []
