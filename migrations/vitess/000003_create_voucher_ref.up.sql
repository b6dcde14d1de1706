-- A unique key holds only within a shard. Vitess keeps this table, as the VSchema's voucher_by_ref.
CREATE TABLE IF NOT EXISTS seckill_voucher_ref (
    external_ref VARBINARY(128) NOT NULL,
    keyspace_id  VARBINARY(8)   NOT NULL,
    PRIMARY KEY (external_ref)
) ENGINE = InnoDB;
