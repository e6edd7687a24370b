# Every option that goes with the bundled Redis.
image: {tag: "1.2.3", pullPolicy: Always}
imagePullSecrets: [{name: registry}]
workers: 2
trustedProxies: [10.0.0.0/8, "fd00::/8"]
allowedOrigins: ["https://app.example.com"]
auth:
  operatorSecret: mine
  oidc:
    issuer: https://login.example.com
    audience: thoughtline
    tenantClaim: org
    clientId: dashboard
    subjectClaim: uid
    scopes: openid think
    writeScope: write
    tenants: [red, blue]
reviewer: {url: "http://model.ai:8080/v1", model: reviewer, existingSecret: mine}
encryption: {existingSecret: mine}
settings: {THOUGHTLINE_SESSION_TTL: 7776000, COGNITIVE_TEMPERATURE: 0.5, COGNITIVE_ENABLE_EMOTION: false}
extraEnv:
  - name: OTEL_EXPORTER_OTLP_HEADERS
    valueFrom: {secretKeyRef: {name: mine, key: otlp-headers}}
extraVolumes: [{name: authority, secret: {secretName: mine}}]
extraVolumeMounts: [{name: authority, mountPath: /etc/authority}]
extraContainers:
  - &sidecar
    name: proxy
    image: registry.example.com/proxy
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
extraInitContainers: [{<<: *sidecar, name: token}]
serviceAccount: {create: true, annotations: {example.com/role: thoughtline}}
readiness: {needsRedis: true}
backup: {enabled: true, existingClaim: backups, restoreFrom: snapshot.rdb}
redis:
  storage: {size: 20Gi, className: fast}
  nodeSelector: {disk: fast}
  tolerations: [{key: stores, operator: Exists}]
service:
  type: LoadBalancer
  ipFamilyPolicy: PreferDualStack
  annotations: {example.com/internal: "true"}
ingress:
  enabled: true
  className: nginx
  host: think.example.com
  tlsSecret: certificate
  annotations: {nginx.ingress.kubernetes.io/proxy-read-timeout: "600"}
httpRoute:
  enabled: true
  parentRefs: [{name: public, namespace: gateways}]
  hostnames: [think.example.com]
autoscaling: {enabled: true}
podDisruptionBudget: {enabled: true, maxUnavailable: 25%}
networkPolicy:
  enabled: true
  httpFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: gateways}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
metrics:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  alerts: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true}
tracing: {endpoint: "http://collector.monitoring:4318"}
podAnnotations: {example.com/owner: agents}
podLabels: {team: agents}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: agents, operator: Exists}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: DoNotSchedule
    labelSelector: {matchLabels: {team: agents}}
