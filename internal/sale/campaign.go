package sale

import (
	"cmp"
	"crypto/sha256"
	"fmt"
)

// A Campaign is a name that several vouchers share. A person has one live order among them.
type Campaign struct {
	Name    string
	LimitBy string // of all its vouchers
	Slot    int64  // of all its vouchers, so that one shard holds them and their seats
}

// join adds a new voucher to its campaign, which the first of them founds.
func (l *Ledger) join(voucher Voucher) error {
	campaign, found := l.Campaigns[voucher.Campaign]
	switch {
	case voucher.Campaign == "":
	case !found:
		campaign = Campaign{Name: voucher.Campaign, LimitBy: voucher.LimitBy, Slot: CampaignSlot(voucher.Campaign)}
		l.Campaigns[campaign.Name], l.Changes.Founded = campaign, &campaign
	case campaign.LimitBy != voucher.LimitBy:
		return Invalid("limit_by", fmt.Sprintf("must be %s, as on the campaign's other vouchers", cmp.Or(campaign.LimitBy, "left out")))
	}
	return nil
}

// NextIDInCampaign returns the lowest voucher ID, from id on, that is in a campaign's slot.
func NextIDInCampaign(id int64, name string) int64 { return id + SlotOf(CampaignSlot(name)-id) }

// CampaignSlot returns the slot of a campaign's vouchers.
func CampaignSlot(name string) int64 { return int64(sha256.Sum256([]byte(name))[0]) }
