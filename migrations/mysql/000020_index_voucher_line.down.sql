ALTER TABLE voucher DROP KEY idx_line;
