package repo

import (
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/sale"
)

// lockCampaigns adds to a ledger that has its vouchers. A campaign's row does for its
// seats what a voucher's does for its orders: while it is ours, nobody else takes one.
// So a person who wants two is refused by a rule, and no insert waits or fails for them.
func (s *Store) lockCampaigns(db *gorm.DB, rows Rows, ledger *sale.Ledger) error {
	var names []string
	if rows.Campaign != "" {
		names = append(names, rows.Campaign)
	}
	lacksCampaign := func(_ int64, voucher *sale.Voucher) bool {
		_, isLocked := ledger.Campaigns[voucher.Campaign]
		// Closing and ranking a draw take no seat, and would keep the other sizes waiting for long.
		return voucher.Campaign != "" && !isLocked && (voucher.Line.IsRanked() || !slices.Contains(rows.Lines, voucher.ID))
	}
	for id, voucher := range ledger.Vouchers {
		if lacksCampaign(id, voucher) {
			names = append(names, voucher.Campaign)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if rows.IfHeld == ReadPast {
		rows.IfHeld = Wait // or it could be deleted under the voucher that joins it
	}
	slices.Sort(names)
	err := s.lockCampaignRows(db, slices.Compact(names), rows.IfHeld, ledger)
	// A voucher is skipped with its campaign.
	maps.DeleteFunc(ledger.Vouchers, lacksCampaign)
	return err
}

func (s *Store) lockCampaignRows(db *gorm.DB, names []string, ifHeld IfHeld, ledger *sale.Ledger) error {
	var locked []struct {
		sale.Campaign
		Clock int64
	}
	err := s.forUpdate(db.Table(campaignsByName).Where("name IN ?", names).Order("name"), ifHeld).Find(&locked).Error
	if ledger.Campaigns == nil {
		ledger.Campaigns = map[string]sale.Campaign{}
	}
	for _, row := range locked {
		ledger.Campaigns[row.Name], ledger.Now = row.Campaign, fromClock(row.Clock)
	}
	return err
}

func insertCampaign(tx *gorm.DB, campaign *sale.Campaign) error {
	if err := tx.Table("seckill_campaign").Create(campaign).Error; err != nil {
		return fmt.Errorf("insert campaign: %w", err)
	}
	return nil
}

// deleteCampaignIfEmpty lets the name be used again with another limit_by.
func deleteCampaignIfEmpty(tx *gorm.DB, name string) error {
	var left []int64
	err := tx.Table("voucher").Where("campaign = ?", name).Limit(1).Pluck("id", &left).Error
	if err == nil && len(left) == 0 {
		err = tx.Exec("DELETE FROM seckill_campaign WHERE name = ?", name).Error
	}
	if err != nil {
		return fmt.Errorf("delete campaign: %w", err)
	}
	return nil
}
