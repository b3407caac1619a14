# Put POSTGRES_PASSWORD and REDIS_PASSWORD in .env first; `openssl rand -hex 24` makes one.
name: offball

x-offball: &offball
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env # any OFFBALL_ setting may go there
      required: false
  environment:
    OFFBALL_DATABASE_URL: postgresql://offball:${POSTGRES_PASSWORD:?set it in .env}@postgres/offball
    OFFBALL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  depends_on:
    migration:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  api:
    <<: *offball
    command: [api, --host, 0.0.0.0]
    stop_grace_period: 25s
    ports:
      - ${OFFBALL_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *offball
    command: [worker]
    stop_grace_period: 40s
    healthcheck: # it reaches the database
      test: [CMD, offball, keys, list]
      interval: 60s
      start_period: 60s

  migration:
    <<: *offball
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=400]
    restart: unless-stopped
    environment:
      POSTGRES_USER: offball
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, offball]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  postgres:
  redis:
