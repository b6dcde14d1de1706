-- Each entry's rank, once it is known. Appending these is much faster than updating the entries.
CREATE TABLE IF NOT EXISTS seckill_rank (
    -- It is the key by which the table would be split.
    voucher_id BIGINT NOT NULL,
    place      BIGINT NOT NULL,
    line_rank  BIGINT NOT NULL,
    -- No entry is ranked twice.
    PRIMARY KEY (voucher_id, place)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
