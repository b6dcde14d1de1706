-- Who may see and buy a voucher, and what its orders may do. The first release ignores all of them.
ALTER TABLE voucher
    ADD COLUMN hidden       BOOLEAN        NOT NULL DEFAULT FALSE,
    ADD COLUMN publish_at   DATETIME(6)    NULL,
    ADD COLUMN currency     VARBINARY(3)   NOT NULL DEFAULT '',
    -- This and the next are JSON objects.
    ADD COLUMN metadata     TEXT           NULL,
    ADD COLUMN requires     TEXT           NULL,
    ADD COLUMN auto_confirm BOOLEAN        NOT NULL DEFAULT FALSE,
    ADD COLUMN limit_by     VARBINARY(128) NOT NULL DEFAULT '',
    ADD COLUMN campaign     VARBINARY(128) NOT NULL DEFAULT '',
    ADD COLUMN max_attempts INT            NOT NULL DEFAULT 1,
    ADD COLUMN redeem_until DATETIME(6)    NULL,
    ALGORITHM = INSTANT;
