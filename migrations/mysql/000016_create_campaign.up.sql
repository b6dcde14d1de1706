-- A row for each campaign that has a voucher. Every write to one of them locks it.
CREATE TABLE IF NOT EXISTS seckill_campaign (
    -- The low byte of its vouchers' IDs. It is the key by which the table would be split.
    slot     SMALLINT       NOT NULL,
    name     VARBINARY(128) NOT NULL,
    limit_by VARBINARY(128) NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
