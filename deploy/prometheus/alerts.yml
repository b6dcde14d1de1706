# docs/operations.md says what to do about each of these.
groups:
  - name: seckill
    rules:
      - alert: SeckillInstanceDown
        expr: up{job="seckill"} == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: SeckillUnavailable
        expr: |
          sum(rate(seckill_requests_total{outcome="unavailable"}[1m]))
            / sum(rate(seckill_requests_total[1m])) > 0.01
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests cannot reach MySQL or the lock server in time."

      - alert: SeckillShardDown
        expr: max(seckill_shards_down) > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} of Vitess's shards do not answer. The log names them."

      - alert: SeckillOverloaded
        expr: |
          sum(rate(seckill_requests_total{outcome="overloaded"}[1m]))
            / sum(rate(seckill_requests_total[1m])) > 0.05
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are being shed."

      # An outcome's series begins at its first request, where increase() sees
      # no rise. The second half of these two rules catches that request.
      - alert: SeckillInternalErrors
        expr: |
          increase(seckill_requests_total{outcome="internal"}[5m]) > 0
            or (seckill_requests_total{outcome="internal"} unless seckill_requests_total offset 5m)
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.route }} met a bug on {{ $labels.instance }}."

      - alert: SeckillOutcomeUnknown
        expr: |
          increase(seckill_requests_total{outcome="outcome_unknown"}[5m]) > 0
            or (seckill_requests_total{outcome="outcome_unknown"} unless seckill_requests_total offset 5m)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} could not tell whether a {{ $labels.route }} committed."

      - alert: SeckillSlowOrders
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(seckill_request_duration_seconds_bucket{route=~"POST /voucher-order(/seckill/.*)?"}[1m]))
          ) > 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "One order in a hundred takes over {{ $value | humanizeDuration }}."

      - alert: SeckillLocksLost
        expr: increase(seckill_lock_losses_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} lost locks before it released them."

      - alert: SeckillSellingWithoutLock
        expr: increase(seckill_lock_bypasses_total[1m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its lock server, and is selling on MySQL's guards alone."

      - alert: SeckillWeakDurability
        expr: max by (setting) (seckill_mysql_weak_setting) > 0
        labels: { severity: warning }
        annotations:
          summary: "MySQL's {{ $labels.setting }} can lose a confirmed order."

      - alert: SeckillExpiryLagging
        expr: max(seckill_expiry_lag_seconds) > 10
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "Unpaid orders hold their units {{ $value | humanizeDuration }} past the deadline."

      - alert: SeckillLineStuck
        expr: sum(increase(seckill_line_failures_total[30s])) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "A draw or a waitlist keeps failing to move. The log names its voucher."

      - alert: SeckillFeedLagging
        expr: max(seckill_feed_lag_seconds) > 10
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "Changes reach the feed {{ $value | humanizeDuration }} late."

      # An instance in the middle of an attempt does not measure, so this takes the highest.
      - alert: SeckillWebhookLagging
        expr: max(seckill_webhook_lag_seconds) > 60
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The webhook's receiver is {{ $value | humanizeDuration }} behind."
