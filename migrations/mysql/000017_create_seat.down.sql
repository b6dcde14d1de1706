DROP TABLE IF EXISTS seckill_seat;
