-- A row changes only while its voucher's row is locked, and is never deleted.
CREATE TABLE IF NOT EXISTS seckill_entry (
    -- It is the key by which the table would be split.
    voucher_id BIGINT         NOT NULL,
    -- The lowest is first. In a draw it comes from the seed, and so is as secret.
    place      BIGINT         NOT NULL,
    id         CHAR(20) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    user_id    VARBINARY(128) NOT NULL,
    -- An HMAC of the claim that the voucher's limit_by names.
    person     VARBINARY(32)  NOT NULL DEFAULT '',
    status     ENUM ('waiting', 'won', 'passed_over', 'withdrawn') NOT NULL DEFAULT 'waiting',
    order_id   VARBINARY(20)  NOT NULL DEFAULT '',
    created_at DATETIME(6)    NOT NULL,
    -- The rows are stored in the order of the line, so a draw sorts nothing.
    PRIMARY KEY (voucher_id, place),
    -- One entry per user and voucher.
    UNIQUE KEY uk_voucher_user (voucher_id, user_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
