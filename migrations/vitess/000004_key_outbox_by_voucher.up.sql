-- Each shard counts its own IDs. They meet when shards are merged, and when the halves of one
-- copy their changes back to it, so that a split can be undone.
ALTER TABLE seckill_outbox DROP PRIMARY KEY, ADD PRIMARY KEY (id, voucher_id);
