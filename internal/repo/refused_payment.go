package repo

import (
	"fmt"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// findRefused adds to a ledger that has its orders. Their locks make it exact.
func findRefused(db *gorm.DB, payments []sale.Payment, ledger *sale.Ledger) error {
	ledger.Refused = map[sale.Payment]sale.RefusedPayment{}
	var orderIDs []string
	for _, payment := range payments {
		if _, locked := ledger.Orders[payment.OrderID]; locked {
			orderIDs = append(orderIDs, payment.OrderID)
		}
	}
	if len(orderIDs) == 0 {
		return nil
	}
	var refused []sale.RefusedPayment
	err := db.Table("seckill_refused_payment").Where("order_id IN ?", orderIDs).Find(&refused).Error
	for _, r := range refused {
		ledger.Refused[r.Payment] = r
	}
	return err
}

func saveRefused(tx *gorm.DB, refused []sale.RefusedPayment) error {
	if len(refused) == 0 {
		return nil
	}
	if err := tx.Table("seckill_refused_payment").Create(refused).Error; err != nil {
		return fmt.Errorf("insert refused payments: %w", err)
	}
	return nil
}
