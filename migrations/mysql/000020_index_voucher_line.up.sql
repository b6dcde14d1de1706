-- The lines that may have work to do. An order changes nothing in this index.
ALTER TABLE voucher
    ADD KEY idx_line (line_stage, end_time),
    ALGORITHM = INPLACE, LOCK = NONE;
