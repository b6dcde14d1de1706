-- Shards cannot share AUTO_INCREMENT, so a voucher's ID comes from here.
CREATE TABLE IF NOT EXISTS seckill_voucher_seq (
    id      INT    NOT NULL,
    next_id BIGINT NOT NULL,
    cache   BIGINT NOT NULL,
    PRIMARY KEY (id)
) ENGINE = InnoDB COMMENT 'vitess_sequence';
