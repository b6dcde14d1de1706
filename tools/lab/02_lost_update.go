package main

import (
	"time"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

var lostUpdate = experiment{
	name:  "lost-update",
	title: "Read the stock, then write it back",
	lesson: `Four users want the last unit. A lock for each user cannot help, because they
		are different users. All four read a stock of 1, and act on it when it is no longer
		true. Subtracting in SQL only makes the damage visible. The test and the change
		must both happen while the row is locked.`,
	needs: needsMySQL,
	mistakes: []trial{
		{"test and subtract in Go", func(s *scene) finding { return rush(s, textbookTables, writeBack) }},
		{"test in Go, subtract in SQL", func(s *scene) finding { return rush(s, textbookTables, subtractBlindly) }},
	},
	fixes: []trial{
		{"SELECT FOR UPDATE, then UPDATE WHERE stock >= 1", func(s *scene) finding { return rush(s, productTables, takeUnderRowLock) }},
	},
}

func rush(s *scene, t tables, buy func(*actor, shop)) finding {
	shop := s.openShop(t, 1)
	var users []*actor
	for _, name := range []string{"ann", "bob", "cai", "dev"} {
		users = append(users, s.actor(name, func(a *actor) { buy(a, shop) }))
	}
	s.race(users...)
	return s.auditStock(shop)
}

func writeBack(a *actor, shop shop) {
	tx := shop.begin(a)
	stock := tx.readStock()
	a.barrier()
	if stock > 0 {
		tx.update("stock = ?", "TRUE", stock-1) // the mistake
		a.say("writes stock %d", stock-1)
		tx.insertOrder(a.name)
	}
	tx.commit()
}

func subtractBlindly(a *actor, shop shop) {
	tx := shop.begin(a)
	stock := tx.readStock()
	a.barrier()
	if stock > 0 {
		tx.update("stock = stock - 1", "TRUE") // the mistake
		a.say("writes stock - 1")
		tx.insertOrder(a.name)
	}
	tx.commit()
}

func takeUnderRowLock(a *actor, shop shop) {
	buyer := sale.Buyer{UserID: a.name, VoucherID: shop.VoucherID}
	a.must(a.store.Write(a.ctx, rowsOf(buyer), func(ledger *sale.Ledger) {
		a.say("locks the row, and reads stock %d", ledger.Vouchers[shop.VoucherID].Stock)
		a.barrier()
		if _, err := ledger.Place(buyer, sale.NewOrderID(time.Now(), shop.VoucherID)); err != nil {
			a.say("is refused: %v", err)
			return
		}
		a.say("takes the unit, inserts an order and commits")
	}))
}

func rowsOf(buyer sale.Buyer) repo.Rows {
	return repo.Rows{Vouchers: []int64{buyer.VoucherID}, Buyers: []sale.Buyer{buyer}}
}
