# A Render Blueprint. See docs/hosting.md.
services:
  - type: web
    name: thoughtline
    runtime: docker
    plan: standard
    dockerfilePath: ./deploy/Dockerfile
    dockerContext: .
    # Render restarts an instance that fails this, which cures no outage of Redis.
    healthCheckPath: /startedz
    envVars:
      - key: THOUGHTLINE_REDIS_URL
        fromService: {type: keyvalue, name: thoughtline-store, property: connectionString}
      # Render asks for these two when it creates the service.
      - key: THOUGHTLINE_API_KEYS
        sync: false
      - key: THOUGHTLINE_PUBLIC_URL
        sync: false

  - type: keyvalue
    name: thoughtline-store
    # 1 GB, which is room for several tenants. The free plan has no disk, so Thoughtline would not start on it.
    plan: standard
    maxmemoryPolicy: noeviction
    # Reachable from the private network only.
    ipAllowList: []
