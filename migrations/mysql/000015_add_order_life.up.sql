-- None of these is indexed, and a plain voucher's order is inserted without naming them.
ALTER TABLE voucher_order
    ADD COLUMN currency       VARBINARY(3)   NOT NULL DEFAULT '',
    -- An HMAC of the claim that the voucher's limit_by names.
    ADD COLUMN person         VARBINARY(32)  NOT NULL DEFAULT '',
    ADD COLUMN attempts       INT            NOT NULL DEFAULT 1,
    -- The type of the event that made this version, from version 2 on. The first release leaves it alone.
    ADD COLUMN last_change    VARBINARY(32)  NOT NULL DEFAULT '',
    ADD COLUMN redeemed_at    DATETIME(6)    NULL,
    ADD COLUMN redemption_ref VARBINARY(128) NULL,
    ALGORITHM = INSTANT;
