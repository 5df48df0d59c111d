# Three nodes on one PostgreSQL, behind nginx. Untried: see docs/cluster.md.
name: signalbox

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: signalbox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to letters and digits, since it goes into a URL}
    volumes: [data:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, signalbox]
      interval: 2s
      retries: 30
    restart: unless-stopped

  node:
    build: ../..
    deploy: { replicas: 3 }
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      DATABASE_URL: postgres://signalbox:${POSTGRES_PASSWORD}@postgres/signalbox
      PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:20128}
      SIGNALBOX_SECRET: ${SIGNALBOX_SECRET:?Set it to 16 or more random characters}
      SIGNALBOX_API_KEY: ${SIGNALBOX_API_KEY:?Set a key for agents}
      SIGNALBOX_ADMIN_KEY:
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      GEMINI_API_KEY:
    # Longer than tasks.shutdownGrace.
    stop_grace_period: 30s
    restart: unless-stopped

  balancer:
    image: nginx:1.28
    depends_on:
      node: { condition: service_healthy }
    ports: ['127.0.0.1:20128:80']
    configs: [{ source: nginx, target: /etc/nginx/conf.d/default.conf }]
    restart: unless-stopped

configs:
  nginx:
    content: |
      # Docker's own DNS, which gives the address of every replica.
      resolver 127.0.0.11 valid=5s;
      upstream nodes {
        zone nodes 64k;
        server node:20128 resolve;
        keepalive 64;
      }
      server {
        listen 80;
        client_max_body_size 8m;
        location / {
          proxy_pass http://nodes;
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $$http_host;
          proxy_buffering off;
          proxy_read_timeout 15m;
        }
      }

volumes:
  data:
