-- The one order that a person has for a voucher, or has live in a campaign.
CREATE TABLE IF NOT EXISTS seckill_seat (
    -- The low byte of the voucher's ID. It is the key by which the table would be split.
    slot     SMALLINT       NOT NULL,
    -- 'voucher ID' or 'campaign NAME'.
    scope    VARBINARY(140) NOT NULL,
    -- An HMAC of the claim that limit_by names, or else the user's ID.
    person   VARBINARY(128) NOT NULL,
    order_id CHAR(20) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    PRIMARY KEY (slot, scope, person)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
