-- A row is one transaction's events, from its commit until they are published.
CREATE TABLE IF NOT EXISTS seckill_outbox (
    -- Given while the changed rows are locked, so it rises with each change to any one of them.
    id          BIGINT      NOT NULL AUTO_INCREMENT,
    -- Of the first event. It is the key by which the table would be split.
    voucher_id  BIGINT      NOT NULL,
    batch_id    CHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    happened_at DATETIME(6) NOT NULL,
    size        INT         NOT NULL,
    -- UNCOMPRESS(events) is JSON as readers get it, an event to a line.
    events      MEDIUMBLOB  NOT NULL,
    PRIMARY KEY (id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
