-- The outbox's rows, once they are published. Events are numbered from 1 with no gaps.
CREATE TABLE IF NOT EXISTS seckill_feed (
    -- Of the row's first event.
    position     BIGINT      NOT NULL,
    batch_id     CHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    happened_at  DATETIME(6) NOT NULL,
    published_at DATETIME(6) NOT NULL,
    size         INT         NOT NULL,
    events       MEDIUMBLOB  NOT NULL,
    PRIMARY KEY (position),
    -- An order's history, at the cost of one entry for a whole transaction.
    KEY idx_happened_at (happened_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
