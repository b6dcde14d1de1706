-- A campaign's vouchers. Selling one changes nothing in this index.
ALTER TABLE voucher
    ADD KEY idx_campaign (campaign),
    ALGORITHM = INPLACE, LOCK = NONE;
