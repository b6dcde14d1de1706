DROP TABLE IF EXISTS seckill_campaign;
