apiVersion: v1
kind: Pod
metadata:
  name: {{ include "thoughtline.fullname" . }}-test
  labels: {{- include "thoughtline.labels" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "thoughtline.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: think
      image: {{ include "thoughtline.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command:
        - python
        - -c
        - |
          import os
          import httpx2

          if "API_KEYS" not in os.environ:
              httpx2.get(os.environ["URL"] + "/readyz").raise_for_status()
              httpx2.get(os.environ["URL"] + "/.well-known/oauth-protected-resource").raise_for_status()
              print("The service reaches Redis, and offers sign-in.")
              raise SystemExit
          key = os.environ["API_KEYS"].split(",")[0].partition(":")[2].strip()
          with httpx2.Client(base_url=os.environ["URL"], headers={"X-API-Key": key}, timeout=30) as client:
              started = client.post("/api/sessions", json={"thought": "Does this release work?"}).raise_for_status()
              session = f"/api/sessions/{started.json()['sessionId']}"
              thoughts = client.get(f"{session}/thoughts").raise_for_status().json()["thoughts"]
              client.delete(session).raise_for_status()
          assert [entry["thought"] for entry in thoughts] == ["Does this release work?"], thoughts
          print("Stored a thought, read it back and deleted it.")
      env:
        - name: URL
          value: http://{{ include "thoughtline.fullname" . }}:{{ .Values.service.port }}
        {{- with include "thoughtline.authSecret" . }}
        {{- include "thoughtline.fromSecret" (list "API_KEYS" . "api-keys") | nindent 8 }}
        {{- end }}
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {memory: 128Mi}
      securityContext: {{- include "thoughtline.containerSecurity" . | nindent 8 }}
