package repo_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
)

func TestEachErrorIsBlamedOnTheServerTheRowOrNeither(t *testing.T) {
	testenv.NotOnVitess(t, "a tablet acts on the errors that it plants")
	t.Parallel()
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	// The server raises whichever error a voucher's title and price name.
	_, err := operator.Exec(`
		CREATE TRIGGER trouble BEFORE INSERT ON voucher FOR EACH ROW BEGIN
			DECLARE number INT DEFAULT NEW.price_cents;
			DECLARE text VARCHAR(128) DEFAULT NEW.title;
			SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = number, MESSAGE_TEXT = text;
		END`)
	require.NoError(t, err)
	check := func(number int64, text string, isOutage, isRow bool) {
		_, err := repotest.Create(t, store, sale.Draft{Terms: sale.Edit{Title: sale.To(text), PriceCents: sale.To(number)}})
		require.ErrorContains(t, err, fmt.Sprint("Error ", number))
		require.ErrorContains(t, err, "write: insert voucher: ", "it names the operation")
		assert.Equal(t, isOutage, errors.Is(err, sale.ErrUnavailable), "%d %s is an outage", number, text)
		assert.Equal(t, isRow, repo.IsRowRejected(err), "%d %s is about a row", number, text)
	}

	for _, number := range []int64{1040, 1047, 1203, 2006, 2013, 3098, 9001, 1026, 1053, 1114, 1135, 1205, 1213, 1598, 1665, 3032, 3796} {
		check(number, "x", true, false)
	}
	for _, number := range []int64{1048, 1406, 1452, 1644, 3819, 4025} {
		check(number, "x", false, true)
	}
	for _, number := range []int64{1054, 1064, 1142, 1146, 9003} {
		check(number, "x", false, false)
	}
	check(1062, "x", true, true)
	for text, isOutage := range map[string]bool{
		"target: shop.-.primary: primary is not serving, there may be a reparent operation in progress": true,
		"target: shop.-80.primary: no healthy tablet available":                                         true,
		"vttablet: rpc error: code = Unavailable desc = error reading from server":                      true,
		"VT15001: transaction error, issue ROLLBACK and retry the transaction: wrong tablet type":       true,
		"keyrange 80-c0 does not exactly match shards":                                                  true,
		"vttablet: rpc error: code = Code(17) desc = operation not allowed in state SHUTTING_DOWN":      true,
		"vttablet: Connection Closed":                                                                   true,
		"syntax error at position 9":                                                                    false,
		"Unknown error":                                                                                 false,
	} {
		check(1105, text, isOutage, false)
		check(1815, text, isOutage, false)
	}
}
