package repo

// Optimizer hints. A sale fills its table faster than the statistics follow, so
// the plans are pinned. To MariaDB and SQLite these are comments.
const (
	byUser    = "/*+ INDEX(voucher_order uk_user_voucher) */ "
	byVoucher = "/*+ INDEX(voucher_order idx_voucher_status) */ "
	byPayment = "/*+ INDEX(voucher_order idx_payment_expiry) */ "
)

// Tables with a hint that MariaDB obeys too. A statement fails if the index that
// it names is missing, so none names uk_user_voucher: audits must work without it.
const (
	// A scan, which is cheaper for a small table, would wait for other rows.
	vouchersByID    = "voucher /*! FORCE INDEX (PRIMARY) */"
	ordersByID      = "voucher_order /*! FORCE INDEX (PRIMARY) */"
	campaignsByName = "seckill_campaign /*! FORCE INDEX (PRIMARY) */"
	seatsByKey      = "seckill_seat /*! FORCE INDEX (PRIMARY) */"
	entriesByPlace  = "seckill_entry /*! FORCE INDEX (PRIMARY) */"
	ranksByPlace    = "seckill_rank /*! FORCE INDEX (PRIMARY) */"
	outboxByID      = "seckill_outbox /*! FORCE INDEX (PRIMARY) */"
	// A scan of uk_user_voucher, which holds both columns, would read every sale's orders.
	ordersByVoucher = "voucher_order /*! FORCE INDEX (idx_voucher_status) */"
	// With stale statistics, these would read a whole line, or every voucher.
	entriesByUser  = "seckill_entry /*! FORCE INDEX (uk_voucher_user) */"
	vouchersByLine = "voucher /*! FORCE INDEX (idx_line) */"
	// With stale statistics, a check would read every order of its vouchers.
	ordersNotByVoucher = "voucher_order /*! IGNORE INDEX (idx_voucher_status) */"
)
