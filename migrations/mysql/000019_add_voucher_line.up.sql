-- A voucher's line. It is on the voucher's row, so that one lock orders buyers, entrants and the draw.
ALTER TABLE voucher
    ADD COLUMN waitlist     BOOLEAN       NOT NULL DEFAULT FALSE,
    ADD COLUMN draw_time    DATETIME(6)   NULL,
    -- A secret while line_stage is 'entering'.
    ADD COLUMN draw_seed    VARBINARY(64) NOT NULL DEFAULT '',
    ADD COLUMN line_stage   VARBINARY(16) NOT NULL DEFAULT '',
    ADD COLUMN line_entries BIGINT        NOT NULL DEFAULT 0,
    ADD COLUMN line_waiting BIGINT        NOT NULL DEFAULT 0,
    ADD COLUMN line_ranked  BIGINT        NOT NULL DEFAULT 0,
    ADD COLUMN line_next    BIGINT        NOT NULL DEFAULT 0,
    ALGORITHM = INSTANT;
