-- Vouchers are made so seldom that nothing is cached, and a restart leaves no gap.
INSERT IGNORE INTO seckill_voucher_seq (id, next_id, cache) VALUES (0, 1, 1);
