# Two instances behind nginx on 127.0.0.1:8080, with voucher 1 on sale.
#
#   docker compose up
#   SECKILL_LOCK=mysql-row docker compose up
#   SECKILL_LOCK=etcd docker compose --profile etcd up    (also redlock, zookeeper)
#   docker compose --profile prometheus up                (on 127.0.0.1:9090)
#   docker compose run --rm --no-deps loadtest            (a crowd, and its audit)
#
# It suits both `docker compose` and the older `docker-compose` 1.29. That one
# rejects a top-level `name`, so the project's is in .env.
#
# This is a demo: it believes X-User-Id, and its passwords are public. See
# docs/operations.md before you let anyone else reach it.
#
# `make cluster` runs this file without Docker. It finds addresses by each
# service's `expose` and `ports`, so list every port there.

x-health: &health
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 2m

x-api: &api
  build: &build
    context: .
    args: [GOPROXY]
  command: [serve]
  environment:
    SECKILL_ADDR: 0.0.0.0:8080
    SECKILL_METRICS_ADDR: 0.0.0.0:9100
    SECKILL_MYSQL_DSN: seckill:seckill@tcp(mysql:3306)/seckill
    SECKILL_AUTH: header
    SECKILL_ADMIN_TOKEN: demo
    SECKILL_DATA_KEY: ${SECKILL_DATA_KEY:-demo}
    SECKILL_DEMO_VOUCHER: "true"
    # Longer than nginx keeps an idle connection, so a restart cuts no request.
    SECKILL_SHUTDOWN_DELAY: 3s
    # Only the chosen lock's servers are dialled. The instances wait for those of
    # a profile by themselves, since 1.29 has no optional dependencies.
    SECKILL_STARTUP_TIMEOUT: 2m
    SECKILL_LOCK: ${SECKILL_LOCK:-redis}
    SECKILL_REDIS_URL: redis://redis:6379
    SECKILL_REDLOCK_URLS: redis://redlock1:6379,redis://redlock2:6379,redis://redlock3:6379
    SECKILL_ZOOKEEPER_ADDRS: zookeeper:2181
    SECKILL_ETCD_ENDPOINTS: etcd:2379
    # These are taken from your shell, if it sets them.
    SECKILL_BATCH_MAX:
    SECKILL_CORS_ORIGINS:
    SECKILL_EVENT_RETENTION:
    SECKILL_LOCK_TTL:
    SECKILL_LOG_LEVEL:
    SECKILL_ON_LOCK_OUTAGE:
    SECKILL_RATE_LIMIT:
    SECKILL_TRUST_CLAIMS_HEADER:
    SECKILL_PAYMENT_TOKEN:
    SECKILL_SUPPORT_TOKEN:
    SECKILL_MERCHANT_TOKEN:
    SECKILL_READER_TOKEN:
    SECKILL_WEBHOOK_URL:
    SECKILL_WEBHOOK_SECRET:
  expose: ["8080", "9100"]
  depends_on:
    mysql: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    <<: *health
    test: [CMD, seckill, healthcheck]
  stop_grace_period: 1m
  restart: on-failure
  read_only: true
  cap_drop: [ALL]

# Redis holds only locks, which outlive no request, so it saves nothing.
x-redis: &redis
  image: redis:8-alpine
  command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, ""]
  expose: ["6379"]
  healthcheck:
    <<: *health
    test: [CMD, redis-cli, -e, -u, "redis://127.0.0.1:6379", ping]

services:
  nginx:
    image: nginx:1.28-alpine
    command: [nginx, -p, ., -e, stderr, -c, /etc/nginx/nginx.conf]
    user: nginx
    working_dir: /tmp
    volumes: [./deploy/nginx.conf:/etc/nginx/nginx.conf:ro]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      api1: { condition: service_healthy }
      api2: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/readyz"]

  api1: *api
  api2: *api

  loadtest:
    profiles: [loadtest]
    build: *build
    entrypoint: [seckill-load]
    network_mode: service:nginx # so that its default, 127.0.0.1:8080, is the shop
    healthcheck: { disable: true }

  mysql:
    image: mysql:8.4
    # MySQL's defaults, spelt out because "201 means committed" rests on them.
    command: [--innodb-flush-log-at-trx-commit=1, --sync-binlog=1, --max-connections=500]
    environment:
      MYSQL_DATABASE: seckill
      MYSQL_USER: seckill
      MYSQL_PASSWORD: seckill
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    expose: ["3306"]
    volumes: [mysql-data:/var/lib/mysql]
    healthcheck:
      <<: *health
      # A query over TCP: the image's first-boot server listens on a socket
      # only, and `mysqladmin ping` passes even when access is denied.
      test: [CMD, mysql, --no-defaults, --host=127.0.0.1, --port, "3306", --user=seckill, --password=seckill, --execute=SELECT 1, seckill]

  redis: *redis

  redlock1: &redlock
    <<: *redis
    profiles: [redlock]
  redlock2: *redlock
  redlock3: *redlock

  zookeeper:
    profiles: [zookeeper]
    image: zookeeper:3.9
    expose: ["2181"]
    healthcheck:
      <<: *health
      timeout: 15s # it starts a JVM
      interval: 10s
      test: [CMD, zkServer.sh, status]

  etcd:
    profiles: [etcd]
    image: quay.io/coreos/etcd:v3.5.21
    command:
      - etcd
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --listen-peer-urls=http://127.0.0.1:2380
      # Every lock adds revisions, which would in time fill the database.
      - --auto-compaction-retention=5m
    expose: ["2379", "2380"]
    healthcheck:
      <<: *health
      test: [CMD, etcdctl, "--endpoints=127.0.0.1:2379", endpoint, health]

  prometheus:
    profiles: [prometheus]
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yml, "--web.listen-address=0.0.0.0:9090"]
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
    ports: ["127.0.0.1:9090:9090"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

volumes:
  mysql-data:
