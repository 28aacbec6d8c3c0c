# One server on its private Postgres, for this machine alone:
#   docker compose -f deploy/compose.yaml up -d
#   docker compose -f deploy/compose.yaml exec tarn cat /var/lib/tarn/admin.token
name: tarn
services:
  tarn:
    build: ..
    ports: ["127.0.0.1:8080:8080"]
    environment:
      # Requests to the published port come from the network's gateway.
      TARN_TRUSTED_PROXY: 172.29.80.1
    volumes: ["data:/var/lib/tarn"]
    shm_size: 256m
    stop_grace_period: 1m
    restart: unless-stopped
networks:
  default:
    ipam:
      config: [{ subnet: 172.29.80.0/29, gateway: 172.29.80.1 }]
volumes:
  data:
