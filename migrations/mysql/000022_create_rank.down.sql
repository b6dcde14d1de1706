DROP TABLE IF EXISTS seckill_rank;
