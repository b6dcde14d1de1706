INSERT IGNORE INTO seckill_feed_mark (name)
VALUES ('published'), ('pruned'), ('webhook');
