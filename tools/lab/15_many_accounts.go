package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/seckill"
)

var manyAccounts = experiment{
	name:  "many-accounts",
	title: "One person with two accounts gets two pairs",
	lesson: `A shop allows one pair for each phone number, whatever the size. Alice asks for two
		sizes from two accounts at once. The buyer's lock and the unique index name a user and
		a voucher, and the row that is locked is one size's, so none of them sees the other
		request. The service locks the campaign's row before it looks for the person's seat,
		and that seat is a primary key.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"check the phone number, then order under the buyer's lock", checkOutside},
	},
	fixes: []trial{
		{"limit_by and a campaign, in the transaction, with no lock", checkInside},
	},
}

// onePhone is the claims of all of Alice's accounts.
type onePhone struct{}

func (onePhone) Values(string) []string        { return nil }
func (onePhone) Person(string) (string, error) { return "alice's phone", nil }

// checkOutside is a service in front of ours, which knows whose the accounts are.
func checkOutside(s *scene) finding {
	sizes, redis := s.openSizes(sale.Edit{}), s.redisLock(longLease)
	buy := func(account string, size int64) *actor {
		return s.actor(account, func(a *actor) {
			_, unlock, err := seckill.BuyerLocks{Locker: a.locker(redis, longLease, longLease), Wait: patience, Logger: quiet}.Lock(a.ctx, account, size)
			a.must(err)
			defer unlock()
			if a.pairsSold(sizes) > 0 { // the mistake
				a.say("checks: the phone number has a pair")
				return
			}
			a.say("checks: the phone number has no pair")
			a.barrier()
			a.orderPair(sale.Buyer{UserID: account, VoucherID: size}, func() {})
		})
	}
	s.race(buy("alice-1", sizes[0]), buy("alice-2", sizes[1]))
	return s.auditPerson(sizes)
}

func checkInside(s *scene) finding {
	sizes := s.openSizes(sale.Edit{LimitBy: sale.To("phone_number"), Campaign: sale.To(sale.NewBatchID())})
	buy := func(account string, size int64) *actor {
		return s.actor(account, func(a *actor) {
			a.orderPair(sale.Buyer{UserID: account, VoucherID: size, Claims: onePhone{}}, a.barrier)
		})
	}
	s.race(buy("alice-1", sizes[0]), buy("alice-2", sizes[1]))
	return s.auditPerson(sizes)
}

func (s *scene) openSizes(terms sale.Edit) (sizes [2]int64) {
	for i := range sizes {
		terms.Title = sale.To(fmt.Sprint("Size ", 42+i))
		var voucher *sale.Voucher
		var refusal error
		s.must(s.store.Write(s.ctx, repo.Rows{Campaign: terms.Campaign.Value}, func(ledger *sale.Ledger) {
			voucher, refusal = ledger.Create(sale.Draft{Stock: 10, Terms: terms})
		}))
		s.must(refusal)
		sizes[i] = voucher.ID
	}
	return sizes
}

// orderPair is the product's own transaction. It calls beforeSaving once the buyer has passed its checks.
func (a *actor) orderPair(buyer sale.Buyer, beforeSaving func()) {
	rows := repo.Rows{Vouchers: []int64{buyer.VoucherID}, Buyers: []sale.Buyer{buyer}}
	a.must(a.store.Write(a.ctx, rows, func(ledger *sale.Ledger) {
		_, refusal := ledger.Place(buyer, sale.NewOrderID(time.Now(), buyer.VoucherID))
		if errors.Is(refusal, sale.ErrLimitReached) {
			a.say("finds the person's seat taken, and is refused")
			return
		}
		a.fail(refusal)
		a.say("is granted a pair of %s", ledger.Vouchers[buyer.VoucherID].Title)
		beforeSaving()
		a.say("commits")
	}))
}

func (s *scene) pairsSold(sizes [2]int64) (pairs int) {
	s.must(s.db.QueryRowContext(s.ctx, "SELECT COUNT(*) FROM voucher_order WHERE voucher_id IN (?, ?)", sizes[0], sizes[1]).Scan(&pairs))
	return pairs
}

func (s *scene) auditPerson(sizes [2]int64) finding {
	pairs := s.pairsSold(sizes)
	if pairs == 0 {
		s.must(errNoSale)
	}
	return finding{harm: pairs > 1, text: count(pairs, "pair") + " for 1 person"}
}
