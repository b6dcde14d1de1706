ALTER TABLE voucher_order
    DROP COLUMN currency,
    DROP COLUMN person,
    DROP COLUMN attempts,
    DROP COLUMN last_change,
    DROP COLUMN redeemed_at,
    DROP COLUMN redemption_ref;
