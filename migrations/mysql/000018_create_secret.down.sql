DROP TABLE IF EXISTS seckill_secret;
