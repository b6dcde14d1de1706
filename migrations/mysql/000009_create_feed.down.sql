DROP TABLE IF EXISTS seckill_feed;
