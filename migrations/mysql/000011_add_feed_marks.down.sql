DELETE FROM seckill_feed_mark;
