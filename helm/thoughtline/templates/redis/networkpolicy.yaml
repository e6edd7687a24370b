{{- if and .Values.redis.enabled .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "thoughtline.fullname" . }}-redis
  labels: {{- include "thoughtline.labels" (list . "redis") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "thoughtline.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: redis}]
      from:
        - podSelector:
            matchLabels: {{- include "thoughtline.selector" (list . "server") | nindent 14 }}
        - podSelector:
            matchLabels: {{- include "thoughtline.selector" (list . "backup") | nindent 14 }}
{{- end }}
