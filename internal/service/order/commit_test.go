package order

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/testenv"
)

func TestABatchIsHalvedOnlyForAnErrorAboutARow(t *testing.T) {
	for name, c := range map[string]struct {
		damage               string
		transactions, placed int
	}{
		"a missing table":  {"DROP TABLE voucher_order", 1, 0},
		"a missing column": {"ALTER TABLE voucher_order DROP COLUMN price_cents", 1, 0},
		"a check":          {"ALTER TABLE voucher_order ADD CHECK (user_id <> 'user-5')", 1 + 2*4, 15},
		"a trigger": {`CREATE TRIGGER ban BEFORE INSERT ON voucher_order FOR EACH ROW
			IF NEW.user_id = 'user-5' THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001; END IF`, 1 + 2*4, 15},
		"an outage": {`CREATE TRIGGER away BEFORE INSERT ON voucher_order FOR EACH ROW
			SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 9001`, 1, 0},
		"a unique key": {"INSERT INTO voucher_order (id, user_id, voucher_id) VALUES ('order-5', 'other', 999)", 1 + 2*4, 15},
	} {
		t.Run(name, func(t *testing.T) {
			dsn := repotest.Schema(t)
			store := repotest.MySQL(t, dsn)
			orders, _ := newServices(t, store)
			id := repotest.OpenSale(t, store, 100)
			_, err := repotest.Operator(t, testenv.BesideVoucher(t, dsn, id)).Exec(c.damage)
			require.NoError(t, err)
			users := make([]string, 16)
			for i := range users {
				users[i] = fmt.Sprint("user-", i)
			}

			transactions, placed := 0, 0
			orders.config.OnBatch = func(int) { transactions++ }
			for _, result := range orders.placeAll(t, repo.Wait, requestsFor(id, users...)) {
				if result.Err == nil {
					placed++
				}
			}
			assert.Equal(t, c.transactions, transactions)
			assert.Equal(t, c.placed, placed)
		})
	}
}
