DROP TABLE IF EXISTS seckill_feed_mark;
