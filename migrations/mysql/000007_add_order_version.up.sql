-- 1 when the order is placed, and one more with each change. The first release
-- does not count the changes that it makes.
ALTER TABLE voucher_order
    ADD COLUMN version INT NOT NULL DEFAULT 1,
    ALGORITHM = INSTANT;
