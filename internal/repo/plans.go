package repo

import (
	"fmt"
	"time"

	"gorm.io/gorm"
)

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
	// A scan, which is cheaper for a small table, would wait for other vouchers' rows.
	vouchersByID = "voucher /*! FORCE INDEX (PRIMARY) */"
	// A scan of uk_user_voucher, which holds both columns, would read every sale's orders.
	ordersByVoucher = "voucher_order /*! FORCE INDEX (idx_voucher_status) */"
	// With stale statistics, a check would read every order of its vouchers.
	ordersNotByVoucher = "voucher_order /*! IGNORE INDEX (idx_voucher_status) */"
)

// untilDeadline is the hint with which MySQL ends a SELECT when its caller gives
// up. Hanging up would not end a wait for a row, and the session would keep its
// place in the pool.
func untilDeadline(query *gorm.DB) string {
	deadline, found := query.Statement.Context.Deadline()
	if !found {
		return ""
	}
	return fmt.Sprintf("/*+ MAX_EXECUTION_TIME(%d) */ ", max(time.Until(deadline).Milliseconds(), 0)+1)
}
