package repo

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// feedConns is one for each of the feed's jobs. They are apart from the sale's, since a
// publisher holds its connection while it asks the shards.
const feedConns = 4

// maxIDsPassedOver is plenty, since IDs that follow each other are on different shards.
const maxIDsPassedOver = 8

var errSpansShards = errors.New("database: the rows of one transaction are on several shards")

// A keyspace is the layout on Vitess. All statements of a transaction name one slot, so each runs as it
// would on one server. None can put a row on the wrong shard: it must first find the row's voucher there.
type keyspace struct {
	*vitess.Watch
	store  *Store
	probes *sql.DB
}

func (k keyspace) ownPools() map[string]*sql.DB {
	return map[string]*sql.DB{"feed": k.store.feedPool.sql, "probes": k.probes}
}

func openKeyspace(ctx context.Context, config MySQLConfig, name vitess.Keyspace) (*Store, error) {
	probes, err := mysqlpool.OpenPlain(config.pool(0, reportTimeout, ""))
	if err != nil {
		return nil, err
	}
	watch, err := vitess.StartWatch(ctx, probes, name, config.Logger)
	if err != nil {
		return nil, errors.Join(translate("find the shards", err), probes.Close())
	}
	open := func(settings mysqlpool.Config, maxTransaction time.Duration) (pool, error) {
		settings.Vtgate = &mysqlpool.Vtgate{MaxTransaction: maxTransaction, SetUpIn: watch.ForSessions}
		return openPool(settings)
	}
	whileFrozen := min(mysqlpool.SilenceSeconds*time.Second, config.Timeout)
	orders, ordersErr := open(config.pool(config.MaxConns, config.Timeout, saleIsolation), whileFrozen)
	feed, feedErr := open(config.pool(feedConns, config.Timeout, saleIsolation), whileFrozen)
	reports, reportsErr := open(config.pool(reportConns, reportTimeout, reportIsolation), reportTimeout)
	if err := cmp.Or(ordersErr, feedErr, reportsErr); err != nil { // they fail alike, on the DSN
		return nil, errors.Join(err, watch.Close())
	}
	store := &Store{engine: vitessEngine, salePool: orders, reportPool: reports, feedPool: feed}
	store.layout = keyspace{watch, store, probes}
	return store, nil
}

func (k keyspace) locate(ctx context.Context, rows *Rows) (vitess.Route, error) {
	if rows.VoucherRef != nil {
		if id, err := k.voucherWithRef(ctx, *rows.VoucherRef, rows.IfHeld); err != nil || id != 0 {
			return k.store.toVoucher(id), err
		}
	}
	switch {
	case len(rows.Vouchers) > 0:
		for _, id := range rows.Vouchers[1:] {
			if rows.IfHeld != Skip && k.store.ShardOf(id) != k.store.ShardOf(rows.Vouchers[0]) {
				return vitess.Route{}, errSpansShards
			}
		}
		return k.store.toVoucher(rows.Vouchers[0]), nil
	case len(rows.Orders) > 0:
		return k.locateOrders(ctx, rows.Orders)
	default:
		var err error
		rows.reservedID, err = k.reserveID(ctx, rows.Campaign)
		return k.store.toVoucher(rows.reservedID), err
	}
}

// locateOrders must look for orders of the first release. Of several, it goes to any.
func (k keyspace) locateOrders(ctx context.Context, keys []OrderKey) (vitess.Route, error) {
	if slot, found := sale.SlotOfOrder(keys[0].ID); found {
		return k.Slot(slot), nil
	}
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = key.ID
	}
	orders, err := k.store.Orders(ctx, ids)
	if len(orders) > 0 {
		return k.store.toVoucher(orders[rand.IntN(len(orders))].VoucherID), nil // so that no shard's are always left
	}
	return k.Live()[0], err
}

// voucherWithRef returns zero if there is none. The VSchema's lookup table leads it to one shard.
func (k keyspace) voucherWithRef(ctx context.Context, ref string, ifHeld IfHeld) (int64, error) {
	return ask(ctx, k.store.salePool, k.ByKey(), "look up an external reference", func(db *gorm.DB) (id int64, err error) {
		query := "SELECT id FROM voucher WHERE external_ref = ?"
		if ifHeld == Wait { // for a creation under way, which commits the lookup table's row and then the voucher's
			query += " FOR UPDATE"
			err := diverted(db, k.Global()).Exec("SELECT 1 FROM seckill_voucher_ref WHERE external_ref = ? FOR UPDATE", ref).Error
			if err != nil {
				return 0, err
			}
		}
		err = db.Raw(query, ref).Scan(&id).Error
		return id, err
	})
}

// reserveID takes the next ID that is in a campaign's slot or, with no campaign, on a shard that is up.
func (k keyspace) reserveID(ctx context.Context, campaign string) (id int64, err error) {
	if campaign != "" {
		id, err = k.takeIDs(ctx, sale.Slots)
		return sale.NextIDInCampaign(id, campaign), err
	}
	for range maxIDsPassedOver {
		if id, err = k.takeIDs(ctx, 1); err != nil || k.IsUp(sale.SlotOf(id)) {
			break
		}
	}
	return id, err
}

// takeIDs returns the first of them.
func (k keyspace) takeIDs(ctx context.Context, count int) (int64, error) {
	return ask(ctx, k.store.salePool, k.Global(), "take a voucher's ID", func(db *gorm.DB) (id int64, err error) {
		err = db.Raw(fmt.Sprintf("SELECT NEXT %d VALUES FROM seckill_voucher_seq", count)).Scan(&id).Error
		return id, err
	})
}

// insertVoucher goes through the VSchema, whose lookup table keeps an external reference unique over all shards.
func (k keyspace) insertVoucher(tx *gorm.DB, v *sale.Voucher, reservedID int64) error {
	if v.ID = cmp.Or(v.ID, reservedID); v.ID == 0 {
		return errOvertaken // the voucher that had its reference has been deleted since
	}
	return diverted(tx, k.ByKey()).Table("voucher").Omit("AsOf").Create(v).Error
}
