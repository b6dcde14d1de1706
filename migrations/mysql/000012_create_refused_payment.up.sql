-- Payments whose money was to be returned. They are kept as long as their orders.
CREATE TABLE IF NOT EXISTS seckill_refused_payment (
    order_id    CHAR(20) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    payment_ref VARBINARY(128) NOT NULL,
    voucher_id  BIGINT         NOT NULL,
    code        VARCHAR(32) CHARACTER SET ascii NOT NULL,
    refused_at  DATETIME(6)    NOT NULL,
    PRIMARY KEY (order_id, payment_ref, voucher_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
