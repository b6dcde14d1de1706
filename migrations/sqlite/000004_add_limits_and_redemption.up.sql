ALTER TABLE voucher ADD COLUMN hidden BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE voucher ADD COLUMN publish_at DATETIME;
ALTER TABLE voucher ADD COLUMN currency TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher ADD COLUMN metadata TEXT;
ALTER TABLE voucher ADD COLUMN requires TEXT;
ALTER TABLE voucher ADD COLUMN auto_confirm BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE voucher ADD COLUMN limit_by TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher ADD COLUMN campaign TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher ADD COLUMN max_attempts INTEGER NOT NULL DEFAULT 1;
ALTER TABLE voucher ADD COLUMN redeem_until DATETIME;
CREATE INDEX idx_campaign ON voucher (campaign);

ALTER TABLE voucher_order ADD COLUMN currency TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher_order ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher_order ADD COLUMN attempts INTEGER NOT NULL DEFAULT 1;
ALTER TABLE voucher_order ADD COLUMN last_change TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher_order ADD COLUMN redeemed_at DATETIME;
ALTER TABLE voucher_order ADD COLUMN redemption_ref TEXT;

CREATE TABLE seckill_campaign (
    slot     INTEGER NOT NULL,
    name     TEXT    PRIMARY KEY,
    limit_by TEXT    NOT NULL
);

CREATE TABLE seckill_seat (
    slot     INTEGER NOT NULL,
    scope    TEXT    NOT NULL,
    person   TEXT    NOT NULL,
    order_id TEXT    NOT NULL,
    PRIMARY KEY (slot, scope, person)
);

CREATE TABLE seckill_secret (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
