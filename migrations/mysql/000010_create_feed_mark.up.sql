-- How far each job has come in the feed. No order's transaction touches it.
CREATE TABLE IF NOT EXISTS seckill_feed_mark (
    name       VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    position   BIGINT      NOT NULL DEFAULT 0,
    batch_id   VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL DEFAULT '',
    -- For 'pruned', the latest time at which any deleted event was published.
    -- For 'webhook', the time before which nobody may begin another attempt.
    until_time DATETIME(6) NOT NULL DEFAULT '2000-01-01',
    -- The rest describe the webhook's last attempt.
    attempts   BIGINT      NOT NULL DEFAULT 0,
    failures   INT         NOT NULL DEFAULT 0,
    page_size  INT         NOT NULL DEFAULT 0,
    PRIMARY KEY (name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
