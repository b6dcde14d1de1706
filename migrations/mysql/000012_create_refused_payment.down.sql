DROP TABLE IF EXISTS seckill_refused_payment;
