CREATE TABLE seckill_outbox (
    id          INTEGER  PRIMARY KEY AUTOINCREMENT,
    voucher_id  INTEGER  NOT NULL,
    batch_id    TEXT     NOT NULL,
    happened_at DATETIME NOT NULL,
    size        INTEGER  NOT NULL,
    events      BLOB     NOT NULL
);

CREATE TABLE seckill_feed (
    position     INTEGER  PRIMARY KEY,
    batch_id     TEXT     NOT NULL,
    happened_at  DATETIME NOT NULL,
    published_at DATETIME NOT NULL,
    size         INTEGER  NOT NULL,
    events       BLOB     NOT NULL
);

CREATE INDEX idx_happened_at ON seckill_feed (happened_at);

CREATE TABLE seckill_feed_mark (
    name       TEXT     PRIMARY KEY,
    position   INTEGER  NOT NULL DEFAULT 0,
    batch_id   TEXT     NOT NULL DEFAULT '',
    until_time DATETIME NOT NULL DEFAULT '2000-01-01 00:00:00+00:00',
    attempts   INTEGER  NOT NULL DEFAULT 0,
    failures   INTEGER  NOT NULL DEFAULT 0,
    page_size  INTEGER  NOT NULL DEFAULT 0
);

INSERT INTO seckill_feed_mark (name) VALUES ('published'), ('pruned'), ('webhook');

CREATE TABLE seckill_refused_payment (
    order_id    TEXT     NOT NULL,
    payment_ref TEXT     NOT NULL,
    voucher_id  INTEGER  NOT NULL,
    code        TEXT     NOT NULL,
    refused_at  DATETIME NOT NULL,
    PRIMARY KEY (order_id, payment_ref)
);
