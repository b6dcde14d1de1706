ALTER TABLE voucher_order DROP COLUMN version;
