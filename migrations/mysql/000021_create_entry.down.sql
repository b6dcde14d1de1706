DROP TABLE IF EXISTS seckill_entry;
