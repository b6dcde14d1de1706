package main

import (
	"errors"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/seckill/seckill/internal/sale"
)

var outsideTransaction = experiment{
	name:  "outside-transaction",
	title: "A statement runs on db in place of tx",
	lesson: `Inside db.Transaction, db and tx have the same type, and a statement on db commits
		at once on another connection. It is Go's twin of calling past Spring's transaction
		proxy, and nothing shows until a rollback. Here A's order works, and B's fails
		because its user ID does not fit the column. In the service, rules change a ledger in
		memory and see no database. One function saves it, and is given only tx.`,
	needs: needsMySQL,
	mistakes: []trial{
		{"db.Exec inside the transaction", func(s *scene) finding { return oneOrderFails(s, orderPastTx) }},
	},
	fixes: []trial{
		{"every change goes through Store.Write", func(s *scene) finding { return oneOrderFails(s, orderWithinTx) }},
	},
}

func oneOrderFails(s *scene, order func(a *actor, shop shop, user string) error) finding {
	const dataTooLong = 1406
	shop := s.openShop(productTables, 10)
	request := func(name, user string) *actor {
		return s.actor(name, func(a *actor) {
			err := order(a, shop, user)
			if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == dataTooLong {
				s.note("MySQL", "refuses %s's insert: %s", name, refusal.Message)
				a.say("rolls back")
				return
			}
			s.must(err)
			a.say("inserts an order, and commits")
		})
	}
	s.race(request("A", alice), request("B", strings.Repeat("b", 200)))
	return s.auditStock(shop)
}

func orderPastTx(a *actor, shop shop, user string) error {
	db, err := gorm.Open(gormmysql.New(gormmysql.Config{Conn: a.db}), &gorm.Config{Logger: logger.Discard})
	a.must(err)
	db = db.WithContext(a.ctx)

	return db.Transaction(func(tx *gorm.DB) error {
		err := db.Exec("UPDATE voucher SET stock = stock - 1 WHERE id = ?", shop.VoucherID).Error // the mistake
		if err != nil {
			return err
		}
		a.say("takes a unit on db, which commits at once")
		return tx.Exec("INSERT INTO voucher_order (id, user_id, voucher_id) VALUES (?, ?, ?)",
			sale.NewOrderID(time.Now(), shop.VoucherID), user, shop.VoucherID).Error
	})
}

func orderWithinTx(a *actor, shop shop, user string) error {
	buyer := sale.Buyer{UserID: user, VoucherID: shop.VoucherID}
	return a.store.Write(a.ctx, rowsOf(buyer), func(ledger *sale.Ledger) {
		_, err := ledger.Place(buyer, sale.NewOrderID(time.Now(), shop.VoucherID))
		a.must(err)
		a.say("takes a unit on tx")
	})
}
